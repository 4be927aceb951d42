"""Finds the columns whose cells list ticked options, such as 1,4 or Email;Phone."""

import re
from collections import Counter

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.reading.cells import Cells
from modelbuilder.runtime.parsing.cells import PADDING, means_missing

_MARKS = ";|, "
_GLANCE = 300
_MOST_TEXTS, _MOST_OPTIONS, _LONGEST_OPTION = 100_000, 60, 80
_SMALL_NUMBERS = re.compile(r"\d\d?(?:[ ,;|.]+\d\d?)*[,;|]?", re.ASCII)


def list_mark(cells: Cells) -> str:
    """Return the mark between the options, or "" if the cells are no such lists."""
    if not 3 <= len(cells.texts) <= _MOST_TEXTS:
        return ""
    offsets, data = arrow.to_bytes(cells.texts)
    start = data[: offsets[min(_GLANCE, len(cells.texts))]].tobytes()
    for mark in (each for each in _MARKS if each.encode() in start):
        if mark == " " and start.translate(None, b"0123456789 NA"):  # Spaces part only numbers.
            break
        # The first texts clear most columns, by having too many options.
        if _lists(cells.texts.slice(0, _GLANCE).to_pylist(), mark):
            lists = _lists(cells.texts.to_pylist(), mark)
            rows = Counter[tuple[str, ...]]()
            for options, count in zip(lists, cells.counts.tolist(), strict=False):
                rows[options] += count
            del rows[()]
            if rows and _are_ticks(rows, mark):
                return mark
    return ""


def _lists(texts: list[str], mark: str) -> list[tuple[str, ...]]:
    """Return the options of each text, or nothing if there are too many, or too long ones, to choose from."""
    lists: list[tuple[str, ...]] = []
    options: set[str] = set()
    for text in (text.strip(PADDING) for text in texts):
        if mark == "," and _SMALL_NUMBERS.fullmatch(text):  # A spreadsheet with decimal commas stores 1,4 as 1.4.
            text = text.replace(".", ",")
        lists.append(() if means_missing(text) else tuple(filter(None, map(str.strip, text.split(mark)))))
        options.update(lists[-1])
        if len(options) > _MOST_OPTIONS or max(map(len, lists[-1]), default=0) > _LONGEST_OPTION:
            return []
    return lists


def _are_ticks(rows: Counter[tuple[str, ...]], mark: str) -> bool:
    """Return whether cells of several lengths draw on one set of options, and name none twice."""
    several = [each for each in rows if len(each) > 1]
    repeating = sum(rows[each] for each in several if len(set(each)) < len(each))
    if not several or repeating > 0.01 * sum(rows[each] for each in several):
        return False
    one_length = len({len(each) for each in rows}) == 1  # These are places or ranks, unless they are two picks.
    if one_length and (mark != "," or len(several[0]) > 2 or len(several) < 6):
        return False
    leading, later = {each[0] for each in rows}, {option for each in several for option in each[1:]}
    if not all(re.fullmatch(r"[-+$€£ .\d%]+", option) for option in leading | later):
        # The parts of Paris, France keep their places.
        return not one_length and len(several) >= 3 and len(later & leading) * 2 > len(later)
    if not all(option.isdigit() and len(option) <= 2 for option in leading | later):
        return mark in ";|" and len(several) >= 3
    if mark != "," or sum(len(each) > 2 for each in several) >= min(2, len(several)):
        return True
    return _are_no_decimals(several, leading, later)


def _are_no_decimals(several: list[tuple[str, ...]], leading: set[str], later: set[str]) -> bool:
    """Return whether pairs such as 1,4 are options. As decimals they would also end in 0, fall, or be halves."""
    if later <= {"5", "25", "75"} or any(option.startswith("0") for option in later):
        return False
    rising = all(np.diff(list(map(int, each))).min() > 0 for each in several)
    if rising and len(later & leading) * 3 >= len(later) * 2:
        return len(leading) > 1
    return len(several) >= 12 and (rising or later <= leading)

"""Detects what kind of values a column holds, by all its rows."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.notations import clock_of, writes_magnitudes
from modelbuilder.data.interpreting.numbering import ID_NAME, ROWS_FOR_AN_ID, are_row_ids
from modelbuilder.data.interpreting.ticks import list_mark
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.shapes import TextsByShape, is_duration
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.dates import DAY
from modelbuilder.runtime.parsing.mends import mended_number
from modelbuilder.runtime.parsing.numerals import are_whole, unguarded

_SAMPLE = 200
_LONGEST_UNIT_BYTES = 16
_FEW_VALUES = 10
_MOST_SHAPES = 1_000  # Numbers come in far fewer.
_DATE_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:date|datetime|fecha|timestamp|дата)$|^date[\W_]|datum$|_at$)|[a-z]Date$|日付|日期"
)
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile(r"[^\W\d_]\S*")
_CODE = re.compile(r'\s*(?:="|\')?(?:09+|9{16,}|\+9{10,})"?\s*')
_MULTIPLIERS = {"k", "m", "b", "bn", "mn", "mio", "st", "nd", "rd", "th"}
_DIGITS_AND_MARKS = b"0123456789.-"
_EXPONENT = b"eE+"
_LONGEST_DECIMAL = 40
_WITNESSES = 8
_SURELY_DECIMAL = re.compile(r"^-?0\.\d|\d{4}\.\d|\.(?:\d\d?|\d{4,})$|\.\d+[eE]")


@dataclass
class DetectedKind:
    """A column's kind, with what was learnt of its cells on the way to it."""

    kind: str
    shapes: TextsByShape | None = None
    unit: str = ""
    value_kind: str = ""  # The kind that an id's values would have.
    is_mostly_numbers: bool = False  # A category has numbers in half of its rows or more, and words in the rest.
    proofs: Counter[str] = field(default_factory=Counter)  # For each convention, the rows that need it.
    numbers: np.ndarray | None = None  # The value of each text. Plain decimals have this in place of `shapes`.
    notation: dict[str, Any] = field(default_factory=dict)  # Fields of the rule that say how the cells are written.


def detect_kind(name: str, cells: Cells, chosen: str | None = None, as_written: bool = False) -> DetectedKind:
    """Detect the column's kind. If the user has `chosen` one, only gather what is needed to read it as that."""
    if chosen in (None, "category") and not as_written and (mark := list_mark(cells)):
        return DetectedKind("category", notation={"list_mark": mark})
    if chosen in ("category", "text"):
        return DetectedKind(chosen)
    if chosen is None and (numbers := plain_decimals(cells)) is not None and not _DATE_NAME.search(name):
        return DetectedKind("number", proofs=Counter("."), numbers=numbers)
    detected = _detect_numbers_or_dates(name, cells, chosen if chosen != "id" else None, as_written)
    if detected.kind == "category":
        detected.kind = _kind_of_words(name, cells)
        detected.value_kind = "category" if detected.kind == "id" else ""
    if chosen == "id" != detected.kind:
        detected.kind, detected.value_kind = "id", detected.kind
    detected.is_mostly_numbers &= detected.kind == "category"
    if detected.shapes and detected.kind in ("number", "date"):
        detected.proofs = detected.shapes.proofs(detected.kind)
    return detected


def plain_decimals(cells: Cells) -> np.ndarray | None:
    """Take a short cut for decimals as programs write them: return each text's number, or None for other columns."""
    offsets, data = arrow.to_bytes(cells.texts)
    if data[:_LONGEST_DECIMAL].tobytes().translate(None, _DIGITS_AND_MARKS + _EXPONENT):
        return None
    lengths, others = offsets[1:] - offsets[:-1], data.tobytes().translate(None, _DIGITS_AND_MARKS)
    if not len(data) or lengths.max() > _LONGEST_DECIMAL or others.translate(None, _EXPONENT):
        return None
    if others and arrow.matches(cells.texts, r"[eE][+-]?\d{4}|\.[eE]").any():  # Arrow reads more than the runtime.
        return None
    try:
        numbers = arrow.floats(arrow.changed(cells.texts, lengths == 0, lambda _: "nan"))
    except pa.ArrowInvalid:
        return None
    # A column of mainly whole numbers could be codes, ids or dates.
    fractions = (numbers > np.floor(numbers)).nonzero()[0]
    if cells.counts[fractions].sum() * 2 < cells.counts @ (lengths > 0) or np.isinf(numbers).any():
        return None
    # It takes one such as 0.5 or 12.34 to show that 1.234 is no thousand.
    witnesses = (cells.texts[place].as_py() for place in fractions[:_WITNESSES].tolist())
    return numbers if any(map(_SURELY_DECIMAL.search, witnesses)) else None


def _sampled_texts(cells: Cells) -> np.ndarray:
    """Return the positions in `texts` of some filled rows from all through the column."""
    filled = cells.codes if not cells.blank.any() else cells.codes[~cells.blank[cells.codes]]
    return filled[np.linspace(0, len(filled) - 1, min(len(filled), _SAMPLE)).astype(np.int64)]


def _detect_numbers_or_dates(name: str, cells: Cells, chosen: str | None, as_written: bool) -> DetectedKind:
    """Detect numbers, dates or numbered ids. Anything else is a category for now."""
    data = arrow.to_bytes(cells.texts)[1]
    if chosen is None and not np.any((data - np.uint8(ord("0")) < 10) | (data > 127)):
        return DetectedKind("category")
    if chosen is None and len(cells.texts) > 5_000:
        some = _sampled_texts(cells)
        glance = TextsByShape(arrow.take(cells.texts, some), np.ones(len(some)))
        unit = _common_unit(glance)
        numbers = glance.rows[glance.readable(unit)].sum() + glance.rows[_mendable(glance, unit)].sum()
        durations = glance.rows[list(map(is_duration, glance.shapes))].sum()
        if max(numbers, durations, _date_rows(glance)) < glance.present / 3 and not writes_magnitudes(name, glance):
            return DetectedKind("category")
    shapes = TextsByShape(cells.texts, cells.counts)
    if chosen != "date" and not as_written and len(shapes.shapes) <= _MOST_SHAPES:
        if clock := clock_of(name, shapes, surely=chosen == "number"):
            return DetectedKind("number", shapes, notation={"clock": clock})
        if writes_magnitudes(name, shapes):
            return DetectedKind("number", shapes, notation={"multiples": True})
    unit = _common_unit(shapes)
    if chosen:
        return DetectedKind(chosen, shapes, unit)
    if not shapes.present:
        return DetectedKind("category")
    numbers = int(shapes.rows[shapes.readable(unit)].sum())
    if (numbers <= shapes.present / 2 and _are_dates(shapes, cells)) or _are_digit_dates(name, shapes, cells):
        return DetectedKind("date", shapes)
    if not _pass_for_numbers(shapes, numbers, unit, as_written) or _are_codes(shapes):
        return DetectedKind("category", shapes, is_mostly_numbers=shapes.present / 2 <= numbers < shapes.present)
    if are_row_ids(name, shapes, cells):
        return DetectedKind("id", shapes, value_kind="number")
    return DetectedKind("number", shapes, unit)


def _common_unit(shapes: TextsByShape) -> str:
    """Return the word that follows most of the numbers. One that scales them, as in 5k, must follow them all."""
    varied = len(shapes.texts) > _FEW_VALUES
    units = shapes.count_rows(
        each.unit if len(each.unit.encode("utf-8")) <= _LONGEST_UNIT_BYTES and (varied or " " in shape.strip()) else ""
        for shape, each in zip(shapes.shapes, shapes.parsed_numbers, strict=True)
    )
    for unit, rows in units.most_common(1):
        if unit.lower() in _MULTIPLIERS:
            return unit if rows >= shapes.present else ""
        if rows * 2 >= shapes.present or rows * 2 >= shapes.present - shapes.rows[_mendable(shapes, unit)].sum():
            return unit
    return ""


def _mendable(shapes: TextsByShape, unit: str) -> list[bool]:
    """Mark the shapes, such as <0.5, trace or 5k, that are no numbers as they stand but can be read as numbers."""
    if len(shapes.shapes) > _MOST_SHAPES:
        return [False] * len(shapes.shapes)
    sizes = (abs(number.value(".", unit)) for number in shapes.parsed_numbers)  # A shape is the largest of its numbers.
    largest = max([2, *filter(math.isfinite, sizes)])
    rule = ColumnRule("", "number", unit=unit, usual=(1, largest), mend=True)
    pairs = zip(shapes.shapes, shapes.readable(unit), strict=True)
    return [not readable and bool(mended_number(rule, shape).how) for shape, readable in pairs]


def _date_rows(shapes: TextsByShape) -> int:
    return int(shapes.rows[[each is not None and not each.bare for each in shapes.date_formats]].sum())


def _are_dates(shapes: TextsByShape, cells: Cells) -> bool:
    if _date_rows(shapes) < shapes.present / 2:
        return False
    unread = np.isnan(shapes.seconds("dmy"))
    if unread.any():
        unread &= np.isnan(shapes.seconds("ymd", strictly=True))
    return cells.counts[~unread].sum() >= 0.8 * shapes.present


def _pass_for_numbers(shapes: TextsByShape, numbers: int, unit: str, as_written: bool) -> bool:
    """Return whether the words are strays among numbers. A common word among a few, as in 1, 2, 3+, is a category."""
    if numbers == shapes.present:
        return True
    readable = shapes.where(shapes.readable(unit))
    if not as_written and any(mendable := _mendable(shapes, unit)):
        values = shapes.numbers(".", unit)[readable]
        measured = len(values) > 3 and not are_whole(values)
        if measured or (readable | shapes.where(mendable)).sum() > _FEW_VALUES + 1:
            readable, numbers = readable | shapes.where(mendable), numbers + int(shapes.rows[mendable].sum())
            if measured and numbers == shapes.present:
                return True
    others, words = shapes.present - numbers, ~readable & ~shapes.missing
    different = int(readable.sum())
    if different <= _FEW_VALUES:
        return others <= 0.01 * numbers or (others == 1 and different > 2)
    if others <= 0.2 * shapes.present or (others < numbers and words.sum() <= 3):
        return True
    # Remarks such as "pending" have no digits, as the codes among a column of numeric codes would.
    remarks = not as_written and not (words & shapes.where(["9" in shape for shape in shapes.shapes])).any()
    return remarks and different > 2 * _FEW_VALUES and (others < numbers or words.sum() <= 3)


def _are_codes(shapes: TextsByShape) -> bool:
    """Return whether the numbers have leading zeros, or more digits than a number can hold exactly."""
    coded = [_CODE.fullmatch(shape) is not None for shape in shapes.shapes]
    if not any(coded):
        return False
    lengths: Counter[int] = Counter()
    for shape, rows in zip(shapes.shapes, shapes.rows.tolist(), strict=True):
        if unguarded(shape).strip().isdigit() or _CODE.fullmatch(shape):
            lengths[sum(map(str.isdigit, shape))] += rows
    alike = max(lengths.values()) >= 0.9 * shapes.present
    return lengths.total() >= 0.9 * shapes.present and (alike or shapes.rows[coded].sum() >= 0.05 * shapes.present)


def _are_digit_dates(name: str, shapes: TextsByShape, cells: Cells) -> bool:
    """Return whether the numbers are dates: 20240131 in any column, or day counts and Unix times in a named one."""
    compact = (
        shapes.rows[[shape.strip() in ("9" * 8, "9" * 12, "9" * 14) for shape in shapes.shapes]].sum() == shapes.present
    )
    named = _DATE_NAME.search(name) is not None
    if not compact and not (named and all(len(each.strip().split(".")[0]) != 4 for each in shapes.shapes)):
        return False
    years = shapes.seconds("ymd")[~shapes.missing] / DAY / 365.25 + 1970
    return bool(np.all((years > (1900 if compact else 1950)) & (years < 2100))) and (named or len(cells.texts) > 2)


def mean_words(cells: Cells) -> float:
    """Return the average words in a cell. Scripts without spaces count one for every two characters."""
    texts = [text[:500] for text in arrow.take(cells.texts, _sampled_texts(cells)).to_pylist()]
    joined = " ".join(texts)
    return (len(_WORD.findall(joined)) + len(_UNSPACED.findall(joined)) / 2) / max(len(texts), 1)


def _kind_of_words(name: str, cells: Cells) -> str:
    rows, different = int(cells.counts[~cells.blank].sum()), int((~cells.blank).sum())
    if different <= 2 or (different <= _FEW_VALUES and different < rows / 2):
        return "category"
    data = arrow.to_bytes(cells.texts)[1]
    words, variety = mean_words(cells) if np.any((data <= ord(" ")) | (data > 127)) else 1, different / rows
    if (words >= 3 and variety > 0.3) or (words >= 4 and different > 50) or (words >= 6 and different > _FEW_VALUES):
        return "text"
    if variety > 0.6 and words >= 1.5 and rows >= ROWS_FOR_AN_ID and not ID_NAME.search(name):
        return "text"
    if variety >= 0.9 and rows >= (5 if ID_NAME.search(name) else ROWS_FOR_AN_ID):
        return "id"
    return "category"

"""Tells from a whole column what one cell leaves open: if 12B is billions, 9:15 a duration, or 2011-12 a season."""

import math
import re
from itertools import compress

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.shapes import TextsByShape, is_duration
from modelbuilder.runtime.parsing.dates import DAY
from modelbuilder.runtime.parsing.marks import split_magnitude, without_footnotes
from modelbuilder.runtime.parsing.numerals import ParsedNumber, plain_digits, read_number

_FEW_VALUES = 10
_NEARLY_ALL = 0.9
_KELVIN_OR_MOLAR = re.compile(r"temp|kelvin|conc|molar|konz|\bcct\b", re.IGNORECASE)
_DURATION_NAME = re.compile(
    r"durat|duraci|durée|duur|dauer|elapsed|length|run.?time|overtime|downtime|spent|worked|taken|delay|pace|\blap",
    re.IGNORECASE,
)
_KELVINS = (150, 400)


def without_magnitudes(shapes: TextsByShape) -> list[ParsedNumber]:
    return [number for number, _ in _numbers_and_words(shapes)]


def _numbers_and_words(shapes: TextsByShape) -> list[tuple[ParsedNumber, str]]:
    bare = (without_footnotes(plain_digits(shape), letters=False).strip("<>≤≥+ ") for shape in shapes.shapes)
    return [(read_number(number), word) for number, word in map(split_magnitude, bare)]


def writes_magnitudes(name: str, shapes: TextsByShape) -> bool:
    """Return whether many numbers end in K, M or the like, and these are no units, seats or names."""
    if shapes.rows[shapes.readable()].sum() > _NEARLY_ALL * shapes.present:
        return False
    pairs = _numbers_and_words(shapes)
    readable = [not math.isnan(number.value(".")) for number, _ in pairs]
    words = shapes.count_rows(word if known else "" for (_, word), known in zip(pairs, readable, strict=True))
    if words.total() < shapes.present / 10 or shapes.rows[readable].sum() < _NEARLY_ALL * shapes.present:
        return False
    scaled = [bool(word) for _, word in pairs]
    if any(number.currency for number, _ in compress(pairs, scaled)) or any(len(word) > 2 for word in words):
        return True
    fractions = any(re.search(r"\d[.,]\d", shape) for shape in compress(shapes.shapes, scaled))
    several = len({word.lower() for word in words}) > 1
    if (len(shapes.texts) <= _FEW_VALUES and not (fractions and several)) or _KELVIN_OR_MOLAR.search(name):
        return False  # A few, as in 3M and 6M, or 2K, 4K and 8K, are names.
    if several:  # Seats and flats have short whole numbers.
        hundreds = any("999" in shape for shape in compress(shapes.shapes, scaled))
        return fractions or hundreds or bool({"k", "K"} & words.keys())
    touching = not any(re.search(r"\d [A-Za-z]", shape) for shape in compress(shapes.shapes, scaled))
    if words.keys() == {"K"}:
        return touching and not _are_kelvins(shapes, scaled)
    return bool(words.keys() & {"k", "bn", "mn", "万", "億", "亿"}) or (
        touching and fractions and words.keys() <= {*"MB"}
    )


def _are_kelvins(shapes: TextsByShape, scaled: list[bool]) -> bool:
    """Return whether the numbers before K are the weather or the colours of lamps, and so no thousands."""
    numbers = shapes.numbers(".", "K")[shapes.where(scaled)]
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    return bool(low >= 1000 or _KELVINS[0] <= low <= high <= _KELVINS[1])


def clock_of(name: str, shapes: TextsByShape, surely: bool) -> str:
    """Return the rule's `clock` for a column of durations, and "" for any other, such as one of times of day."""
    # A lone 30 min is a number with a unit.
    timed = list(map(is_duration, shapes.shapes))
    dated = [shape.lstrip().startswith("9999-") for shape in shapes.shapes]
    traits = zip(timed, dated, shapes.parsed_numbers, strict=True)
    telling = [is_timed and not is_dated and not number.unit for is_timed, is_dated, number in traits]
    zeros = shapes.rows[[shape.strip() == "0" for shape in shapes.shapes]].sum()
    if not any(telling) or shapes.rows[timed].sum() + zeros < _NEARLY_ALL * shapes.present:
        return ""
    if not arrow.matches(arrow.take(shapes.texts, np.flatnonzero(shapes.where(dated))), r"^\s*1900-").all():
        return ""
    seconds = shapes.seconds("ymd")
    named = surely or _DURATION_NAME.search(name) is not None
    beyond_a_day = ~((seconds >= 0) & (seconds <= DAY)) & shapes.where(timed)
    if not (named or beyond_a_day.any()) or arrow.matches(shapes.texts, r":[6-9]\d").mean() > 0.05:
        return ""  # 87:92 is a score.
    # Those who write 59:30 beside 1:02:10 leave out the hours where there are none.
    with_hours = [shape for shape in shapes.shapes if shape.count(":") == 2]
    drops_hours = with_hours and not arrow.matches(shapes.texts, r"^-?0\d*:\d\d:|^-?(\d{3,}|[6-9]\d):\d\d$").any()
    return "minutes" if drops_hours and any(shape.count(":") == 1 for shape in shapes.shapes) else "hours"


def are_times_of_day(shapes: TextsByShape) -> bool:
    formats = [each for each in shapes.date_formats if each]
    return bool(formats) and all(each.is_time_alone for each in formats)


def are_seasons(shapes: TextsByShape) -> bool:
    """Return whether each 2011-12 names two years that follow each other, as months would only by a wild chance."""
    written_so = [each is not None and each.may_be_season for each in shapes.date_formats]
    if shapes.rows[written_so].sum() * 2 <= shapes.present:
        return False
    texts = arrow.take(shapes.texts, np.flatnonzero(shapes.where(written_so))).to_pylist()
    digits = {re.sub(r"\D", "", text) for text in texts}
    following = [each for each in digits if (int(each[:4]) + 1) % 100 == int(each[-2:])]
    return len(following) > max(1, 0.8 * len(digits))

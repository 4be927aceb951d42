"""The values of a formula for all rows at once, and how one type turns into another.

As in a spreadsheet, each row has its own type. An array of length 1 stands for every row, and NaN is an error.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from ..parsing.dates import DAY, SERIAL_OF_1970, read_dates
from ..parsing.numerals import is_plain, read_number
from ..parsing.truths import TRUTHS

NUMBER, TEXT, TRUTH, BLANK = 0, 1, 2, 3  # The first three sort in this order.
_TRUTH_WORDS = {"false": 0.0, "true": 1.0}
_MANY_ROWS = 1000
_WIDEST_PLAIN_NUMBER = 20  # Excel writes a wider one with an exponent.


class FormulaError(ValueError):
    """A tree is not a formula, or its result is too large."""


class Coded(NamedTuple):
    """The different texts of a column, and each row's position among them, which is -1 if it has none."""

    codes: np.ndarray
    texts: Sequence[Any]

    @classmethod
    def of(cls, texts: Sequence[Any], absent: Any) -> "Coded":
        different = dict.fromkeys(texts)
        different.pop(absent, None)
        if len(different) == len(texts):
            return cls(np.arange(len(texts)), list(different))
        places = dict(zip(different, range(len(different)), strict=True)) | {absent: -1}
        return cls(np.fromiter(map(places.__getitem__, texts), np.intp, len(texts)), list(different))

    def spread(self, numbers: Sequence[Any] | np.ndarray) -> np.ndarray:
        """Give each row the number of its text. None and a row without a text become NaN."""
        return np.append(np.array(numbers, np.float64), np.nan)[self.codes]

    def merged(self, absent: str | None = None) -> "Coded":
        """Return the same rows with each text listed once, and `absent` as no text."""
        once = Coded.of(self.texts, absent)
        return Coded(np.append(once.codes, -1)[self.codes], once.texts)


@dataclass(frozen=True)
class Values:
    types: np.ndarray
    numbers: np.ndarray  # A truth is 1 or 0, and a text is its position in `texts`. A blank is 0, or NaN among dates.
    texts: Sequence[str] | None = None  # It is None only if no row could have been a text.
    are_cells: bool = False  # They come straight from a column.

    @classmethod
    def of(cls, value_type: int, numbers: Any) -> "Values":
        numbers = np.atleast_1d(np.asarray(numbers, np.float64))
        if (endless := np.isinf(numbers)).any():
            numbers = np.where(endless, np.nan, numbers)
        return cls(np.array([value_type], np.int8), numbers)

    @classmethod
    def of_texts(cls, coded: Coded) -> "Values":
        return cls(np.array([TEXT], np.int8), np.where(coded.codes < 0, np.nan, coded.codes), coded.texts)

    @classmethod
    def of_column(cls, numbers: np.ndarray, blank: float, texts: Sequence[str] | None = None) -> "Values":
        """Take NaN for a blank cell, which counts as `blank` in arithmetic."""
        usual, absent = np.int8(NUMBER if texts is None else TEXT), np.isnan(numbers)
        if not absent.any():
            return cls(np.array([usual]), numbers, texts, True)
        return cls(np.where(absent, np.int8(BLANK), usual), np.where(absent, blank, numbers), texts, True)

    @property
    def failed(self) -> np.ndarray:
        return np.isnan(self.numbers) & (self.types != BLANK)

    def has(self, value_type: int) -> np.ndarray:
        return (self.types == value_type) & ~self.failed

    def with_texts_as(self, numbers: Sequence[Any] | np.ndarray) -> np.ndarray:
        """Return the numbers, with the given number in the place of each text."""
        if (is_text := self.types == TEXT).all():
            return Coded(np.fmax(self.numbers, -1).astype(np.intp), ()).spread(numbers)
        codes = np.fmax(np.where(is_text, self.numbers, -1), -1).astype(np.intp)
        return np.where(is_text, Coded(codes, ()).spread(numbers), self.numbers)

    def as_in_a_sheet(self) -> "Values":
        """Turn the cells of a column of text that a spreadsheet would hold as numbers or truths into those."""
        if not (self.are_cells and self.texts):
            return self
        types = [NUMBER if is_plain(text) else TRUTH if text.lower() in _TRUTH_WORDS else TEXT for text in self.texts]
        if types.count(TEXT) == len(types):
            return self
        numbers = [
            place if each == TEXT else float(text) if each == NUMBER else _TRUTH_WORDS[text.lower()]
            for place, (each, text) in enumerate(zip(types, self.texts, strict=True))
        ]
        by_row = np.where(self.has(TEXT), self.with_texts_as(types), self.types).astype(np.int8)
        return Values(by_row, self.with_texts_as(numbers), self.texts, True)

    def as_numbers(self) -> np.ndarray:
        if self.texts is None:
            return self.numbers
        numbers = numbers_in(self.texts)
        for place in np.flatnonzero(np.isnan(numbers)).tolist() if self.are_cells else ():
            numbers[place] = _TRUTH_WORDS.get(self.texts[place].lower(), math.nan)
        return self.with_texts_as(numbers)

    def as_truths(self) -> np.ndarray:
        """Return 1, 0 or NaN. A column may say yes and no, where Excel would only give an error."""
        numbers = self.numbers
        if self.texts is not None:
            cells, words = self.as_in_a_sheet(), TRUTHS if self.are_cells else _TRUTH_WORDS
            numbers = cells.with_texts_as([words.get(text.lower()) for text in self.texts])
        return np.where(self.types == BLANK, 0.0, np.abs(np.sign(numbers)))

    def as_texts(self) -> Coded:
        if self.texts is not None and (self.types == TEXT).all():
            return Coded(np.fmax(self.numbers, -1).astype(np.intp), self.texts)
        if (self.types == NUMBER).all():
            return for_each_different(number_as_text, self.numbers)
        texts = [*(self.texts or ()), "", "FALSE", "TRUE"]
        codes = np.where(self.types == TRUTH, self.numbers + (len(texts) - 2), self.numbers)
        if (is_number := self.types == NUMBER).any():
            written = for_each_different(number_as_text, np.where(is_number, self.numbers, np.nan))
            codes = np.where(is_number, written.codes + len(texts), codes)
        codes = np.where(self.types == BLANK, len(texts) - 3, np.where(self.failed, -1, codes))
        return Coded(codes.astype(np.intp), [*texts, *written.texts] if is_number.any() else texts)


def for_each_different(function: Callable[..., Any], *arguments: Coded | np.ndarray) -> Coded:
    """Call the function once for each different set of arguments. A row with an error among them has no result."""
    coded = [each if isinstance(each, Coded) else _coded_numbers(each) for each in arguments]
    keys, count = np.zeros(1, np.intp), 1
    for codes, texts in coded:
        if len(codes) == 1 and codes[0] >= 0:
            continue
        keys = codes if len(keys) == 1 and keys[0] == 0 else np.where((keys | codes) < 0, -1, keys * len(texts) + codes)
        keys, count = _renumbered(keys, count * len(texts))
    example_rows = np.zeros(count + 1, np.intp)
    example_rows[keys] = np.arange(len(keys))
    columns = [
        map(texts.__getitem__, np.broadcast_to(codes, keys.shape)[example_rows[:count]].tolist())
        for codes, texts in coded
    ]
    return Coded(keys, list(map(function, *columns)))


def _renumbered(keys: np.ndarray, limit: int) -> tuple[np.ndarray, int]:
    """Number the keys that occur from 0 up, leaving -1 as it is, and count them."""
    if limit > 8 * len(keys):
        different, codes = np.unique(keys, return_inverse=True)
        absent = int((different < 0).sum())
        return codes - absent, len(different) - absent
    occurs = np.zeros(limit + 1, bool)
    occurs[keys] = True
    return np.append(np.cumsum(occurs[:-1]) - 1, -1)[keys], int(occurs[:-1].sum())


def whole_range(numbers: np.ndarray) -> Coded | None:
    """Return whole numbers that lie close together as places in their range, which takes no sorting."""
    if len(numbers) < _MANY_ROWS:
        return None
    lowest, highest = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if not highest - lowest < len(numbers) / 4 or (numbers > np.floor(numbers)).any():
        return None
    codes = np.fmax(numbers - lowest, -1).astype(np.intp)
    return Coded(codes, (lowest + np.arange(int(highest - lowest) + 1)).tolist())


def _coded_numbers(numbers: np.ndarray) -> Coded:
    if coded := whole_range(numbers):
        return coded
    different, codes = np.unique(numbers, return_inverse=True)
    return Coded(np.where(np.isnan(numbers), -1, codes), different[~np.isnan(different)].tolist())


def number_as_text(number: float) -> str:
    """Write the 15 significant digits that Excel keeps."""
    text = f"{number + 0.0:.15G}"
    if "E" in text and len((plain := f"{Decimal(text):f}").lstrip("-")) <= _WIDEST_PLAIN_NUMBER:
        return plain
    return text


def numbers_in(texts: Sequence[str]) -> np.ndarray:
    """Read texts as numbers, or else as dates. One that could be either of two dates is an error."""
    numbers = np.array([float(text) if is_plain(text) else read_number(text).value(".") for text in texts], np.float64)
    others = np.flatnonzero(np.isnan(numbers))
    dates = [texts[place] for place in others.tolist()]
    seconds, otherwise = read_dates(dates, "dmy"), read_dates(dates, "mdy")
    is_time = (seconds >= 0) & (seconds < DAY) & np.array(["70" not in text for text in dates], bool)
    numbers[others] = np.where(seconds == otherwise, seconds / DAY + np.where(is_time, 0, SERIAL_OF_1970), np.nan)
    return np.where(np.isinf(numbers), np.nan, numbers)

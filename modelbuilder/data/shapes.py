"""The runtime's number and date parsers, at the speed of arrays.

A text's shape is the text with each digit turned into 9, except for leading zeros. A million prices have a few dozen
shapes, so the runtime reads the shapes and numpy fills in the digits.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.runtime.parsing.cells import ColumnRule, means_missing
from modelbuilder.runtime.parsing.dates import LAST_YEAR, DateFormat, find_date_format, group_by_format
from modelbuilder.runtime.parsing.durations import duration_seconds
from modelbuilder.runtime.parsing.evidence import MOST_EXAMPLES, FormatEvidence, has_hundreds, number_mark
from modelbuilder.runtime.parsing.file_mends import FileSigns, date_signs, percent_signs
from modelbuilder.runtime.parsing.marks import SUPERSCRIPT_AFTER_A_DIGIT
from modelbuilder.runtime.parsing.mends import Mend, mended_number, rounded_product
from modelbuilder.runtime.parsing.numerals import ParsedNumber, is_plain, plain_digits, read_number
from modelbuilder.runtime.parsing.sentinels import is_sentinel
from modelbuilder.runtime.parsing.units import conversion, currencies_differ

# For each decimal mark and order of dates, the other way to read an ambiguous cell.
OPPOSITE = {".": ",", ",": ".", "dmy": "mdy", "mdy": "dmy", "ymd": "dmy"}

_EXPONENT = re.compile(r"\d[eE][+-]?\d")

_read_number_cached = lru_cache(maxsize=8192)(read_number)
_means_missing = lru_cache(maxsize=8192)(means_missing)

_UNREADABLE, _AS_IT_IS, _ONE_BY_ONE = 0, 1, 2  # Any other way is the byte of a decimal mark to keep.


def _is_digit(data: np.ndarray) -> np.ndarray:
    return data - np.uint8(ord("0")) < 10


def _has_other_digits(shape: str) -> bool:
    return not shape.isascii() and any(each.isnumeric() and not each.isascii() for each in shape)


@lru_cache(maxsize=8192)
def _number_plan(shape: str, decimal: str, unit: str) -> tuple[int, int]:
    """Return how texts of this shape become numbers, and what to divide them by."""
    number = _read_number_cached(shape)
    value = number.value(decimal, unit)
    if _has_other_digits(shape):
        return _ONE_BY_ONE, 1
    if math.isnan(value):
        return _UNREADABLE, 1
    if is_plain(shape) and float(shape) == value:
        return _AS_IT_IS, 1
    for mark in ".,_":
        kept = "".join(each for each in shape if each in f"09{mark}").replace(mark, ".")
        if is_plain(kept) and value != 0 and "e" not in shape.lower() and float(kept) / number.divisor == value:
            return ord(mark), number.divisor
    return _ONE_BY_ONE, 1


class TextsByShape:
    """Texts grouped by shape, where each text stands for `counts` rows. Lists have an entry for each shape."""

    def __init__(self, texts: pa.StringArray, counts: np.ndarray) -> None:
        self.texts, self._counts = texts, counts
        self._numbers: dict[tuple[str, str], np.ndarray] = {}
        self._seconds: dict[tuple[str, bool, int, bool], np.ndarray] = {}
        offsets, data = arrow.to_bytes(texts)
        digit = _is_digit(data)
        inside_number = np.zeros(len(data) + 1, bool)
        inside_number[1:] = digit | (data == ord(".")) | (data == ord(","))
        inside_number[offsets] = False
        digit &= inside_number[:-1] | (data != ord("0"))
        shaped = data + digit.view(np.uint8) * (np.uint8(ord("9")) - data)
        self.of_text, shapes = arrow.encode(arrow.from_bytes(offsets, shaped))
        self.shapes: list[str] = shapes.to_pylist()
        self.rows = np.bincount(self.of_text, counts, len(self.shapes)).astype(np.int64)

    @cached_property
    def missing(self) -> np.ndarray:
        """Mark the texts that mean that there is no value."""
        missing = self.where([_means_missing(shape) for shape in self.shapes])
        # Some ways to say "missing" have digits: 0000-00-00, 0001-01-01 and Err:502.
        if any(either := ["0999-09-09" in shape or "Err:" in shape for shape in self.shapes]):
            positions = np.flatnonzero(self.where(either))
            missing[positions] = [means_missing(text) for text in arrow.take(self.texts, positions).to_pylist()]
        return missing

    @cached_property
    def present(self) -> int:
        """Return how many rows are not missing."""
        return int(self.rows.sum() - self._counts[self.missing].sum())

    @cached_property
    def parsed_numbers(self) -> list[ParsedNumber]:
        return [_read_number_cached(shape) for shape in self.shapes]

    @cached_property
    def ambiguous(self) -> list[bool]:
        return [number.ambiguous for number in self.parsed_numbers]

    def readable(self, unit: str = "") -> list[bool]:
        return [not math.isnan(number.value(".", unit)) for number in self.parsed_numbers]

    def where(self, shapes: list[bool]) -> np.ndarray:
        """Mark the texts that have one of the marked shapes."""
        return np.array(shapes, bool)[self.of_text]

    def proving(self, convention: str) -> np.ndarray:
        """Mark the texts that can be read with only this decimal mark, or only this order of day and month."""
        if convention in ".,":
            return self.where([number.proves == convention for number in self.parsed_numbers])
        this, other = (np.isnan(self.seconds(order, strictly=True)) for order in (convention, OPPOSITE[convention]))
        return other & ~this

    def proofs(self, kind: str) -> Counter[str]:
        """Count the rows that can be read with only one decimal mark, or only one order of day and month."""
        if kind == "date":
            return +Counter({order: int(self._counts[self.proving(order)].sum()) for order in ("dmy", "mdy")})
        return self.count_rows(number.proves for number in self.parsed_numbers)

    def count_rows(self, keys: Iterable[str]) -> Counter[str]:
        """Add up the rows by a key for each shape. Those with an empty key are left out."""
        counts: Counter[str] = Counter()
        for key, rows in zip(keys, self.rows.tolist(), strict=True):
            counts[key] += rows
        del counts[""]
        return counts

    def numbers(self, decimal: str, unit: str = "") -> np.ndarray:
        """Return the number of each text, at face value. Infinities stay."""
        if (decimal, unit) not in self._numbers:
            self._numbers = {(decimal, unit): self._read_numbers(decimal, unit)}
        return self._numbers[decimal, unit]

    def mended_numbers(self, rule: ColumnRule) -> tuple[np.ndarray, dict[Mend, np.ndarray]]:
        """Return the runtime's `mended_number` of each text, and for each mend the texts that it changed."""
        numbers = self.numbers(rule.decimal, rule.unit)
        mends: dict[Mend, np.ndarray] = {}
        if not rule.mend:
            return numbers, mends
        unlike = [
            not readable or currencies_differ(each.currency, rule.currency) or _has_raised_mark(shape)
            for readable, each, shape in zip(self.readable(rule.unit), self.parsed_numbers, self.shapes, strict=True)
        ]
        other_form = [each.is_percent != rule.percent for each in self.parsed_numbers]
        codes = sentinels_among(rule, numbers)
        if not any(unlike) and not any(other_form) and not codes.any():
            return numbers, mends
        # Only the texts that a mend could change are read one by one.
        in_doubt = np.abs(numbers) > rule.percent_limit if rule.percent else np.abs(numbers) <= rule.percent_limit / 99
        mendable = [odd and _may_be_mended(rule, shape) for shape, odd in zip(self.shapes, unlike, strict=True)]
        scaled = self._multiples(rule)
        if (is_scaled := np.isfinite(scaled)).any():
            numbers, mends["magnitude"] = np.where(is_scaled, scaled, numbers), is_scaled
        positions = np.flatnonzero((codes | self.where(mendable) | (self.where(other_form) & in_doubt)) & ~is_scaled)
        mended = [mended_number(rule, text) for text in arrow.take(self.texts, positions).to_pylist()]
        if mended:
            numbers = numbers.copy()
            numbers[positions] = [each.value for each in mended]
        for how in {each.how for each in mended} - {""}:
            mends.setdefault(how, np.zeros(len(numbers), bool))[positions] = [each.how == how for each in mended]
        return numbers, mends

    def _multiples(self, rule: ColumnRule) -> np.ndarray:
        """Return the number of each text that is plainly like 2.9K, and NaN for the others."""
        scaled = np.full(len(self.texts), np.nan)
        if not rule.multiples or rule.clock:
            return scaled
        words = [_magnitude_word(rule, shape) for shape in self.shapes]
        for word in set(words) - {""}:
            own = self.where([each == word for each in words])
            products = self._read_numbers(rule.decimal, word)[own] * conversion(word, rule.unit, is_money=True)
            scaled[own] = list(map(rounded_product, products.tolist()))
        return scaled

    def file_signs(self, rule: ColumnRule) -> FileSigns:
        """Return what the runtime's `file_signs` gives for the same cells."""
        if rule.mend and rule.kind == "date":
            return date_signs(rule, self.date_groups())
        if rule.mend and rule.percent:
            bare = self.where([not each.is_percent for each in self.parsed_numbers])
            return percent_signs(rule, self.numbers(rule.decimal, rule.unit)[bare], self._counts[bare])
        return Counter()

    def _read_numbers(self, decimal: str, unit: str) -> np.ndarray:
        plans = [_number_plan(shape, decimal, unit) for shape in self.shapes]
        ways = {way for way, _ in plans}
        if ways == {_AS_IT_IS}:
            return arrow.floats(self.texts)
        way_of, divisor = np.array(plans, np.int8).reshape(-1, 2).T
        way_of, numbers = way_of[self.of_text], np.full(len(self.texts), np.nan)
        for way in ways - {_UNREADABLE}:
            positions = np.flatnonzero(way_of == way)
            texts = arrow.take(self.texts, positions)
            if way == _ONE_BY_ONE:
                numbers[positions] = [read_number(text).value(decimal, unit) for text in texts.to_pylist()]
            else:
                numbers[positions] = arrow.floats(texts if way == _AS_IT_IS else _digits_and_mark(texts, way))
        return numbers / divisor[self.of_text]

    @cached_property
    def date_formats(self) -> list[DateFormat | None]:
        return [find_date_format(shape) for shape in self.shapes]

    def date_groups(self, open_order: bool = False) -> Iterator[tuple[DateFormat, np.ndarray, np.ndarray]]:
        """Yield what the runtime's `group_by_format` does. With `open_order`, skip the formats that need no order."""
        wanted = [each if each and (each.needs_order or not open_order) else None for each in self.date_formats]
        if not any(wanted):
            return
        order = np.argsort(self.of_text.astype(np.int16 if len(self.shapes) < 2**15 else np.int32), kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(self.of_text))[:-1])
        for shape, date_format, positions in zip(self.shapes, wanted, groups, strict=True):
            if date_format is None:
                continue
            texts = arrow.take(self.texts, positions)
            if _has_other_digits(shape):
                for own_format, within, digits in group_by_format(texts.to_pylist()):
                    yield own_format, positions[within], digits
            else:
                data = arrow.to_bytes(texts)[1].reshape(len(positions), -1)
                yield date_format, positions, data[:, _is_digit(data[0])] - ord("0")

    @cached_property
    def open_date_marks(self) -> set[str]:
        """Return the marks between the digits of those dates whose order of day and month is open."""
        return {date_format.mark for date_format in self.date_formats if date_format and date_format.needs_order}

    @cached_property
    def short_years(self) -> list[bool]:
        """Mark the shapes that are dates with a two-digit year."""
        return [date_format is not None and date_format.has_short_year for date_format in self.date_formats]

    def seconds(
        self, order: str, strictly: bool = False, last_year: int = LAST_YEAR, swapped: bool = False
    ) -> np.ndarray:
        """Return each text's seconds since 1970. `strictly` reads only dates that need an order, and only in this."""
        key = (order if self.open_date_marks else "", strictly, last_year if any(self.short_years) else 0, swapped)
        if key not in self._seconds:
            seconds = np.full(len(self.texts), np.nan)
            for date_format, positions, digits in self.date_groups(open_order=strictly):
                if strictly:
                    seconds[positions] = date_format.seconds_in_order(digits, order, last_year)
                else:
                    seconds[positions] = date_format.seconds(digits, order, last_year, swapped)
            self._seconds[key] = seconds
        return self._seconds[key]

    def open_marks(self, kind: str) -> np.ndarray:
        """Return the mark of each text that can be read in two ways, and "" for the others."""
        if kind == "number":
            return np.array([number_mark(number) for number in self.parsed_numbers], "U1")[self.of_text]
        marks = np.array([each.mark if each else "" for each in self.date_formats], "U1")[self.of_text]
        day_first, month_first = (self.seconds(order, strictly=True) for order in ("dmy", "mdy"))
        return np.where(np.abs(day_first - month_first) > 0, marks, "")

    def format_evidence(self, rule: ColumnRule) -> FormatEvidence:
        """Return what `FormatEvidence.of` gives for the same cells. There must be a text for each row."""
        marks = self.open_marks(rule.kind)
        rows = np.flatnonzero(marks != "")
        examples = arrow.take(self.texts, rows[:MOST_EXAMPLES]).to_pylist()
        hundreds = rule.kind == "number" and has_hundreds(self.shapes)
        open_marks = Counter(marks[rows].tolist())
        return FormatEvidence(self.proofs(rule.kind), open_marks, examples, hundreds, self.file_signs(rule))


def _may_be_mended(rule: ColumnRule, shape: str) -> bool:
    """Return whether texts of this shape may be mended. Its nines can make an impossible date or an endless number."""
    in_doubt = find_date_format(shape) is not None or _EXPONENT.search(shape) is not None or _has_other_digits(shape)
    return in_doubt or is_duration(shape) or bool(mended_number(rule, shape).how)


def _magnitude_word(rule: ColumnRule, shape: str) -> str:
    """Return the word that ends texts of this shape, if mending them only multiplies by it."""
    number = _read_number_cached(shape)
    product = number.value(rule.decimal, number.unit) * conversion(number.unit, rule.unit, is_money=True)
    is_only_scaled = number.unit and mended_number(rule, shape) == (rounded_product(product), "magnitude")
    return number.unit if is_only_scaled and not _has_other_digits(shape) else ""


def _has_raised_mark(shape: str) -> bool:
    return not shape.isascii() and SUPERSCRIPT_AFTER_A_DIGIT.search(shape) is not None


def is_duration(shape: str) -> bool:
    """Return whether texts of this shape may be durations. A workbook gives some as dates of 1900."""
    return len(shape) < 64 and not math.isnan(duration_seconds(plain_digits(shape).replace("9999-09-", "1900-01-")))


def sentinels_among(rule: ColumnRule, numbers: np.ndarray) -> np.ndarray:
    """Mark the numbers of which the runtime's `is_sentinel` is true."""
    codes = list(rule.sentinels)
    if rule.sentinel_limits:
        beyond = numbers[(numbers <= rule.sentinel_limits[0]) | (numbers >= rule.sentinel_limits[1])]
        codes += [number for number in np.unique(beyond).tolist() if is_sentinel(rule, number)]
    return np.isin(numbers, codes)


def _digits_and_mark(texts: pa.StringArray, mark: int) -> pa.StringArray:
    offsets, data = arrow.to_bytes(texts)
    kept = _is_digit(data) | (data == mark)
    before = np.zeros(len(data) + 1, np.int32)
    np.cumsum(kept, out=before[1:])
    data = data[kept]
    data[data == mark] = ord(".")
    return arrow.from_bytes(before[offsets], data)

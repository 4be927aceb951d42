"""The runtime's number and date parsers, at the speed of arrays.

A text's shape is the text with each digit turned into 9, except for leading zeros. A million prices have a few dozen
shapes, so the runtime reads the shapes and numpy fills in the digits.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.runtime.cells import ColumnRule, means_missing
from modelbuilder.runtime.dates import LAST_YEAR, Layout, find_layout, group_by_layout
from modelbuilder.runtime.file_mends import Signs, date_signs, percent_signs
from modelbuilder.runtime.mends import Mend, mended_number
from modelbuilder.runtime.numerals import Reading, is_plain, read_number
from modelbuilder.runtime.units import currencies_differ

OPPOSITE = {".": ",", ",": ".", "dmy": "mdy", "mdy": "dmy", "ymd": "dmy"}

_EXPONENT = re.compile(r"\d[eE][+-]?\d")

_reading = lru_cache(maxsize=8192)(read_number)
_means_missing = lru_cache(maxsize=8192)(means_missing)

_UNREADABLE, _AS_IT_IS, _ONE_BY_ONE = 0, 1, 2  # Or the byte of the decimal mark to keep among the digits.


def _is_digit(data: np.ndarray) -> np.ndarray:
    return data - np.uint8(ord("0")) < 10


def _has_other_digits(shape: str) -> bool:
    return not shape.isascii() and any(each.isnumeric() and not each.isascii() for each in shape)


@lru_cache(maxsize=8192)
def _number_plan(shape: str, decimal: str, unit: str) -> tuple[int, int]:
    """How texts of this shape become numbers, and what to divide them by."""
    reading = _reading(shape)
    value = reading.value(decimal, unit)
    if _has_other_digits(shape):
        return _ONE_BY_ONE, 1
    if math.isnan(value):
        return _UNREADABLE, 1
    if is_plain(shape) and float(shape) == value:
        return _AS_IT_IS, 1
    for mark in ".,_":
        kept = "".join(each for each in shape if each in f"09{mark}").replace(mark, ".")
        if is_plain(kept) and value != 0 and "e" not in shape.lower() and float(kept) / reading.divisor == value:
            return ord(mark), reading.divisor
    return _ONE_BY_ONE, 1


class Shapes:
    def __init__(self, texts: pa.StringArray, counts: np.ndarray) -> None:
        """`counts` says how many rows each text stands for."""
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
        """For each text."""
        # Two of the ways to say "missing" have digits: 0000-00-00 and Err:502.
        either = ["0999-09-09" in shape or "Err:" in shape for shape in self.shapes]
        missing = np.array([_means_missing(shape) for shape in self.shapes], bool)[self.of_text]
        if any(either):
            positions = np.flatnonzero(np.array(either)[self.of_text])
            missing[positions] = [means_missing(text) for text in arrow.take(self.texts, positions).to_pylist()]
        return missing

    @cached_property
    def present(self) -> int:
        """How many rows are not missing."""
        return int(self.rows.sum() - self._counts[self.missing].sum())

    @cached_property
    def readings(self) -> list[Reading]:
        return [_reading(shape) for shape in self.shapes]

    def where(self, shapes: list[bool]) -> np.ndarray:
        """For each text, whether its shape is among those marked."""
        return np.array(shapes, bool)[self.of_text]

    def proving(self, convention: str) -> np.ndarray:
        """For each text, whether it can be read with only this decimal mark, or only this order of day and month."""
        if convention in ".,":
            return self.where([reading.proves == convention for reading in self.readings])
        this, other = (np.isnan(self.seconds(order, strictly=True)) for order in (convention, OPPOSITE[convention]))
        return other & ~this

    def proofs(self, kind: str) -> Counter[str]:
        """As the runtime's `proofs`."""
        if kind == "date":
            return +Counter({order: int(self._counts[self.proving(order)].sum()) for order in ("dmy", "mdy")})
        proofs: Counter[str] = Counter()
        for reading, rows in zip(self.readings, self.rows.tolist(), strict=True):
            proofs[reading.proves] += rows
        del proofs[""]
        return proofs

    def numbers(self, decimal: str, unit: str = "") -> np.ndarray:
        """For each text, at face value. Infinities stay."""
        if (decimal, unit) not in self._numbers:
            self._numbers = {(decimal, unit): self._read_numbers(decimal, unit)}
        return self._numbers[decimal, unit]

    def mended_numbers(self, rule: ColumnRule) -> tuple[np.ndarray, dict[Mend, np.ndarray]]:
        """The runtime's `mended_number` of each text, and for each mend the texts that it changed."""
        numbers = self.numbers(rule.decimal, rule.unit)
        mends: dict[Mend, np.ndarray] = {}
        if not rule.mend:
            return numbers, mends
        unlike = [
            math.isnan(each.value(rule.decimal, rule.unit)) or currencies_differ(each.currency, rule.currency)
            for each in self.readings
        ]
        other_form = [each.is_percent != rule.percent for each in self.readings]
        if not any(unlike) and not any(other_form):
            return numbers, mends
        # Only the texts that a mend could change are read one by one.
        in_doubt = np.abs(numbers) > rule.percent_limit if rule.percent else np.abs(numbers) <= rule.percent_limit / 99
        mendable = [odd and _may_be_mended(rule, shape) for shape, odd in zip(self.shapes, unlike, strict=True)]
        positions = np.flatnonzero(self.where(mendable) | (self.where(other_form) & in_doubt))
        mended = [mended_number(rule, text) for text in arrow.take(self.texts, positions).to_pylist()]
        if mended:
            numbers = numbers.copy()
            numbers[positions] = [each.value for each in mended]
        for how in {each.how for each in mended} - {""}:
            mends[how] = np.zeros(len(numbers), bool)
            mends[how][positions] = [each.how == how for each in mended]
        return numbers, mends

    def file_signs(self, rule: ColumnRule) -> Signs:
        """As the runtime's `file_signs`."""
        if rule.mend and rule.kind == "date":
            return date_signs(rule, self.date_groups())
        if rule.mend and rule.percent:
            bare = self.where([not each.is_percent for each in self.readings])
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
                plain = texts if way == _AS_IT_IS else _digits_and_mark(texts, way)
                numbers[positions] = arrow.floats(plain)
        return numbers / divisor[self.of_text]

    @cached_property
    def layouts(self) -> list[Layout | None]:
        return [find_layout(shape) for shape in self.shapes]

    def date_groups(self, open_order: bool = False) -> Iterator[tuple[Layout, np.ndarray, np.ndarray]]:
        """As the runtime's `group_by_layout`. With `open_order`, only the layouts that need an order."""
        wanted = [layout if layout and (layout.needs_order or not open_order) else None for layout in self.layouts]
        if not any(wanted):
            return
        order = np.argsort(self.of_text.astype(np.int16 if len(self.shapes) < 2**15 else np.int32), kind="stable")
        ends = np.cumsum(np.bincount(self.of_text, minlength=len(self.shapes)))
        for place, (shape, layout) in enumerate(zip(self.shapes, wanted, strict=True)):
            if layout is None:
                continue
            positions = order[ends[place - 1] if place else 0 : ends[place]]
            texts = arrow.take(self.texts, positions)
            if _has_other_digits(shape):
                for own_layout, within, digits in group_by_layout(texts.to_pylist()):
                    yield own_layout, positions[within], digits
            else:
                data = arrow.to_bytes(texts)[1].reshape(len(positions), -1)
                yield layout, positions, data[:, _is_digit(data[0])] - ord("0")

    @cached_property
    def short_years(self) -> list[bool]:
        """For each shape, whether it is a date with a two-digit year."""
        return [layout is not None and layout.has_short_year for layout in self.layouts]

    def seconds(
        self, order: str, strictly: bool = False, last_year: int = LAST_YEAR, swapped: bool = False
    ) -> np.ndarray:
        """For each text. `strictly` reads only the dates whose order is open, and only in this order."""
        order_matters = any(layout and layout.needs_order for layout in self.layouts)
        key = (order if order_matters else "", strictly, last_year if any(self.short_years) else 0, swapped)
        if key not in self._seconds:
            seconds = np.full(len(self.texts), np.nan)
            for layout, positions, digits in self.date_groups(open_order=strictly):
                if strictly:
                    seconds[positions] = layout.seconds_in_order(digits, order, last_year)
                else:
                    seconds[positions] = layout.seconds(digits, order, last_year, swapped)
            self._seconds[key] = seconds
        return self._seconds[key]


def _may_be_mended(rule: ColumnRule, shape: str) -> bool:
    """The shape tells, unless its nines make an impossible date or an endless number."""
    in_doubt = find_layout(shape) is not None or _EXPONENT.search(shape) is not None or _has_other_digits(shape)
    return in_doubt or bool(mended_number(rule, shape).how)


def _digits_and_mark(texts: pa.StringArray, mark: int) -> pa.StringArray:
    offsets, data = arrow.to_bytes(texts)
    kept = _is_digit(data) | (data == mark)
    before = np.zeros(len(data) + 1, np.int32)
    np.cumsum(kept, out=before[1:])
    data = data[kept]
    data[data == mark] = ord(".")
    return arrow.from_bytes(before[offsets], data)

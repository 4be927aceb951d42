"""The runtime's number and date parsers, at the speed of arrays.

A text's shape is the text with each digit turned into 9, except for leading zeros. A million prices have a few dozen
shapes, so the runtime reads the shapes and numpy fills in the digits.
"""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.runtime.cells import means_missing
from modelbuilder.runtime.dates import Layout, find_layout, group_by_layout
from modelbuilder.runtime.numerals import Reading, is_plain, read_number

OPPOSITE = {".": ",", ",": ".", "dmy": "mdy", "mdy": "dmy", "ymd": "dmy"}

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
        self._seconds: dict[tuple[str, bool], np.ndarray] = {}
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
        """For each text. Infinities stay."""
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

    def seconds(self, order: str, strictly: bool = False) -> np.ndarray:
        """For each text. `strictly` reads only the dates whose order is open, and only in this order."""
        key = (order if any(layout and layout.needs_order for layout in self.layouts) else "", strictly)
        if key not in self._seconds:
            seconds = np.full(len(self.texts), np.nan)
            for layout, positions, digits in self.date_groups(open_order=strictly):
                seconds[positions] = (layout.seconds_in_order if strictly else layout.seconds)(digits, order)
            self._seconds[key] = seconds
        return self._seconds[key]


def _digits_and_mark(texts: pa.StringArray, mark: int) -> pa.StringArray:
    offsets, data = arrow.to_bytes(texts)
    kept = _is_digit(data) | (data == mark)
    before = np.zeros(len(data) + 1, np.int32)
    np.cumsum(kept, out=before[1:])
    data = data[kept]
    data[data == mark] = ord(".")
    return arrow.from_bytes(before[offsets], data)

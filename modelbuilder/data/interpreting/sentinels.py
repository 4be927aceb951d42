"""Finds the repeated far values that mean "no reading", and leaves caps, price lists and flat fees alone.

A value must both look like a code and lie across a gap from the rest. The more it looks like one, the less of a gap it
needs, and it needs least where another column of the file has the same code.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from modelbuilder.data.shapes import TextsByShape
from modelbuilder.runtime.parsing.numerals import are_whole
from modelbuilder.runtime.parsing.sentinels import is_all_nines, is_machine_limit

_REAL, _POSSIBLE, _SURE = range(3)
_MOST_CODES = 4  # At one end of a column.
_SAMPLE = 5_000
_MANY_VALUES = 8
_FAR = 2.5  # In lengths of the tail, which runs from the middle of the other values to their end.
_MONEY = re.compile(
    r"price|prei[sz]|prix|precio|cost|kosten|gebühr|amount|betrag|payment|profit|refund|balance|bonus|discount|revenue|"
    r"spend|tarif|[$€£]|(?<![a-z])(?:fee|fare|charge|pay|paid|rent|usd|eur)s?(?![a-z])",
    re.IGNORECASE,
)
# Surveys put 997 and 888 beside 999, for "refused" and "does not apply".
_BESIDE_NINES = re.compile(r"-?(?:9+[5-8]|8{2,}|7{2,}|6{2,})(?:\.[6-9]+)?|-[1-8]")


@dataclass(frozen=True)
class FarCodes:
    """What one column's numbers say about codes for no reading."""

    sure: tuple[float, ...] = ()
    possible: tuple[float, ...] = ()  # These are codes if other columns have them too.
    limits: tuple[float, ...] = ()  # For the rule's `sentinel_limits`.
    never_negative: bool = False

    @classmethod
    def of(cls, name: str, numbers: np.ndarray, counts: np.ndarray, shapes: TextsByShape | None) -> "FarCodes":
        """Judge a column by the number of each different text, and the rows that have it."""
        if not (finite := np.isfinite(numbers)).all():
            numbers, counts = numbers[finite], counts[finite]
        if not len(numbers):
            return cls()
        values = _sample_with_ends(numbers)
        money = bool(_MONEY.search(name) or (shapes and any(each.currency for each in shapes.parsed_numbers)))
        column = _Numbers(values, numbers, counts, money)
        (low_sure, low_possible), (high_sure, high_possible) = column.codes_at_end(-1), column.codes_at_end(1)
        rest = values[len(low_sure) : len(values) - len(high_sure)]
        never_negative = len(rest) >= _MANY_VALUES and bool(np.all(rest[len(low_possible) :] >= 0))
        return cls(low_sure + high_sure, low_possible + high_possible, _limits(rest, money), never_negative)

    def sentinels(self, shared: set[float]) -> tuple[float, ...]:
        """Return the column's codes, given the file's. One that it happens to lack may yet come in new rows."""
        expected = {code for code in shared if code <= -99 and self.never_negative}
        return tuple(sorted({*self.sure, *shared.intersection(self.possible), *expected}))


def shared_codes(columns: Iterable[FarCodes]) -> set[float]:
    """Return the codes of which one column is sure, and the negative ones that several find possible."""
    votes: Counter[float] = Counter()
    for column in columns:
        votes.update([*column.sure, *column.sure, *(code for code in column.possible if code <= -99)])
    return {code for code, count in votes.items() if count >= 2}


def _sample_with_ends(numbers: np.ndarray) -> np.ndarray:
    """Return different values in order: all that lie near the ends, and a sample of those between."""
    if len(numbers) <= 2 * _SAMPLE:
        return np.unique(numbers)
    some = np.sort(numbers[:: len(numbers) // _SAMPLE])
    return np.union1d(some, numbers[(numbers <= some[20]) | (numbers >= some[-20])])


@dataclass
class _Numbers:
    values: np.ndarray  # Different, and in order.
    numbers: np.ndarray
    counts: np.ndarray
    money: bool

    def codes_at_end(self, side: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Return the sure and the possible codes among the lowest (-1) or the highest (1) values."""
        possible: tuple[float, ...] = ()
        inward = self.values[::-side]
        for size in range(_candidates(inward, side), 0, -1):
            codes, rest = tuple(inward[:size].tolist()), inward[size:]
            other_end = rest[::-1]
            if (others := _candidates(other_end, -side)) and abs(other_end[others - 1]) >= 99:
                rest = rest[:-others]
            if len(rest) < 2:
                continue
            gap, tail = abs(codes[-1] - rest[0]), abs(rest[0] - rest[len(rest) // 2])
            judge = self._judge_negative if side < 0 else self._judge_positive
            verdict = max(judge(code, rest, gap / tail) for code in codes)
            if verdict == _SURE:
                return codes, ()
            possible = possible or (codes if verdict == _POSSIBLE else ())
        return (), possible

    def _rows(self, code: float) -> int:
        return int(self.counts[self.numbers == code].sum())

    def _judge_positive(self, code: float, rest: np.ndarray, tails: float) -> int:
        if not (is_all_nines(code) or is_machine_limit(code)) or tails < 0.5:
            return _REAL
        # A few values must count 1, 2, 3, as answers do. Any others are a list of prices or sizes.
        listed = len(rest) < _MANY_VALUES and not (are_whole(rest) and np.ptp(rest) <= len(rest))
        if listed or _end_in_nine(rest) or (self.money and code < 9999):
            return _REAL
        return _SURE if tails >= _FAR and self._rows(code) >= 3 else _POSSIBLE

    def _judge_negative(self, code: float, rest: np.ndarray, tails: float) -> int:
        lowest, rows, many = rest[0], self._rows(code), len(rest) >= _MANY_VALUES
        alone = lowest >= 0  # No other value is negative.
        if (self.money or _end_in_nine(rest)) and self._rows(-code) > 1:  # It is the refund of a usual price.
            return _REAL
        if is_machine_limit(code) or (is_all_nines(code) and code <= -99):
            sure, possible = alone or tails >= 1, tails >= 0.25
        elif is_all_nines(code):
            sure, possible = rows >= 3 and (tails >= _FAR or (alone and not self.money)), alone or tails >= 1
        elif code <= -100 and code % 100 == 0:
            # A lost stake is common, and about as large as a win.
            if rows * 4 > self.counts.sum() and lowest / 2 <= -code <= 2 * rest[-1] and tails >= 0.5:
                return _REAL if self.money else _POSSIBLE
            apart = alone and (-code <= lowest or (tails >= 0.75 and not self.money))
            sure, possible = many and (apart or tails >= _FAR), alone or tails >= 1
        else:
            sure = code == -1 and many and rows >= 3 and lowest >= 10 and (tails >= 0.5 or lowest >= 100)
            possible = alone and many and lowest >= 1
        return _SURE if sure and rows >= 2 else _POSSIBLE if sure or possible else _REAL


def _candidates(inward: np.ndarray, side: int) -> int:
    """Count the values from one end that look like codes."""
    for count, value in enumerate(inward[:_MOST_CODES].tolist()):
        written_so = is_all_nines(value) or is_machine_limit(value) or _BESIDE_NINES.fullmatch(f"{value:.15g}")
        if not (value >= 66 if side > 0 else value < 0) or not (written_so or (side < 0 and _is_round(value))):
            return count
    return min(_MOST_CODES, len(inward))


def _is_round(value: float) -> bool:
    return re.fullmatch(r"-[1-9]00+", f"{value:.15g}") is not None


def _end_in_nine(values: np.ndarray) -> bool:
    """Return whether the values are prices such as 19.99 and 249."""
    some = values[:: len(values) // 200 + 1].tolist()
    return sum(f"{value:.15g}".rstrip("0").endswith(("9", ".95")) for value in some) > 0.4 * len(some)


def _limits(values: np.ndarray, money: bool) -> tuple[float, ...]:
    """Return from where on a usual code in new rows is no value. They are round enough to reveal no cell."""
    if len(values) < 2:
        return ()
    low, high = np.clip(values[[0, -1]], -1e290, 1e290).tolist()
    below = 99 if low >= 0 else max(high - 2 * low, 99)
    above = max(high + 3 * (high - low), 9999 if money or _end_in_nine(values) else 99)
    return -_nines_from(below), _nines_from(above)


def _nines_from(size: float) -> float:
    return 10.0 ** math.ceil(math.log10(size + 1)) - 1

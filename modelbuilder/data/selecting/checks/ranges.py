"""Tells whether one column's values were cut from another's, as price bands are from prices."""

import math
from bisect import bisect_right
from typing import Literal

import numpy as np

# "cut": each code has a range of its own, and the ranges meet. "apart": gaps lie between the ranges, as they do between
# kinds of things that truly differ.
RangeFit = Literal["cut", "apart"] | None

FEWEST_ROWS = 20
_FEWEST_TELLING_ROWS = 12  # These are the rows outside the commonest step.
_STRAY_SHARE = 0.02
_NEIGHBOURS = 5  # The rows on each side of a border that show how closely values follow each other there.


def ranges_of_codes(numbers: np.ndarray, codes: np.ndarray) -> RangeFit:
    """Return whether each code, in whatever order, has its own range of the numbers."""
    order = np.argsort(numbers)
    beside, counts = codes[order], np.bincount(codes)
    levels = np.count_nonzero(counts)
    if np.count_nonzero(beside[1:] != beside[:-1]) > levels + 0.2 * (len(codes) - counts.max()):
        return None
    if len(np.unique(numbers)) < 1.5 * levels:  # Codes with one value each can always be put in order.
        return None
    middles = np.argsort(beside, kind="stable")[(np.cumsum(counts) - (counts + 1) // 2).clip(max=len(codes) - 1)]
    return ranges_of_steps(numbers, middles[codes])


def ranges_of_steps(numbers: np.ndarray, steps: np.ndarray) -> RangeFit:
    """Return whether `steps` follows from the numbers and never falls as they rise, a few stray rows aside."""
    # Among equal numbers the steps are put to fall, so that only one of them can be in order.
    order = np.lexsort((-steps, numbers))
    in_order = order[_longest_rise(steps[order].tolist())]
    telling = len(steps) - np.unique(steps, return_counts=True)[1].max()
    if telling < _FEWEST_TELLING_ROWS or len(steps) - len(in_order) > _STRAY_SHARE * telling:
        return None
    meeting = _borders_meet(numbers[in_order].clip(-1e100, 1e100), steps[in_order]).mean()
    if meeting > 0.5 or (meeting == 0.5 and len(steps) >= 100):  # Among few rows, one border often meets by chance.
        return "cut"
    return "apart" if len(in_order) == len(steps) else None


def has_round_border(numbers: np.ndarray, upper: np.ndarray) -> bool:
    """Return whether the rows marked `upper` begin at a number that someone would choose, such as a pass mark of 50."""
    below, above = np.sort(numbers)[np.count_nonzero(~upper) - 1 :][:2].tolist()
    spread = float(np.ptp(np.quantile(numbers.clip(-1e100, 1e100), [0.1, 0.9])))
    if not 0 < above - below <= spread / 20:  # A wide gap holds a round number by chance.
        return False
    unit = 10.0 ** math.floor(math.log10(spread))
    unit /= 2 if spread < 5 * unit else 1
    return math.floor(above / unit + 1e-9) >= math.ceil(below / unit - 1e-9)


def _longest_rise(values: list[float]) -> list[int]:
    """Return the positions of the most values that never fall, by patience sorting."""
    tops: list[float] = []
    lengths = []
    for value in values:
        lengths.append(length := bisect_right(tops, value))
        tops[length : length + 1] = [value]
    positions: list[int] = []
    for position in reversed(range(len(values))):
        if lengths[position] == len(tops) - 1 - len(positions):
            positions.append(position)
    return positions[::-1]


def _borders_meet(ascending: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Mark the borders between steps across which the numbers run on as closely as they do nearby."""
    starts = np.flatnonzero(np.diff(steps, prepend=-np.inf))
    sizes, after = np.diff(starts, append=len(steps)), starts[1:]
    first, last = np.maximum(after - 1 - _NEIGHBOURS, 0), np.minimum(after + _NEIGHBOURS, len(steps) - 1)
    gap, window = ascending[after] - ascending[after - 1], ascending[last] - ascending[first]
    # Coarse numbers, such as years of age, meet if no value is skipped.
    values, places = np.unique(ascending, return_inverse=True)
    strides = np.diff(values, prepend=values[0], append=values[-1])
    next_value = gap <= 2.5 * np.maximum(strides[places[after] - 1], strides[places[after] + 1])
    meet = np.where(places[last] - places[first] < _NEIGHBOURS, next_value, gap <= window / 2)
    return meet & ~_in_valleys(ascending, ascending[after] - gap / 2, gap, starts, sizes)


def _in_valleys(
    ascending: np.ndarray, borders: np.ndarray, gaps: np.ndarray, starts: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Mark the borders at which the rows thin out from both sides, as they do between two humps that barely touch."""

    def count(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return np.searchsorted(ascending, high, "right") - np.searchsorted(ascending, low)

    middles = ascending[starts + sizes // 2]
    down, up = (np.maximum(far / 2, 0.9 * gaps) for far in (borders - middles[:-1], middles[1:] - borders))
    # If a step's rows were evenly spread, a quarter would lie within half of the way from the border to its middle.
    sparse = np.maximum(count(borders - down, borders) / sizes[:-1], count(borders, borders + up) / sizes[1:]) < 0.17
    reach = np.minimum(down, up)
    below, around, above = (count(place - reach, place + reach) for place in (middles[:-1], borders, middles[1:]))
    return sparse | (around < 0.55 * np.minimum(below, above))

"""Joins similar rows into sets of twins, and tells such sets from rows that are merely close."""

from typing import NamedTuple

import numpy as np

from modelbuilder.data.selecting.dependence.keys import FEWEST_REPEATS

_LARGE_SET = 60  # A larger set is a kind of row, such as a standard letter, and new rows will have it too.
_FEWEST_TWINS = 0.03  # As a share of the rows.


class Pairs(NamedTuple):
    first: np.ndarray
    second: np.ndarray
    similarity: np.ndarray

    def sets(self, count: int, least: float) -> np.ndarray:
        """For each of so many rows, return the first row that it is linked with by pairs at least this similar."""
        linked = self.similarity >= least
        return joined(count, self.first[linked], self.second[linked])

    def stand_apart(self, count: int, least: float, looser: float, tolerated: float) -> bool:
        """Return whether these links make small sets, which a `looser` limit would hardly change.

        Rows that are close by chance have no such gap around them: each step outwards takes in more.
        """
        sets = self.sets(count, least)
        twins = _count_repeats(without_large_sets(sets))
        if twins < max(FEWEST_REPEATS, _FEWEST_TWINS * count, _count_repeats(sets) / 2):
            return False
        return _count_repeats(self.sets(count, looser)) - _count_repeats(sets) < tolerated * twins

    def loosened(self, count: int, least: float, looser: float) -> float:
        """Return the lowest limit between these that leaves most sets apart.

        Twins that are parted make the score too high, whereas strangers that are joined do it no harm.
        """
        enough = 0.6 * (count - _count_repeats(self.sets(count, least)))
        for limit in np.linspace(looser, least, 4)[:-1]:
            sets = self.sets(count, limit)
            if count - _count_repeats(sets) >= enough and np.array_equal(sets, without_large_sets(sets)):
                return float(limit)
        return least


def distinct_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    both = np.sort(np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second))
    both = both[np.diff(both, prepend=-1) > 0]
    return both >> 32, both & 0xFFFFFFFF


def joined(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of so many rows, return the first row that a chain of these pairs leads to."""
    roots = np.arange(count)
    while len(first):
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
        first, second = roots[first], roots[second]
        first, second = first[first != second], second[first != second]
    return roots


def without_large_sets(sets: np.ndarray) -> np.ndarray:
    large = np.bincount(sets)[sets] > min(_LARGE_SET, max(len(sets) // 15, 4))
    return np.where(large, np.arange(len(sets)), sets)


def _count_repeats(sets: np.ndarray) -> int:
    return int(np.count_nonzero(sets != np.arange(len(sets))))

"""Joins similar rows into sets of twins, and tells such sets from rows that are merely close."""

from typing import NamedTuple

import numpy as np

from modelbuilder.data.selecting.dependence.keys import FEWEST_REPEATS

_FEWEST_TWINS = 0.03  # As a share of the rows.
_MANY_TWINS = 0.15
_SMALL_SET = 25
_ROWS_TO_FRAGMENT = 4
_MOST_DISTANCES = 4_000_000
_STABLE = 0.4  # The share of a column's variance that may lie within the sets.


class Pairs(NamedTuple):
    first: np.ndarray
    second: np.ndarray
    similarity: np.ndarray
    largest_set: int  # A larger one is a kind of row, such as a standard letter, and new rows will have it too.

    def sets(self, count: int, least: float) -> np.ndarray:
        """For each of so many rows, return the first row that it is linked with by pairs at least this similar."""
        linked = self.similarity >= least
        return joined(count, self.first[linked], self.second[linked])

    def stand_apart(self, count: int, least: float, looser: float, tolerated: float) -> bool:
        """Return whether these links make small sets, which a `looser` limit would hardly change.

        Rows that are close by chance have no such gap around them: each step outwards takes in more.
        """
        sets = self.sets(count, least)
        twins = _count_repeats(self.without_large_sets(sets))
        if twins < max(FEWEST_REPEATS, _FEWEST_TWINS * count, _count_repeats(sets) / 2):
            return False
        return _count_repeats(self.sets(count, looser)) - _count_repeats(sets) < tolerated * twins

    def stay_small(self, count: int, least: float, looser: float) -> bool:
        """Return whether many rows are linked, and even a `looser` limit makes only small sets.

        Loose twins leave no clear gap. But rows that are close by chance crowd where the data is dense, and chain up.
        """
        largest = np.bincount(self.sets(count, looser)).max()
        return bool(
            _count_repeats(self.sets(count, least)) >= _MANY_TWINS * count and largest <= min(_SMALL_SET, count / 60)
        )

    def loosened(self, count: int, least: float, looser: float) -> float:
        """Return the lowest limit between these that leaves most sets apart.

        Twins that are parted make the score too high, whereas strangers that are joined do it no harm.
        """
        enough = 0.6 * (count - _count_repeats(self.sets(count, least)))
        for limit in np.linspace(looser, least, 4)[:-1]:
            sets = self.sets(count, limit)
            if count - _count_repeats(sets) >= enough and np.array_equal(sets, self.without_large_sets(sets)):
                return float(limit)
        return least

    def without_large_sets(self, sets: np.ndarray) -> np.ndarray:
        large = np.bincount(sets)[sets] > min(self.largest_set, max(len(sets) // 15, 4))
        return np.where(large, np.arange(len(sets)), sets)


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


def with_fragments_joined(sets: np.ndarray, columns: list[np.ndarray]) -> np.ndarray:
    """Join the sets whose middles lie no further apart than twins do. Links alone leave a large subject in pieces."""
    firsts, set_of, sizes = np.unique(sets, return_inverse=True, return_counts=True)
    if sizes[set_of].mean() < _ROWS_TO_FRAGMENT:
        return sets
    values = np.column_stack(columns).astype(np.float64)
    middles = np.column_stack([np.bincount(set_of, column) / sizes for column in values.T])
    within = np.square(values - middles[set_of]).sum(axis=0) / (len(sets) - len(firsts)) + 1
    stable = within < _STABLE * values.var(axis=0)
    places = middles[:, stable] / np.sqrt(within[stable])
    lengths = np.square(places).sum(axis=1)
    small = sizes < _ROWS_TO_FRAGMENT
    largest = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(~small), 1 + _MOST_DISTANCES // len(sizes))]
    distances = lengths[:, None] + lengths[largest] - 2 * places @ places[largest].T
    # A lone row or a pair may lie between two subjects, so it joins only the nearest.
    distances[largest, np.arange(len(largest))] = np.inf
    distances[small[:, None] & (distances > distances.min(axis=1, keepdims=True))] = np.inf
    # In these units, the squared distance between two twins is 2 for each column.
    for reach in (4, 3, 2, 1):
        pieces, cores = np.nonzero(distances < reach * stable.sum())
        merged = joined(len(firsts), pieces, largest[cores])[set_of]
        if np.bincount(merged).max() <= max(len(sets) // 10, sizes.max()):
            return firsts[merged]
    return sets


def _count_repeats(sets: np.ndarray) -> int:
    return int(np.count_nonzero(sets != np.arange(len(sets))))

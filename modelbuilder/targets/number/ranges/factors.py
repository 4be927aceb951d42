"""Finds a factor for each segment of each column, such that their product suits every segment at once.

A segment's factor is drawn towards 1, and towards those of its neighbours, by as much as its rows leave in doubt. How
far that is follows from the data (empirical Bayes), and a column whose segments may differ by chance gets no factors.
"""

from collections.abc import Callable

import numpy as np

from modelbuilder.targets.number.ranges.segments import SLOTS

# Given the logarithm of each row's factor, it says how much the row wants a larger one. A mean of 1 wants no change.
Demand = Callable[[np.ndarray], np.ndarray]

PASSES = 3
_PRIOR_VARIANCES = np.geomspace(1e-4, 10, 16)[:, None]


def dot(first: np.ndarray, second: np.ndarray) -> float:
    """Return `first @ second` without BLAS, whose threads take far longer than the sum on a busy machine."""
    return float(np.einsum("i,i", first, second))


class _Parts:
    """The sets of rows that share both a unit and a segment."""

    def __init__(self, units: np.ndarray, slots: np.ndarray, weights: np.ndarray, segment_rows: np.ndarray) -> None:
        self._shared = np.flatnonzero(np.bincount(units)[units] > 1)
        pairs, self._part = np.unique(units[self._shared] * SLOTS + slots[self._shared], return_inverse=True)
        rows = np.bincount(self._part, weights[self._shared])
        shares = rows / segment_rows[pairs % SLOTS]
        # A segment's mean takes in each part's own excess, by that part's share of the segment.
        self._undone = 1 / np.maximum(1 - shares, 0.1)
        # A segment that one unit fills shows nothing of how units differ, so its rows are taken to be somewhat alike.
        self._least = max(1.0, 0.1 * np.square(rows[shares > 0.9]).sum() / segment_rows.sum())

    def dependence(self, excess: np.ndarray) -> float:
        """Return how many rows are worth one independent row, given how far each is from its segment's mean."""
        shared = excess[self._shared]
        added = dot(np.square(np.bincount(self._part, shared)), self._undone) - dot(shared, shared)
        return max(self._least, 1 + added / max(dot(excess, excess), 1e-12))


class _Column:
    """One column's segments, and which differences between them are plausible."""

    def __init__(self, slots: np.ndarray, ordered: bool, weights: np.ndarray, units: np.ndarray | None) -> None:
        self.slots, self._weights = slots.astype(np.intp), weights
        self._rows = np.bincount(self.slots, weights, SLOTS)
        self._parts = None if units is None else _Parts(units, self.slots, weights, self._rows)
        centring = np.eye(SLOTS) - self._rows / self._rows.sum()
        prior = centring @ (_prior_of_bands(int(slots.max())) if ordered else np.eye(SLOTS)) @ centring.T
        root = np.sqrt(self._rows)
        variances, patterns = np.linalg.eigh(root[:, None] * prior * root)
        self._variances, self._to_patterns = variances.clip(0), patterns.T * root
        self._from_patterns = prior @ self._to_patterns.T
        self._dependence = 1.0
        self.freedom = 0.0  # How many free numbers its latest factors amount to, times that dependence.

    def measure_dependence(self, demands: np.ndarray) -> None:
        if self._parts:
            self._dependence = self._parts.dependence(self._weights * (demands - self._means(demands)[self.slots]))

    def improved(self, logs: np.ndarray, demands: np.ndarray, step: float) -> tuple[float, np.ndarray]:
        """Return the log odds that the segments differ, and better logarithms of factors than `logs`."""
        means = self._means(demands)
        within = dot(self._weights * demands, demands) - self._rows @ np.square(means)
        noise = step**2 * self._dependence * max(within / self._rows.sum(), 0.1) / np.square(demands.mean())
        # A mean of few misses is often near 0 by chance, which a logarithm would take for strong evidence.
        wanted = logs + step * np.where((means < 1) & (step < 1), means - 1, np.log(means))
        sizes = self._to_patterns @ (wanted - self._rows @ wanted / self._rows.sum())
        totals = noise + _PRIOR_VARIANCES * self._variances
        evidence = (np.square(sizes) * (1 / noise - 1 / totals) - np.log(totals / noise)).sum(axis=1) / 2
        best = evidence.argmax()
        self.freedom = self._dependence * float(np.sum(1 - noise / totals[best]))
        return float(evidence[best]), self._from_patterns @ (sizes * _PRIOR_VARIANCES[best] / totals[best])

    def _means(self, demands: np.ndarray) -> np.ndarray:
        return (np.bincount(self.slots, self._weights * demands, SLOTS) + 2) / (self._rows + 2)


def _prior_of_bands(last: int) -> np.ndarray:
    """Return the covariance of a slope plus a random walk over the bands. Blanks are like no band."""
    place = np.arange(SLOTS).clip(1, max(last, 1)) / max(last, 1)
    prior = np.minimum.outer(place, place) + 2 * np.outer(place, place)
    middle = np.zeros(SLOTS)
    middle[1 : last + 1] = 1 / max(last, 1)
    prior[0] = prior[:, 0] = middle @ prior
    prior[0, 0] = middle @ prior[0] + 1
    return prior


class FactorFitter:
    """Fits factors to some rows, given their `Segments.slots`. Rows of one of the `units` are not independent."""

    def __init__(self, slots: np.ndarray, ordered: np.ndarray, weights: np.ndarray, units: np.ndarray | None) -> None:
        self._weights = weights = weights * weights.sum() / dot(weights, weights)
        self._columns = [_Column(*column, weights, units) for column in zip(slots, ordered, strict=True)]
        self.freedom = 0.0  # How many free numbers all the factors so far amount to.

    def fit(self, demand: Demand, step: float, doubt: float) -> np.ndarray:
        """Return the factors' logarithms as [columns, SLOTS].

        A demand of d multiplies a factor by d ** `step`. A column needs log odds above `doubt` to get factors.
        """
        columns, logs, total = self._columns, np.zeros((len(self._columns), SLOTS)), np.zeros(len(self._weights))
        needed = doubt + np.log(len(columns))
        demands = demand(total)
        for turn in range(PASSES):
            for column in columns if turn < 2 else ():
                column.measure_dependence(demands)
            first = np.array([each.improved(own, demands, step)[0] for each, own in zip(columns, logs, strict=True)])
            for at in np.argsort(-first)[: np.count_nonzero((first > needed) | logs.any(axis=1))]:
                evidence, better = columns[at].improved(logs[at], demands, step)
                if evidence > needed or logs[at].any():
                    better *= evidence > needed
                    total += (better - logs[at])[columns[at].slots]
                    logs[at], demands = better, demand(total)
            if not logs.any():
                break
        self.freedom += sum(column.freedom for column, own in zip(columns, logs, strict=True) if own.any())
        return logs


def summed(logs: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Return the logarithm of each row's factor."""
    total = np.zeros(slots.shape[1])
    for at in np.flatnonzero(logs.any(axis=1)):
        total += logs[at].take(slots[at])
    return total

"""The rows that the search for dependence looks at, and its samples of them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.sampling import random_sample
from modelbuilder.data.selecting.probe.memory import MemoryProbe

FEWEST_ROWS = 50
_SAMPLE_ROWS = (2_000, 6_000)
_RARE_ROWS = 100  # The sample grows until it has so many rows outside the commonest class.
_FEWEST_SAMPLED_UNITS = 200
_STRETCHES = 100
_MOST_INPUTS = 60


@dataclass
class LabelledRows:
    """Other arrays have an entry for each of `rows`, or hold positions among them."""

    rows: np.ndarray  # Indices into the dataset.
    target: np.ndarray
    numeric: bool
    inputs: list[Column]

    def __len__(self) -> int:
        return len(self.rows)

    def probe(self, sample: np.ndarray, without: Collection[str] = ()) -> MemoryProbe:
        inputs = [column for column in self.inputs if column.name not in without]
        inputs = [inputs[place] for place in random_sample(len(inputs), _MOST_INPUTS)]
        return MemoryProbe(inputs, self.rows[sample], self.target[sample], self.numeric)

    def whole_units(self, units: np.ndarray) -> np.ndarray:
        """Return a sample that has all the rows of its units, or many of them where units are large."""
        if len(units) <= self._sample_rows:
            return np.arange(len(units))
        random, sizes = np.random.default_rng(0), np.bincount(units)
        present = random.permutation(np.flatnonzero(sizes))
        each = self._sample_rows / min(len(present), _FEWEST_SAMPLED_UNITS)
        chosen = present[np.cumsum(np.minimum(sizes[present], each)) <= self._sample_rows]
        chances = np.zeros(len(sizes))
        chances[chosen] = each / sizes[chosen]
        return np.flatnonzero(random.random(len(units)) < chances[units])

    def stretches(self, in_order: np.ndarray) -> np.ndarray:
        """Return runs of neighbours from all along this order, which show both short bursts and slow drift."""
        if len(in_order) <= self._sample_rows:
            return in_order
        length = self._sample_rows // _STRETCHES
        edges = np.linspace(0, len(in_order), _STRETCHES + 1).astype(np.int64)
        starts = np.random.default_rng(0).integers(edges[:-1], edges[1:] - length + 1)
        return in_order[(starts[:, None] + np.arange(length)).ravel()]

    def likeness(self, first: np.ndarray, second: np.ndarray) -> float:
        """Return 1 if these pairs of rows have equal labels, and 0 if they are no closer than any two rows' are."""
        labels, anyhow = self._comparable
        apart = np.square(labels[first] - labels[second]) if self.numeric else labels[first] != labels[second]
        return float(1 - apart.mean() / anyhow) if anyhow and len(first) else 0.0

    @cached_property
    def _comparable(self) -> tuple[np.ndarray, float]:
        """Return the labels without their extremes, and how far apart two of them are on average."""
        if not self.numeric:
            return self.target, 1 - np.square(np.bincount(self.target) / len(self)).sum()
        tamed = self.target.clip(*np.quantile(self.target[random_sample(len(self), 10_000)], [0.005, 0.995]))
        tamed = tamed / (np.abs(tamed).max() or 1)
        return tamed, 2 * tamed.var()

    @cached_property
    def _sample_rows(self) -> int:
        uncommon = 1 if self.numeric else 1 - np.bincount(self.target).max() / len(self)
        return int(np.clip(_RARE_ROWS / max(uncommon, 1e-9), *_SAMPLE_ROWS))

"""The ranges of a run of format 1: a multiple of a product of step functions, the same on both sides.

With no steps, they also serve a run that was killed before it could fit its ranges.
"""

from dataclasses import dataclass

import numpy as np

from modelbuilder.engine.held_out import Truth
from modelbuilder.features.feature_graph import FeatureGraph

COVERAGE = 0.9
BINS = 10


@dataclass
class ErrorScale:
    """How large a row's error tends to be. Its fields are stored as the run's "spread" arrays."""

    numbers: np.ndarray
    categories: np.ndarray
    edges: np.ndarray  # A row for the prediction, then for each of `numbers`, then for each of `categories`.
    factors: np.ndarray  # Logarithms, one for each bin.
    of_inputs: np.ndarray  # For each held-out row, the sum of its inputs' factors.

    @classmethod
    def constant(cls, rows: int) -> "ErrorScale":
        none = np.empty(0, np.int64)
        flat = np.zeros((1, BINS), np.float32)
        return cls(none, none, flat[:, 1:], flat, np.zeros(rows, np.float32))

    def scale(self, positions: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        bins = _bins(predicted.astype(np.float32)[:, None], self.edges[:1])[:, 0]
        return np.exp(self.of_inputs[positions] + self.factors[0, bins])

    def multiple(self, positions: np.ndarray, predicted: np.ndarray, labels: np.ndarray) -> float:
        """Return the multiple of the scale that a new row's error stays under nine times in ten."""
        return _conformal_quantile(self._ratios(positions, predicted, labels)[self._calibrating])

    def covered(self, positions: np.ndarray, predicted: np.ndarray, truth: Truth) -> np.ndarray:
        """Set the multiple by half of the calibrating rows, and return whether it covers each of the others.

        On the rows that set it, a range covers 90% by construction, which says nothing.
        """
        ratios = self._ratios(positions, predicted, truth.labels)[self._calibrating]
        units = (positions if truth.units is None else truth.units)[self._calibrating]
        setting = np.isin(units, np.random.default_rng(0).permutation(np.unique(units))[::2])
        return ratios[~setting] <= _conformal_quantile(ratios[setting])

    @property
    def _calibrating(self) -> slice:
        """The held-out rows that the scale was not fitted to."""
        return slice(1, None, 2) if self.factors.any() else slice(None)

    def _ratios(self, positions: np.ndarray, predicted: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.abs(predicted - labels) / self.scale(positions, predicted)

    def emit(self, graph: FeatureGraph, prediction: str) -> str:
        """Add each row's scale to the graph, and return its tensor."""
        op, columns = graph.op, [graph.cast(graph.op("Unsqueeze", prediction, [1]), np.float32)]
        if len(self.numbers):
            columns.append(op("Gather", graph.numbers, self.numbers, axis=1))
        if len(self.categories):
            columns.append(graph.cast(op("Gather", graph.categories, self.categories, axis=1), np.float32))
        above = op("Greater", op("Unsqueeze", op("Concat", *columns, axis=1), [2]), self.edges)
        bins = op("ReduceSum", graph.cast(above, np.int64), [2], keepdims=0)
        factors = op("Gather", self.factors.ravel(), op("Add", bins, np.arange(len(self.factors)) * BINS))
        return graph.cast(op("Exp", op("ReduceSum", factors, [1], keepdims=0)), np.float64)


def _conformal_quantile(ratios: np.ndarray) -> float:
    return float(np.sort(ratios)[min(len(ratios), int(np.ceil((len(ratios) + 1) * COVERAGE))) - 1])


def _bins(columns: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return each value's bin. Blanks fall in the first."""
    return (columns[:, :, None] > edges).sum(axis=2)

"""The numbers and categories beside a text, as one small dense matrix for a text model. No label is used."""

from dataclasses import dataclass

import numpy as np

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.weights import Weights, part_of, under
from modelbuilder.trainers.arrays import TrainingArrays

MAX_LEVELS = 500
_SAMPLE_ROWS = 20_000
_MAX_SPREADS = np.float32(30)


@dataclass(frozen=True)
class SideColumns:
    """The matrix has each number, scaled and with its tails drawn in, a flag for its blanks, and one-hot levels."""

    centre: np.ndarray
    spread: np.ndarray
    levels: np.ndarray  # A (category column, code) for each.

    @classmethod
    def fit(cls, arrays: TrainingArrays) -> "SideColumns":
        summary = arrays.summary
        sample = arrays.numbers[:: 1 + summary.rows // _SAMPLE_ROWS, : summary.own_numbers]
        centre, spread = np.array([*map(_centre_and_spread, sample.T)], np.float32).reshape(-1, 2).T
        counts = enumerate(np.bincount(codes).tolist() for codes in arrays.categories.T)
        counted = [(count, column, code) for column, each in counts for code, count in enumerate(each) if count > 1]
        return cls(centre, spread, np.array(sorted(counted, reverse=True)[:MAX_LEVELS], np.int64).reshape(-1, 3)[:, 1:])

    @classmethod
    def from_weights(cls, weights: Weights) -> "SideColumns":
        return cls(**part_of(weights, "side"))

    def to_weights(self) -> Weights:
        return under("side", {name: np.ascontiguousarray(array) for name, array in vars(self).items()})

    @property
    def width(self) -> int:
        return 2 * len(self.centre) + len(self.levels)

    def matrix(self, arrays: TrainingArrays, rows: np.ndarray) -> np.ndarray:
        numbers = arrays.numbers[rows, : len(self.centre)]
        with np.errstate(over="ignore"):
            scaled = np.clip((numbers - self.centre) / self.spread, -_MAX_SPREADS, _MAX_SPREADS)
        hot = arrays.categories[rows][:, self.levels[:, 0]] == self.levels[:, 1]
        return np.hstack([np.nan_to_num(np.arcsinh(scaled)), np.isnan(numbers), hot], dtype=np.float32)

    def emit(self, graph: FeatureGraph) -> list[str]:
        """Return the matrix as a tensor, in a list that is empty if the matrix has no columns."""
        op, parts = graph.op, []
        if len(self.centre):
            numbers = op("Slice", graph.numbers, [0], [len(self.centre)], [1])
            blank = op("IsNaN", numbers)
            scaled = op("Div", op("Sub", op("Where", blank, self.centre, numbers), self.centre), self.spread)
            parts += [op("Asinh", op("Clip", scaled, -_MAX_SPREADS, _MAX_SPREADS)), graph.cast(blank, np.float32)]
        parts += emit_one_hot(graph, self.levels)
        return [op("Concat", *parts, axis=1)] if parts else []


def emit_one_hot(graph: FeatureGraph, levels: np.ndarray) -> list[str]:
    """Return a tensor with a flag for each (category column, code) of `levels`, or none if there are no levels."""
    if not len(levels):
        return []
    codes = graph.op("Gather", graph.categories, levels[:, 0], axis=1)
    return [graph.cast(graph.op("Equal", codes, levels[:, 1]), np.float32)]


def _centre_and_spread(column: np.ndarray) -> tuple[float, float]:
    values = column[~np.isnan(column)].astype(np.float64)
    if not len(values):
        return 0.0, 1.0
    low, middle, high = np.quantile(values, [0.16, 0.5, 0.84])
    spread = (high - low) / 2 or values.std()
    return middle, spread if spread > 1e-30 else 1.0

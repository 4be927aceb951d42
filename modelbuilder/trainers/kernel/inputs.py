"""A row as a point: its numbers scaled as for the network, flags for their blanks, and its categories one-hot."""

from dataclasses import dataclass

import numpy as np

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.weights import Weights, part_of, under
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.network.table.inputs import TableInputs
from modelbuilder.trainers.side_columns import SideColumns, emit_one_hot


@dataclass(frozen=True)
class PointInputs:
    scaling: TableInputs
    levels: np.ndarray  # A (category column, code) for each one-hot coordinate.

    @classmethod
    def fit(cls, arrays: TrainingArrays) -> "PointInputs":
        return cls(TableInputs.fit(arrays), SideColumns.fit(arrays).levels)

    @classmethod
    def from_weights(cls, weights: Weights) -> "PointInputs":
        return cls(TableInputs(**part_of(weights, "scaling")), weights["levels"])

    def to_weights(self) -> Weights:
        return under("scaling", vars(self.scaling)) | {"levels": np.ascontiguousarray(self.levels)}

    @property
    def columns(self) -> np.ndarray:
        """For each coordinate, a number that it shares only with the other levels of its category."""
        plain = len(self.scaling.origin) + len(self.scaling.flagged)
        return np.concatenate([np.arange(plain), plain + np.unique(self.levels[:, 0], return_inverse=True)[1]])

    def points(self, arrays: TrainingArrays, rows: np.ndarray) -> np.ndarray:
        hot = arrays.categories[rows][:, self.levels[:, 0]] == self.levels[:, 1]
        return np.hstack([self.scaling.numbers(arrays.numbers[rows]), hot], dtype=np.float32)

    def emit(self, graph: FeatureGraph) -> str:
        numbers = [self.scaling.emit_numbers(graph)] if len(self.scaling.origin) else []
        return graph.op("Concat", *numbers, *emit_one_hot(graph, self.levels), axis=1)

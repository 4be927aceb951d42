"""How a model's raw output becomes a label: trainers fit a standardised label, or its logarithm's scale."""

from dataclasses import astuple, dataclass

import numpy as np

from modelbuilder.features.graph import Graph

TWO_LOGITS = np.array([-0.5, 0.5], np.float32)  # Times the one output that two classes share.


@dataclass(frozen=True)
class LabelTransform:
    centre: float = 0.0
    scale: float = 1.0
    log_ceiling: float = 0.0  # Above 0, the raw output is a logarithm, cut off here.

    @classmethod
    def fit(cls, target: np.ndarray, classes: int, logarithmic: bool = False) -> "LabelTransform":
        """For classes it changes nothing."""
        if classes:
            return cls()
        if logarithmic and target.min() >= 0 and target.max() > 0:
            return cls(0.0, float(target.mean()), float(np.log(2 * target.max() / target.mean())))
        return cls(float(target.mean()), float(target.std()) or 1.0)

    @classmethod
    def from_array(cls, array: np.ndarray) -> "LabelTransform":
        return cls(*array.tolist())

    def to_array(self) -> np.ndarray:
        return np.array(astuple(self))

    def standardised(self, target: np.ndarray) -> np.ndarray:
        return (target - self.centre) / self.scale

    def labels(self, raw: np.ndarray) -> np.ndarray:
        return (np.exp(np.minimum(raw, self.log_ceiling)) if self.log_ceiling else raw) * self.scale + self.centre

    def emit(self, graph: Graph, raw: str) -> str:
        if self.log_ceiling:
            raw = graph.op("Exp", graph.op("Min", raw, self.log_ceiling))
        return graph.op("Add", graph.op("Mul", raw, self.scale), self.centre)

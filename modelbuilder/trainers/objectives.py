"""What each objective means: its loss, the label that is fitted, and how a model's raw outputs become scores.

What only one library knows of an objective is in that trainer, in a table by the objective's name. So an objective that
is missing from such a table raises an error, and is never fitted as another.
"""

from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass
from typing import ClassVar

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.weights import Weights, text_array
from modelbuilder.trainers.contract import ABSOLUTE_ERROR, EACH_LABEL, SOFTMAX, SQUARED_ERROR, DataSummary


@dataclass(frozen=True)
class LabelTransform:
    """The scale on which a label is fitted. The default changes nothing. Weights store it under the name "link"."""

    centre: float = 0.0
    scale: float = 1.0
    log_ceiling: float = 0.0  # Above 0, the raw output is a logarithm, cut off here.

    def to_array(self) -> np.ndarray:
        return np.array(astuple(self))

    def standardised(self, target: np.ndarray) -> np.ndarray:
        return target if self == LabelTransform() else (target - self.centre) / self.scale

    def labels(self, raw: np.ndarray) -> np.ndarray:
        return (np.exp(np.minimum(raw, self.log_ceiling)) if self.log_ceiling else raw) * self.scale + self.centre


def emit_labels(graph: Graph, raw: str, stored_transform: np.ndarray, dtype: type[np.floating] = np.float32) -> str:
    """Add `LabelTransform.labels` to the graph, for raw outputs of this type."""
    transform = LabelTransform(*stored_transform.tolist())
    if transform.log_ceiling:
        raw = graph.op("Exp", graph.op("Min", raw, dtype(transform.log_ceiling)))
    if transform == LabelTransform():
        return raw
    return graph.op("Add", graph.op("Mul", raw, dtype(transform.scale)), dtype(transform.centre))


@dataclass(frozen=True)
class Objective(ABC):
    """What a model's scores are to minimise. The defaults are those for a label that is one number."""

    name: ClassVar[str]
    classes: int = 0

    @abstractmethod
    def row_losses(self, scores: np.ndarray, target: np.ndarray) -> np.ndarray: ...

    def mean_loss(self, scores: np.ndarray, target: np.ndarray, weights: np.ndarray) -> float:
        losses = self.row_losses(scores, target).astype(np.float64)
        return float(np.dot(losses, weights) / max(weights.sum(dtype=np.float64), 1e-12))

    def label_transform(self, target: np.ndarray, logarithmic: bool = False) -> LabelTransform:
        if logarithmic and target.min() >= 0 and target.max() > 0:
            return LabelTransform(0.0, float(target.mean()), float(np.log(2 * target.max() / target.mean())))
        return LabelTransform(float(target.mean()), float(target.std()) or 1.0)

    def first_scores(self, target: np.ndarray) -> np.ndarray:
        """Return the raw outputs that training should start from."""
        return np.zeros(1, np.float32)

    @property
    def widening(self) -> np.ndarray | None:
        """The factors that turn one raw output into several scores, if the scores need no more than one."""
        return None

    @property
    def raw_outputs(self) -> int:
        """The fewest outputs that a model needs. A model with just so many gets its scores from `widen`."""
        return (self.classes or 1) if self.widening is None else 1

    def widen(self, raw: np.ndarray) -> np.ndarray:
        return raw if self.widening is None else raw * self.widening

    def emit_widen(self, graph: Graph, raw: str) -> str:
        return raw if self.widening is None else graph.op("Mul", raw, self.widening)

    def to_weights(self) -> Weights:
        return {"objective": text_array(self.name)}


class SquaredError(Objective):
    name = SQUARED_ERROR

    def row_losses(self, scores: np.ndarray, target: np.ndarray) -> np.ndarray:
        return np.square(scores[:, 0] - target)


class AbsoluteError(Objective):
    name = ABSOLUTE_ERROR

    def row_losses(self, scores: np.ndarray, target: np.ndarray) -> np.ndarray:
        return np.abs(scores[:, 0] - target)


class Softmax(Objective):
    """The log loss of one class among several. Two classes need only one output, which becomes two opposite logits."""

    name = SOFTMAX

    def row_losses(self, scores: np.ndarray, target: np.ndarray) -> np.ndarray:
        return -log_softmax(scores)[np.arange(len(target)), target]

    def label_transform(self, target: np.ndarray, logarithmic: bool = False) -> LabelTransform:
        return LabelTransform()

    @property
    def widening(self) -> np.ndarray | None:
        return np.array([-0.5, 0.5], np.float32) if self.classes == 2 else None


class EachLabel(Objective):
    """The log losses of a yes or no for each label, added up. The target is a matrix [rows, labels] of 0 and 1."""

    name = EACH_LABEL

    def row_losses(self, scores: np.ndarray, target: np.ndarray) -> np.ndarray:
        wrong_way = np.where(target, -scores, scores)
        # This is np.logaddexp(0, wrong_way), which takes several times as long.
        return (np.maximum(wrong_way, 0) + np.log1p(np.exp(-np.abs(scores)))).sum(axis=1)

    def label_transform(self, target: np.ndarray, logarithmic: bool = False) -> LabelTransform:
        return LabelTransform()

    def first_scores(self, target: np.ndarray) -> np.ndarray:
        """Most labels are rare, so a model that began at even odds would spend its first steps on learning that."""
        counts = np.count_nonzero(target, axis=0)
        return np.log((counts + 0.5) / (len(target) - counts + 0.5)).astype(np.float32)


OBJECTIVES: dict[str, type[Objective]] = {each.name: each for each in (SquaredError, AbsoluteError, Softmax, EachLabel)}


def objective_of(summary: DataSummary) -> Objective:
    return OBJECTIVES[summary.objective](summary.classes)


def stored_objective(weights: Weights, classes: int) -> Objective:
    """Return a model's objective. Weights of format 1 name none, and are for a softmax or for one number."""
    if "objective" in weights:
        return OBJECTIVES[weights["objective"].tobytes().decode()](classes)
    return Softmax(classes) if classes else SquaredError()


def suits_log_scale(summary: DataSummary) -> bool:
    """Return whether a Tweedie loss is worth trying. It fits the logarithm of a skewed label's mean, not its median."""
    return summary.skewed_label and summary.objective == SQUARED_ERROR


def log_softmax(logits: np.ndarray) -> np.ndarray:
    if logits.shape[1] == 2:  # Reductions along so short an axis are slow.
        return logits - np.logaddexp(logits[:, :1], logits[:, 1:])
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))

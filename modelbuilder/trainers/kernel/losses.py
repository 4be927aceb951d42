"""What the Gaussian process makes of each kind of label.

The likeness is always learnt as for a number with normal noise. The model is then fitted under the label's own loss.
"""

from abc import ABC, abstractmethod

import numpy as np

from modelbuilder.trainers.contract import ABSOLUTE_ERROR, SOFTMAX, SQUARED_ERROR
from modelbuilder.trainers.objectives import LabelTransform, Objective, log_softmax

MOST_CLASSES_TO_LEARN_FROM = 16
_LOG_SHIFT = 0.05  # Of the mean label, so that 0 has a logarithm.
_ROUNDED_CORNER = 0.1  # Of the absolute error, in standard deviations of the label.


class LabelModel(ABC):
    """It holds the labels of a fold's training rows, and then of its held-out ones. Only the former set its scale."""

    iterations = 8
    penalty = 1.0  # On the model's size, for each unit of noise.

    def __init__(self, objective: Objective, target: np.ndarray, training: int) -> None:
        self.transform = objective.label_transform(target[:training])
        self.target: np.ndarray = self.transform.standardised(target)[:, None].astype(np.float32)
        self.offsets = np.zeros(1, np.float32)  # Added to the model's outputs.
        self.rough_outputs = self.target  # What the model's outputs should be near, to start from.
        self.standardised = self.target[:training]  # What the likeness is learnt from.

    @abstractmethod
    def losses_and_slopes(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the loss of each of the first rows, and its slopes along their outputs."""


class Mean(LabelModel):
    iterations = 0  # The start is exact.

    def losses_and_slopes(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors = outputs - self.target[: len(outputs)]
        return np.square(errors) / 2, errors


class Median(LabelModel):
    iterations = 20

    def losses_and_slopes(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors = outputs - self.target[: len(outputs)]
        sizes = np.sqrt(1 + np.square(errors / _ROUNDED_CORNER))
        return 3 * _ROUNDED_CORNER**2 * sizes, 3 * errors / sizes


class LogarithmOfMean(LabelModel):
    """For a label whose spread grows with its size. The loss is Tweedie's, of power 1.5."""

    def __init__(self, objective: Objective, target: np.ndarray, training: int) -> None:
        own = target[:training]
        self.transform = LabelTransform(0.0, float(own.mean()), float(np.log(1.1 * own.max() / own.mean())))
        self.target = self.transform.standardised(target)[:, None].astype(np.float32)
        logarithms = np.log(self.target.clip(0) + _LOG_SHIFT)
        self.offsets = logarithms[:training].mean(axis=0)
        self.rough_outputs = logarithms - self.offsets
        self.standardised = self.rough_outputs[:training] / (logarithms[:training].std() or 1)

    def losses_and_slopes(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        root = np.exp((outputs + self.offsets).clip(-20, 20) / 2)
        ratio = self.target[: len(outputs)] / root
        return 2 * (root + ratio), root - ratio


class Classes(LabelModel):
    iterations = 15

    def __init__(self, objective: Objective, target: np.ndarray, training: int) -> None:
        self.transform, self._objective, self.target = LabelTransform(), objective, target
        counts = np.bincount(target[:training], minlength=objective.classes) + 0.5
        logits = np.log(counts) - np.log(counts).mean()
        self.offsets = (np.diff(logits) if objective.classes == 2 else logits).astype(np.float32)
        self.rough_outputs = np.zeros((len(target), objective.raw_outputs), np.float32)
        commonest = np.argsort(-counts, kind="stable")[: min(objective.raw_outputs, MOST_CLASSES_TO_LEARN_FROM)]
        members = (target[:training, None] == commonest).astype(np.float32)
        variance = float(members.var(axis=0).mean()) or 1.0
        self.standardised = (members - members.mean(axis=0)) / variance**0.5
        self.penalty = variance  # It is about the curvature of the log loss.

    def losses_and_slopes(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logarithms = log_softmax(self._objective.widen(outputs + self.offsets))
        slopes, own = np.exp(logarithms), (np.arange(len(outputs)), self.target[: len(outputs)])
        slopes[own] -= 1
        return -logarithms[own], slopes[:, -outputs.shape[1] :]


def label_model(objective: Objective, target: np.ndarray, training: int, logarithmic: bool) -> LabelModel:
    kinds: dict[str, type[LabelModel]] = {SQUARED_ERROR: Mean, ABSOLUTE_ERROR: Median, SOFTMAX: Classes}
    logarithmic = bool(objective.label_transform(target[:training], logarithmic).log_ceiling)
    return (LogarithmOfMean if logarithmic else kinds[objective.name])(objective, target, training)

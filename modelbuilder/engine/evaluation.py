"""`evaluate` makes every score that is shown, so the same rows get the same score wherever they are judged.

A score's standard error is the spread of the rows' influences on it. The spread of two models' differences tests them
against each other, with no resampling.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modelbuilder.engine.decision import LIKELIEST, Decision
from modelbuilder.engine.formulas import FORMULAS, Estimate
from modelbuilder.scenarios.registry import METRICS

Z_95 = 1.96


@dataclass(frozen=True)
class Truth:
    """The right answers for some rows. A class that the model cannot name has a code after the last of its own."""

    labels: np.ndarray
    guess: np.ndarray  # The baseline's one prediction: a number, or each class's share.
    weights: np.ndarray | None = None
    units: np.ndarray | None = None  # Rows with the same number, such as copies, are one piece of evidence.

    @cached_property
    def shares(self) -> np.ndarray:
        """How much each row counts, which is 1 on average."""
        if self.weights is None or not self.weights.any():
            return np.ones(len(self.labels))
        return self.weights / self.weights.mean(dtype=np.float64)

    @property
    def guessed(self) -> np.ndarray:
        """The baseline's prediction for each row."""
        rows = len(self.labels)
        return np.broadcast_to(self.guess, (rows, len(self.guess)) if len(self.guess) > 1 else rows)


@dataclass(frozen=True)
class Score:
    value: float
    interval: tuple[float, float]  # Where the score would fall on 95% of other samples of this size.
    baseline: float  # What guessing scores on the same rows.


def evaluate(metric: str, predicted: np.ndarray, truth: Truth, decision: Decision) -> Score:
    """Score `predicted`, which holds values [rows] or probabilities [rows, classes], as the user would get them."""
    value, influence = _estimate(metric, predicted, truth, decision)
    baseline = _estimate(metric, truth.guessed, truth, LIKELIEST)[0]
    return Score(value, _interval(metric, value, _by_unit(influence, truth)), baseline)


def difference_interval(
    metric: str, first: np.ndarray, second: np.ndarray, truth: Truth, decision: Decision, z: float = Z_95
) -> tuple[float, float]:
    """Return the first predictions' score minus the second's, give or take `z` standard errors."""
    (a, influence_a), (b, influence_b) = (_estimate(metric, each, truth, decision) for each in (first, second))
    margin = z * float(np.linalg.norm(_by_unit(influence_a - influence_b, truth)))
    return a - b - margin, a - b + margin


def confusion(predicted: np.ndarray, truth: Truth, decision: Decision) -> np.ndarray:
    """Return the weight of the rows of each actual class [rows] and decided class [columns]."""
    size = predicted.shape[1]
    cells = truth.labels.astype(np.int64) * size + decision.decide(predicted)
    return np.bincount(cells, truth.shares, size * size).reshape(size, size)


def _estimate(metric: str, predicted: np.ndarray, truth: Truth, decision: Decision) -> Estimate:
    judged = decision.decide(predicted) if METRICS[metric].follows_decision else predicted
    value, influence = FORMULAS[metric](truth.labels, judged, truth.shares)
    return float(value), influence * truth.shares / len(influence)


def _by_unit(influence: np.ndarray, truth: Truth) -> np.ndarray:
    return influence if truth.units is None else np.bincount(np.unique(truth.units, return_inverse=True)[1], influence)


def _interval(metric: str, value: float, influence: np.ndarray) -> tuple[float, float]:
    margin = Z_95 * float(np.linalg.norm(influence))
    if metric in ("accuracy", "macro-f1", "auc"):
        # Wilson's interval stays honest about a perfect score on few rows.
        pull = Z_95**2 / len(influence)
        centre, margin = (value + pull / 2) / (1 + pull), float(np.hypot(margin, pull / 2)) / (1 + pull)
        return max(0.0, min(value, centre - margin)), min(1.0, max(value, centre + margin))
    return (value - margin, min(1.0, value + margin)) if metric == "r2" else (max(0.0, value - margin), value + margin)

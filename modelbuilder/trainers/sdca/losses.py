"""Each loss, its share of the duality gap, and the step that raises the dual objective.

A row's dual variable tends to minus the loss's slope at its score. `reach` is how far that score moves when the dual
variable moves by one. Labels of two classes are -1 and 1.
"""

from math import exp, log, log1p, sqrt

import numpy as np

from modelbuilder.trainers.sdca.compiler import helper

SQUARED_ERROR, HUBER, LOG_LOSS, HINGE, SQUARED_HINGE = range(5)
NAMES = ("squared_error", "huber", "log_loss", "hinge", "squared_hinge")  # In the order of those codes.
_TINY = 1e-30
_LEAST_LOGIT = -40.0  # Smaller probabilities would become denormal numbers, which are slow.


def first_intercept(loss: str, labels: np.ndarray, row_weights: np.ndarray, outputs: int) -> np.ndarray:
    """Return about the best intercept for a model with no weights."""
    if loss in ("squared_error", "huber"):
        return np.array([np.average(labels, weights=row_weights) if loss == "squared_error" else np.median(labels)])
    if labels.ndim == 2:
        shares = (np.einsum("i,ik->k", row_weights, labels) + 0.5) / (row_weights.sum() + 1)
        return np.log(shares / (1 - shares)) if loss == "log_loss" else 2 * shares - 1
    classes = labels > 0 if outputs == 1 else labels
    counts = np.bincount(classes.astype(np.intp), row_weights, max(outputs, 2)) + 0.5
    if loss != "log_loss":
        return (2 * counts / counts.sum() - 1)[-outputs:]
    logits = np.log(counts)
    return np.diff(logits) if outputs == 1 else logits - logits.mean()


@helper
def step(loss: int, epsilon: float, label: float, score: float, dual: float, reach: float) -> float:
    """Return the dual variable's next value."""
    if loss in (SQUARED_ERROR, HUBER):
        best = dual + (label - score - dual) / (1 + reach)
        return min(max(best, -epsilon), epsilon) if loss == HUBER else best
    margin, held = label * score, label * dual
    if loss == SQUARED_HINGE:
        return label * max(held + (1 - margin - held / 2) / (0.5 + reach), 0.0)
    if loss == HINGE:
        return label * min(max(held + (1 - margin) / (reach + _TINY), 0.0), 1.0)
    wanted = 1 / (1 + exp(min(margin, -_LEAST_LOGIT)))
    steepest = min(max(0.5, min(held, wanted)), max(held, wanted))
    return label * (held + (wanted - held) / (1 + reach * steepest * (1 - steepest)))


@helper
def measure(loss: int, epsilon: float, label: float, score: float, dual: float) -> tuple[float, float]:
    """Return the row's loss and its share of the gap."""
    if loss in (SQUARED_ERROR, HUBER):
        error = label - score
        slope = min(max(error, -epsilon), epsilon) if loss == HUBER else error
        return slope * (error - slope / 2), (slope - dual) * (error - (slope + dual) / 2)
    margin, held = label * score, label * dual
    shortfall = max(1 - margin, 0.0)
    if loss == SQUARED_HINGE:
        return shortfall * shortfall, shortfall * shortfall + held * (held / 4 - 1 + margin)
    if loss == HINGE:
        return shortfall, shortfall + held * (margin - 1)
    value = max(-margin, 0.0) + log1p(exp(-abs(margin)))
    return value, value + held * margin + _x_log_x(held) + _x_log_x(1 - held)


@helper
def softmax(scores: np.ndarray, classes: int, probabilities: np.ndarray) -> float:
    """Fill in the probabilities, and return the logarithm of their normaliser."""
    top = scores[0]
    for k in range(classes):
        top = max(top, scores[k])
    total = 0.0
    for k in range(classes):
        probabilities[k] = exp(max(scores[k] - top, np.float32(_LEAST_LOGIT)))
        total += probabilities[k]
    for k in range(classes):
        probabilities[k] /= total
    return top + log(total)


@helper
def softmax_step(label: int, classes: int, duals: np.ndarray, reach: float, values: np.ndarray) -> float:
    """Turn `values` from the model's probabilities into the next dual variables. Return roughly the row's gap.

    The duals are the label's indicator less a distribution. Each class of that moves towards the model's by a Newton
    step of its own, with the model's side scaled so that the sum stays 1.
    """
    held_sum = wanted_sum = gap = 0.0
    for k in range(classes):
        held, wanted = (k == label) - duals[k], values[k]
        share = 1 / (1 + reach * _curvature(held, wanted))
        held_sum += share * held
        wanted_sum += share * wanted
        gap += (held - wanted) ** 2 / (abs(held) + wanted)
    balance = held_sum / wanted_sum
    for k in range(classes):
        held, wanted = (k == label) - duals[k], values[k]
        values[k] = duals[k] - (balance * wanted - held) / (1 + reach * _curvature(held, wanted))
    return gap


@helper
def softmax_gap(label: int, classes: int, duals: np.ndarray, scores: np.ndarray, normaliser: float) -> float:
    gap = 0.0
    for k in range(classes):
        held = (k == label) - duals[k]
        gap += _x_log_x(held) + held * (normaliser - scores[k])
    return gap


@helper
def _curvature(held: float, wanted: float) -> float:
    """Return just over the logarithmic mean of the two, which is the slope of the exponential's chord."""
    return (held + wanted + 2 * sqrt(abs(held * wanted))) / 4


@helper
def _x_log_x(x: float) -> float:
    return x * log(x) if x > _TINY else 0.0

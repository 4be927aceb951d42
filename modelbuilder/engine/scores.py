"""Metrics, and how far chance could move them.

Each metric also gives every row's influence on it. The spread of those is the score's standard error, and the spread
of two models' differences tests them against each other, with no resampling.
"""

from collections.abc import Callable

import numpy as np

Z_95 = 1.96
_SMALLEST_PROBABILITY = 1e-15
_Estimate = tuple[float, np.ndarray]


def score(metric: str, target: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> float:
    """`predicted` holds values [rows], or probabilities [rows, classes]."""
    return _estimate(metric, target, predicted, weights)[0]


def interval(
    metric: str, target: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None
) -> tuple[float, float]:
    """Where the score would fall on 95% of other samples of this size."""
    value, influence = _estimate(metric, target, predicted, weights)
    margin = Z_95 * _standard_error(influence)
    if metric in ("accuracy", "macro-f1", "auc"):
        # Wilson's interval, which stays honest about a perfect score on few rows.
        pull = Z_95**2 / len(target)
        centre, margin = (value + pull / 2) / (1 + pull), float(np.hypot(margin, pull / 2)) / (1 + pull)
        return max(0.0, min(value, centre - margin)), min(1.0, max(value, centre + margin))
    return (value - margin, min(1.0, value + margin)) if metric == "r2" else (max(0.0, value - margin), value + margin)


def difference_interval(
    metric: str,
    target: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    weights: np.ndarray | None = None,
    z: float = Z_95,
) -> tuple[float, float]:
    """Of a's score minus b's, on the same rows."""
    (first, first_influence), (second, second_influence) = (_estimate(metric, target, each, weights) for each in (a, b))
    margin = z * _standard_error(first_influence - second_influence)
    return first - second - margin, first - second + margin


def guesses(guess: np.ndarray, rows: int) -> np.ndarray:
    """The baseline's prediction, for so many rows."""
    return np.broadcast_to(guess, (rows, len(guess)) if len(guess) > 1 else rows)


def _estimate(metric: str, target: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> _Estimate:
    shares = np.ones(len(target)) if weights is None or not weights.any() else weights / weights.mean(dtype=np.float64)
    value, influence = _METRICS[metric](target, predicted, shares)
    return float(value), influence * shares


def _standard_error(influence: np.ndarray) -> float:
    return float(np.sqrt(np.square(influence).sum())) / len(influence)


def _mean(values: np.ndarray, weights: np.ndarray) -> _Estimate:
    mean = np.dot(values, weights) / len(values)
    return mean, values - mean


def _rmse(target: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> _Estimate:
    squared, influence = _mean(np.square(predicted - target), weights)
    return np.sqrt(squared), influence / (2 * np.sqrt(squared) or 1.0)


def _r2(target: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> _Estimate:
    error, error_influence = _mean(np.square(predicted - target), weights)
    variance, variance_influence = _mean(np.square(_mean(target, weights)[1]), weights)
    if not variance:
        return 0.0, np.zeros(len(target))
    return 1 - error / variance, (error / variance * variance_influence - error_influence) / variance


def _log_loss(target: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> _Estimate:
    given = predicted[np.arange(len(target)), target].astype(np.float64)
    return _mean(-np.log(np.maximum(given, _SMALLEST_PROBABILITY)), weights)


def _macro_f1(target: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> _Estimate:
    chosen, classes = predicted.argmax(axis=1), predicted.shape[1]
    right = chosen == target
    sizes = np.bincount(target, weights, classes) + np.bincount(chosen, weights, classes)
    present = np.count_nonzero(sizes)
    sizes[sizes == 0] = 1
    f1 = 2 * np.bincount(target, weights * right, classes) / sizes
    influence = (2 * right - f1[target]) / sizes[target] - f1[chosen] / sizes[chosen]
    return f1.sum() / present, influence * len(target) / present


def _auc(target: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> _Estimate:
    """Each class against the rest, averaged. The influences are DeLong's placements."""
    areas, influence = [], np.zeros(len(target))
    for each in [1] if predicted.shape[1] == 2 else np.unique(target):
        member = target == each
        ranks = np.unique(predicted[:, each], return_inverse=True)[1]
        inside, outside = np.bincount(ranks, weights * member), np.bincount(ranks, weights * ~member)
        if inside.sum() and outside.sum():
            outside_below = (np.cumsum(outside) - outside / 2) / outside.sum()
            inside_above = 1 - (np.cumsum(inside) - inside / 2) / inside.sum()
            area = np.dot(inside, outside_below) / inside.sum()
            as_member, as_other = (outside_below - area) / inside.sum(), (inside_above - area) / outside.sum()
            influence += np.where(member, as_member[ranks], as_other[ranks]) * len(target)
            areas.append(area)
    return (np.mean(areas), influence / len(areas)) if areas else (0.5, influence)


_METRICS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], _Estimate]] = {
    "rmse": _rmse,
    "mae": lambda target, predicted, weights: _mean(np.abs(predicted - target), weights),
    "r2": _r2,
    "accuracy": lambda target, predicted, weights: _mean((predicted.argmax(axis=1) == target) * 1.0, weights),
    "log-loss": _log_loss,
    "macro-f1": _macro_f1,
    "auc": _auc,
}

"""Each metric's formula. Given labels, predictions and weights, it returns the score and each row's influence on it."""

from collections.abc import Callable

import numpy as np

_SMALLEST_PROBABILITY = 1e-15
Estimate = tuple[float, np.ndarray]


def _mean(values: np.ndarray, weights: np.ndarray) -> Estimate:
    mean = np.dot(values, weights) / len(values)
    return mean, values - mean


def _rmse(target: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
    squared, influence = _mean(np.square(predicted - target), weights)
    return np.sqrt(squared), influence / (2 * np.sqrt(squared) or 1.0)


def _r2(target: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
    error, error_influence = _mean(np.square(predicted - target), weights)
    variance, variance_influence = _mean(np.square(_mean(target, weights)[1]), weights)
    if not variance:
        return 0.0, np.zeros(len(target))
    return 1 - error / variance, (error / variance * variance_influence - error_influence) / variance


def _log_loss(target: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
    known = target < predicted.shape[1]
    given = known * predicted[np.arange(len(target)), target * known].astype(np.float64)
    return _mean(-np.log(np.maximum(given, _SMALLEST_PROBABILITY)), weights)


def _macro_f1(target: np.ndarray, chosen: np.ndarray, weights: np.ndarray) -> Estimate:
    classes = 1 + max(target.max(), chosen.max())
    right = chosen == target
    sizes = np.bincount(target, weights, classes) + np.bincount(chosen, weights, classes)
    present = np.count_nonzero(sizes)
    sizes[sizes == 0] = 1
    f1 = 2 * np.bincount(target, weights * right, classes) / sizes
    influence = (2 * right - f1[target]) / sizes[target] - f1[chosen] / sizes[chosen]
    return f1.sum() / present, influence * len(target) / present


def _auc(target: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
    """A row of a class that the model cannot name loses all its comparisons."""
    known = target < predicted.shape[1]
    if known.all():
        return _area(target, predicted, weights)
    share, influence = _mean(known * 1.0, weights)
    if not share:
        return 0.0, influence
    area, area_influence = _area(target[known], predicted[known], weights[known])
    influence *= area
    influence[known] += share * area_influence / known.mean()
    return share * area, influence


def _area(target: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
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


FORMULAS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], Estimate]] = {
    "rmse": _rmse,
    "mae": lambda target, predicted, weights: _mean(np.abs(predicted - target), weights),
    "r2": _r2,
    "accuracy": lambda target, chosen, weights: _mean((chosen == target) * 1.0, weights),
    "log-loss": _log_loss,
    "macro-f1": _macro_f1,
    "auc": _auc,
}

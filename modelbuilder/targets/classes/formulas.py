"""The formula of each metric for classes. A class that the model cannot name has a code after the last of its own."""

import numpy as np

from modelbuilder.engine.target import Estimate, Formula, weighted_mean

_SMALLEST_PROBABILITY = 1e-15


def _log_loss(labels: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
    known = labels < predicted.shape[1]
    given = known * predicted[np.arange(len(labels)), labels * known].astype(np.float64)
    return weighted_mean(-np.log(np.maximum(given, _SMALLEST_PROBABILITY)), weights)


def _macro_f1(labels: np.ndarray, chosen: np.ndarray, weights: np.ndarray) -> Estimate:
    classes = 1 + max(labels.max(), chosen.max())
    right = chosen == labels
    sizes = np.bincount(labels, weights, classes) + np.bincount(chosen, weights, classes)
    present = np.count_nonzero(sizes)
    sizes[sizes == 0] = 1
    f1 = 2 * np.bincount(labels, weights * right, classes) / sizes
    pulls = (2 * right - f1[labels]) / sizes[labels] - f1[chosen] / sizes[chosen]
    return f1.sum() / present, pulls * len(labels) / present


def _f1(member: np.ndarray, flagged: np.ndarray, weights: np.ndarray) -> Estimate:
    """Unlike the others, this takes masks: of one class's rows, and of the rows that were predicted to be of it."""
    twice_hit, counted = 2.0 * (member & flagged), member * 1.0 + flagged
    size = weights @ counted or 1.0
    value = weights @ twice_hit / size
    return value, (twice_hit - value * counted) * len(member) / size


def _auc(labels: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
    """A row of a class that the model cannot name loses all its comparisons."""
    known = labels < predicted.shape[1]
    if known.all():
        return _area(labels, predicted, weights)
    share, pulls = weighted_mean(known * 1.0, weights)
    if not share:
        return 0.0, pulls
    area, area_pulls = _area(labels[known], predicted[known], weights[known])
    pulls *= area
    pulls[known] += share * area_pulls / known.mean()
    return share * area, pulls


def _area(labels: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
    """Average the areas of each class against the rest. The pulls are DeLong's placements."""
    areas, pulls = [], np.zeros(len(labels))
    for each in [1] if predicted.shape[1] == 2 else np.unique(labels):
        member = labels == each
        ranks = np.unique(predicted[:, each], return_inverse=True)[1]
        inside, outside = np.bincount(ranks, weights * member), np.bincount(ranks, weights * ~member)
        if inside.sum() and outside.sum():
            outside_below = (np.cumsum(outside) - outside / 2) / outside.sum()
            inside_above = 1 - (np.cumsum(inside) - inside / 2) / inside.sum()
            area = np.dot(inside, outside_below) / inside.sum()
            as_member, as_other = (outside_below - area) / inside.sum(), (inside_above - area) / outside.sum()
            pulls += np.where(member, as_member[ranks], as_other[ranks]) * len(labels)
            areas.append(area)
    return (np.mean(areas), pulls / len(areas)) if areas else (0.5, pulls)


FORMULAS: dict[str, Formula] = {
    "accuracy": lambda labels, chosen, weights: weighted_mean((chosen == labels) * 1.0, weights),
    "log-loss": _log_loss,
    "macro-f1": _macro_f1,
    "f1": _f1,
    "auc": _auc,
}

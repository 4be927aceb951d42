"""The formula of each metric for sets of labels. Labels and answers are matrices [rows, labels] of 0 and 1.

The labels may have one more column, which counts those that the model cannot give. They are all missed.
"""

import numpy as np

from modelbuilder.engine.target import Estimate, Formula, weighted_mean

_SMALLEST_PROBABILITY = 1e-15


def micro_f1(labels: np.ndarray, given: np.ndarray, weights: np.ndarray) -> Estimate:
    twice_hit, counted = 2.0 * _hits(labels, given), _count(labels) + _count(given)
    size = weights @ counted or 1.0
    value = weights @ twice_hit / size
    return value, (twice_hit - value * counted) * len(labels) / size


def precision(labels: np.ndarray, given: np.ndarray, weights: np.ndarray) -> Estimate:
    """With the first two arguments swapped, this is the recall."""
    hit, counted = _hits(labels, given), _count(given)
    size = weights @ counted or 1.0
    value = weights @ hit / size
    return value, (hit - value * counted) * len(labels) / size


def _macro_f1(labels: np.ndarray, given: np.ndarray, weights: np.ndarray) -> Estimate:
    """A label that none of these rows has or is given does not count. Those that the model lacks count as one."""
    given = _as_wide_as(labels, given)
    rows, columns = np.logical_or(labels, given).nonzero()
    twice_hit = 2.0 * np.logical_and(labels[rows, columns], given[rows, columns])
    counted = np.maximum(twice_hit, 1)
    sizes = np.bincount(columns, weights[rows] * counted)
    present = np.count_nonzero(sizes) or 1
    sizes[sizes == 0] = 1
    f1 = np.bincount(columns, weights[rows] * twice_hit) / sizes
    pulls = np.bincount(rows, (twice_hit - f1[columns] * counted) / sizes[columns], len(labels))
    return f1.sum() / present, pulls * len(labels) / present


def _exact_match(labels: np.ndarray, given: np.ndarray, weights: np.ndarray) -> Estimate:
    return weighted_mean((labels == _as_wide_as(labels, given)).all(axis=1) * 1.0, weights)


def _log_loss(labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> Estimate:
    """The loss of a row is the sum over its labels."""
    own, lacking = np.hsplit(labels, [probabilities.shape[1]])
    of_the_truth = np.maximum(np.where(own, probabilities, 1 - probabilities), _SMALLEST_PROBABILITY)
    losses = -np.log(of_the_truth).sum(axis=1, dtype=np.float64)
    return weighted_mean(losses - np.log(_SMALLEST_PROBABILITY) * _count(lacking), weights)


def _as_wide_as(labels: np.ndarray, given: np.ndarray) -> np.ndarray:
    return np.pad(given, [(0, 0), (0, labels.shape[1] - given.shape[1])])


def _hits(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    width = min(first.shape[1], second.shape[1])
    return _count(np.logical_and(first[:, :width], second[:, :width]))


def _count(marks: np.ndarray) -> np.ndarray:
    return marks.sum(axis=1, dtype=np.int32)


FORMULAS: dict[str, Formula] = {
    "micro-f1": micro_f1,
    "macro-f1": _macro_f1,
    "exact-match": _exact_match,
    "log-loss": _log_loss,
}

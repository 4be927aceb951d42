"""Chooses each label's threshold from the held-out rows' calibrated probabilities.

To give a label raises F1 just when its probability is above half of the best F1 (Lipton, Elkan and Naryanaswamy, 2014).
That F1 is worked out from the probabilities alone. A row's own labels then play no part in its answer, since its
calibration was fitted without it, and so the same rows can judge the thresholds.
"""

import numpy as np

LEAST_THRESHOLD = 0.005
_PRIOR_ANSWERS = 10.0  # A label's own F1 is drawn towards that of all labels, as if by so many more answers.
_MOST_ROUNDS = 30


def f1_thresholds(probabilities: np.ndarray, weights: np.ndarray, balance: float) -> np.ndarray:
    """Return the thresholds that are expected to give the best mix of micro F1 and, by `balance`, macro F1."""
    count = probabilities.shape[1]
    rows, labels = (probabilities >= LEAST_THRESHOLD).nonzero()
    chances, expected = probabilities[rows, labels], weights @ probabilities
    thresholds = np.full(count, LEAST_THRESHOLD)
    for _ in range(_MOST_ROUNDS):
        given = weights[rows] * (chances >= thresholds[labels])
        hits, answers = np.bincount(labels, given * chances, count), np.bincount(labels, given, count) + expected
        micro = 2 * hits.sum() / max(answers.sum(), 1e-30)
        own = (2 * hits + _PRIOR_ANSWERS * micro) / (answers + _PRIOR_ANSWERS)
        # One answer moves a rare label's own F1 far more than it moves micro F1, so there the former has more say.
        say = balance * answers.mean()
        best = micro + (own - micro) * say / np.maximum(say + (1 - balance) * answers, 1e-30)
        before, thresholds = thresholds, np.maximum(best / 2, LEAST_THRESHOLD).round(3)
        if np.array_equal(before, thresholds):
            break
    return thresholds

"""Chooses the rows whose labels would teach most: uncertain, typical of many others, and unlike each other."""

import numpy as np
from scipy import sparse

from modelbuilder.labelling.quick_model import NOISE, QuickModel
from modelbuilder.labelling.vectors import likeness

CANDIDATES = 1_500
_MOST_CHOSEN_WITH_CARE = 500


def worth_labelling(
    pool: sparse.csr_matrix, model: QuickModel | None, scores: np.ndarray | None, count: int
) -> np.ndarray:
    """Return positions in the pool, which is in random order, the most useful first.

    `scores` are the model's, for two classes or more. Without them every row counts as equally uncertain.
    """
    order, weights = np.arange(pool.shape[0]), np.ones(min(pool.shape[0], CANDIDATES), np.float32)
    if scores is not None:
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T
        order = np.argsort(best - second, kind="stable")
        weights -= np.arange(len(weights)) / len(weights)
    candidates = pool[order[:CANDIDATES]]
    unknown = likeness(candidates, candidates) - (model.explained(candidates) if model else 0)
    chosen = _most_telling(unknown, weights, min(count, len(weights), _MOST_CHOSEN_WITH_CARE))
    return np.concatenate([order[chosen], np.delete(order, chosen)])[:count]


def _most_telling(unknown: np.ndarray, weights: np.ndarray, count: int) -> list[int]:
    """Take in turn the row whose label would most reduce the weighted variance of all, given those taken before."""
    chosen: list[int] = []
    for _ in range(count):
        gains = np.square(unknown) @ weights / (unknown.diagonal() + NOISE)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        unknown -= np.outer(unknown[best], unknown[best] / (unknown[best, best] + NOISE))
    return chosen

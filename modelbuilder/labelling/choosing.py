"""Chooses the rows whose labels would teach most: uncertain, typical of many others, and unlike each other."""

import numpy as np
from scipy import sparse

from modelbuilder.labelling.quick_model import NOISE, QuickModel
from modelbuilder.labelling.vectors import likeness

_FEWEST_CANDIDATES, _MOST_CANDIDATES = 300, 3_000
_CANDIDATES_A_ROW = 3  # With fewer, there would be little to choose between.
_UNCERTAIN_SHARE = 0.6  # Of the pool, for a model that is always wrong.


def worth_labelling(
    pool: sparse.csr_matrix, model: QuickModel | None, scores: np.ndarray | None, count: int
) -> np.ndarray:
    """Return positions in the pool, which is in random order, the most useful first.

    `scores` are the model's, for two classes or more. Without them every row counts as equally uncertain.
    """
    order, uncertain = np.arange(pool.shape[0]), pool.shape[0]
    if model and scores is not None:
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T
        order = np.argsort(best - second, kind="stable")
        # A poor model knows little of where it is unsure, so its choice must cover more of the pool.
        share = _UNCERTAIN_SHARE * model.error_rate()
        uncertain = max(int(share * len(order)), _FEWEST_CANDIDATES, _CANDIDATES_A_ROW * count)
    candidates = np.sort(order[:uncertain])[:_MOST_CANDIDATES]
    vectors = pool[candidates]
    unknown = likeness(vectors, vectors)
    if model:
        unknown -= model.explained(vectors)
    chosen = candidates[_most_telling(unknown, min(count, len(candidates), _MOST_CANDIDATES // _CANDIDATES_A_ROW))]
    return np.concatenate([chosen, order[~np.isin(order, chosen)]])[:count]


def _most_telling(unknown: np.ndarray, count: int) -> list[int]:
    """Take in turn the row whose label would most reduce the variance of all, given those taken before.

    What is still unknown is `unknown - told.T @ told`. Only its diagonal and its rows' sums of squares are kept.
    """
    squares, variances = np.einsum("ab,ab->a", unknown, unknown), unknown.diagonal().copy()
    told = np.zeros((count, len(unknown)), unknown.dtype)
    chosen: list[int] = []
    for step in range(count):
        gains = squares / (variances + NOISE)
        gains[chosen] = -np.inf
        chosen.append(best := int(gains.argmax()))
        before = told[:step]
        told[step] = news = (unknown[best] - before[:, best] @ before) / np.sqrt(variances[best] + NOISE)
        squares += news * (news * (news @ news) - 2 * (unknown @ news - before @ news @ before))
        variances -= np.square(news)
    return chosen

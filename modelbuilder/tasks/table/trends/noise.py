"""Allows for noise that lingers, as weather and promotions do.

Thirty rows of one busy week are little more than one observation. Taken for thirty, they would prove seasons and
trends that are not there.
"""

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded

_MOMENTS = 750
_MEMORIES = (0.01, 0.07, 0.25, 0.7)  # In knots. Whatever lingers for longer is a motion of the level.
_SIZES = 10.0 ** np.arange(-1.5, 5.1, 0.5)  # The variance that lingers, in units of a row's own.
_GAIN_TO_LINGER = 1.0


def in_moments(progress: np.ndarray) -> np.ndarray:
    """Give rows that are very close in time the same time. They share one draw of the lingering noise."""
    _, moments, counts = np.unique(np.round(progress * _MOMENTS), return_inverse=True, return_counts=True)
    return (np.bincount(moments, progress) / counts)[moments]


def discounted_gram(columns: np.ndarray, weights: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the products among the columns, less what lingering noise explains, and its cost in log likelihood.

    The label is the last column, and `places` are the rows' ascending moments, in knots. The noise is an autoregressive
    process, whose memory and size are those that best fit what the other columns cannot.
    """
    weighted = columns * weights[:, None]
    plain = weighted.T @ columns
    _, starts = np.unique(places, return_index=True)
    sums, totals = np.add.reduceat(weighted, starts), np.add.reduceat(weights, starts)
    ridge = np.diag(1e-8 * np.diag(plain) + 1e-12)
    spare_rows = len(columns) - np.linalg.matrix_rank(plain[:-1, :-1], hermitian=True)

    def likelihood(gram: np.ndarray, cost: float) -> float:
        *complexity, misfit = np.log(np.diag(np.linalg.cholesky(gram + ridge)))
        return -spare_rows * misfit - sum(complexity) - cost

    best, to_beat = (plain, 0.0), likelihood(plain, 0) + _GAIN_TO_LINGER
    for memory in _MEMORIES:
        kept = np.exp(-np.diff(places[starts]) / memory)  # From moment to moment.
        fresh = 1 - kept**2
        # The inverse of the process's covariance has three diagonals, so the work grows only with the moments.
        inverse = np.stack([np.append(0, -kept / fresh), np.append(1, 1 / fresh) + np.append(kept**2 / fresh, 0)])
        before = -np.inf
        for size in _SIZES:
            factor = cholesky_banded(inverse / size + [0 * totals, totals])
            gram = plain - sums.T @ cho_solve_banded((factor, False), sums)
            cost = np.log(factor[1]).sum() + (np.log(fresh).sum() + len(totals) * np.log(size)) / 2
            if (value := likelihood(gram, cost)) < before:
                break
            if (before := value) > to_beat:
                best, to_beat = (gram, cost), value
    return best

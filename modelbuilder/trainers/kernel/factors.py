"""Factors the symmetric matrices of a Gaussian process, in single precision."""

from contextlib import suppress

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

_NUDGES = (1e-3, 1e-2)  # As shares of the diagonal.


def lower_factor(symmetric: np.ndarray) -> np.ndarray:
    """Return the Cholesky factor, reading only the lower triangle.

    Where many rows are the same, rounding can leave the matrix without one. Its diagonal is then raised a little.
    """
    for nudge in _NUDGES:
        with suppress(np.linalg.LinAlgError):
            return linalg.cholesky(symmetric, lower=True, check_finite=False)
        symmetric[np.diag_indices(len(symmetric))] *= 1 + nudge
    return linalg.cholesky(symmetric, lower=True, check_finite=False)


def inverse_root(symmetric: np.ndarray) -> np.ndarray:
    """Return the lower triangular R for which R'R is the matrix's inverse."""
    factor = lower_factor(symmetric.T)
    return lapack.get_lapack_funcs("trtri", (factor,))(factor, lower=True, overwrite_c=True)[0]

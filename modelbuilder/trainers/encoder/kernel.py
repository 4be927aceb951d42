"""Kernel ridge regression. One factorisation gives the model of all the rows, and that of each fold, exactly."""

import numpy as np
from scipy.linalg import blas, lapack

_BLOCK = 1024


def gaussian(points: np.ndarray, support: np.ndarray) -> np.ndarray:
    """exp(-distance² / 2) between each point and each of the support, in place of their products."""
    kernel = points @ support.T
    kernel -= 0.5 * np.einsum("rw,rw->r", points, points)[:, None]
    kernel -= 0.5 * np.einsum("rw,rw->r", support, support)
    return np.exp(kernel, out=kernel)


def predict(points: np.ndarray, support: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    blocks = range(0, len(points), _BLOCK)
    return np.concatenate([gaussian(points[at : at + _BLOCK], support) @ coefficients for at in blocks])


class KernelRidge:
    """With A = (kernel + ridge)⁻¹ the coefficients are c = A y, and without the rows V they are
    c - A[:, V] A[V, V]⁻¹ c[V]. A is kept as its triangular root, which overwrites the kernel.
    """

    def __init__(self, kernel: np.ndarray, ridge: np.ndarray, targets: np.ndarray) -> None:
        """Raises LinAlgError if the kernel is not made of numbers."""
        kernel[np.diag_indices(len(kernel))] += ridge
        factor, failed = lapack.spotrf(kernel.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError
        self._root = lapack.strtri(factor, lower=True, overwrite_c=True)[0]
        self.coefficients = self._back(blas.strmm(1.0, self._root, targets, lower=True))

    def leave_one_out_errors(self) -> np.ndarray:
        return self.coefficients / np.einsum("ab,ab->b", self._root, self._root)[:, None]

    def without(self, rows: np.ndarray) -> np.ndarray:
        """The coefficients that the other rows alone would have given. Quickest if these rows come late."""
        if not len(rows):
            return self.coefficients
        columns = self._root[rows.min() :, rows]
        _, errors, _ = lapack.sposv(blas.ssyrk(1.0, columns, trans=True), self.coefficients[rows], overwrite_a=True)
        pull = np.zeros_like(self.coefficients)
        pull[rows.min() :] = columns @ errors
        coefficients = self.coefficients - self._back(pull)
        coefficients[rows] = 0
        return coefficients

    def _back(self, values: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(blas.strmm(1.0, self._root, values, lower=True, trans_a=True))

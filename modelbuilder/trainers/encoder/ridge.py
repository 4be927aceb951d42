"""Kernel ridge regression on landmarks.

An exact kernel model would carry every training row's embedding, from which texts can be recovered. Ours is a linear
term plus the likeness to landmarks, each the mean of several different texts, so that a model holds no row.
"""

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

TEXTS_IN_A_LANDMARK = 5
_LINEAR_WEIGHT = np.float32(0.5)
_JITTER = 0.003  # Neighbouring landmarks can coincide.
_BLOCK = 512


def gaussian(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return exp(-distance² / 2) for each pair."""
    kernel = points @ others.T
    kernel -= 0.5 * np.einsum("rw,rw->r", points, points)[:, None]
    kernel -= 0.5 * np.einsum("rw,rw->r", others, others)
    return np.exp(kernel, out=kernel)


def leave_one_out_errors(points: np.ndarray, targets: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """Return the errors of the exact kernel model, which is cheap on a sample and ranks settings as ours would."""
    kernel = gaussian(points, points)
    kernel[np.diag_indices(len(kernel))] += ridge
    root = _inverse_root(kernel)
    return root.T @ (root @ targets) / np.einsum("ab,ab->b", root, root)[:, None]


def landmarks_among(points: np.ndarray, count: int) -> np.ndarray:
    """Return, for each of the first points, the mean of it and its nearest neighbours, at their usual length."""
    if len(points) < TEXTS_IN_A_LANDMARK:
        return np.zeros((1, points.shape[1]), np.float32)
    found = []
    for seeds in np.array_split(points[:count], 1 + count // _BLOCK):
        nearest = np.argpartition(gaussian(seeds, points), -TEXTS_IN_A_LANDMARK, axis=1)[:, -TEXTS_IN_A_LANDMARK:]
        means, lengths = points[nearest].mean(axis=1), np.linalg.norm(points[nearest], axis=2).mean(axis=1)
        found.append(means * (lengths / np.maximum(np.linalg.norm(means, axis=1), 1e-3))[:, None])
    return np.concatenate(found)


class LandmarkRidge:
    """Fits models on these points. A model is a matrix with a row for each landmark, then for each coordinate."""

    def __init__(
        self, points: np.ndarray, landmarks: np.ndarray, targets: np.ndarray, weights: np.ndarray, ridge: float
    ) -> None:
        among = gaussian(landmarks, landmarks)
        among[np.diag_indices(len(among))] += _JITTER
        self._whitening = _inverse_root(among)
        self._landmarks, self._targets, self._weights = landmarks, targets, weights
        self._features = np.empty((len(points), len(landmarks) + points.shape[1]), np.float32)
        for at in range(0, len(points), _BLOCK):
            likeness = gaussian(points[at : at + _BLOCK], landmarks)
            whitened = blas.strmm(1.0, self._whitening, likeness.T, lower=True, overwrite_b=True).T
            self._features[at : at + _BLOCK, : len(landmarks)] = whitened
        self._features[:, len(landmarks) :] = _LINEAR_WEIGHT * points
        self._gram, self._pull = self._sums(np.arange(len(points)))
        self._gram[np.diag_indices(len(self._gram))] += ridge

    def model(self, without: np.ndarray) -> np.ndarray:
        """Return the model of all the points but these. Their sums are subtracted, so a fold costs little."""
        gram, pull = self._sums(without)
        np.subtract(self._gram, gram, out=gram)
        factor = linalg.cho_factor(gram, lower=True, overwrite_a=True, check_finite=False)
        solution = linalg.cho_solve(factor, self._pull - pull, check_finite=False)
        of_landmarks, of_points = np.split(solution, [len(self._landmarks)])
        return np.concatenate([self._whitening.T @ of_landmarks, _LINEAR_WEIGHT * of_points])

    def predict(self, points: np.ndarray, model: np.ndarray) -> np.ndarray:
        blocks = np.array_split(points, 1 + len(points) // _BLOCK)
        return np.concatenate([np.hstack([gaussian(block, self._landmarks), block]) @ model for block in blocks])

    def _sums(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the lower triangle of the weighted features' products, and their products with the targets."""
        width = self._features.shape[1]
        gram, pull = np.zeros((width, width), np.float32, "F"), np.zeros((width, self._targets.shape[1]), np.float32)
        for at in range(0, len(rows), _BLOCK):
            block = rows[at : at + _BLOCK]
            roots = np.sqrt(self._weights[block, None])
            weighted = self._features[block] * roots
            gram = blas.ssyrk(1.0, weighted.T, beta=1.0, c=gram, lower=True, overwrite_c=True)
            pull += weighted.T @ (self._targets[block] * roots)
        return gram, pull


def _inverse_root(symmetric: np.ndarray) -> np.ndarray:
    """Return the lower triangular R for which R'R is the matrix's inverse. The matrix is overwritten."""
    factor = linalg.cholesky(symmetric.T, lower=True, overwrite_a=True, check_finite=False)
    return lapack.strtri(factor, lower=True, overwrite_c=True)[0]

"""Finds the coefficients of a model's functions, under the label's own loss."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, optimize
from scipy.linalg import blas

from modelbuilder.trainers.contract import TrialControl, check_stop
from modelbuilder.trainers.kernel.bases import BLOCK, Basis
from modelbuilder.trainers.kernel.factors import inverse_root, lower_factor
from modelbuilder.trainers.kernel.learning import LEAST_NOISE
from modelbuilder.trainers.kernel.losses import LabelModel

_ROWS_AT_ONCE = 2048  # A trial can stop between them.
_LEAST_DAMPING = 3e-7  # Of the features' sum of squares. Single precision cannot solve with less.


class Models:
    """Fits models on the first so many of these points. A model on more of them carries on from the one before.

    The functions are first whitened into features whose coefficients are independent, so that one penalty suits all.
    Where there are fewer rows than functions, those features give way to one for each row, with the same products.
    """

    def __init__(
        self,
        bases: Sequence[Basis],
        variances: np.ndarray,
        placed: Sequence[np.ndarray],
        weights: np.ndarray,
        control: TrialControl,
    ) -> None:
        self._bases, self._placed, self._weights, self._control = bases, placed, weights, control
        roots = (inverse_root(own) if (own := basis.precision()).ndim == 2 else own**-0.5 for basis in bases)
        self._whitenings = [root * np.sqrt(variance) for root, variance in zip(roots, variances, strict=True)]
        self._features = np.empty((len(weights), sum(basis.size for basis in bases)), np.float32)
        for start in range(0, len(weights), _ROWS_AT_ONCE):
            check_stop(control)
            rows = slice(start, start + _ROWS_AT_ONCE)
            np.concatenate([self._whitened(part, rows) for part in range(len(bases))], axis=1, out=self._features[rows])
        self._wide: np.ndarray | None = None
        if 1.5 * len(weights) < self._features.shape[1]:
            self._wide, products = self._features, blas.ssyrk(1.0, self._features.T, trans=True, lower=True)
            products[np.diag_indices(len(products))] += LEAST_NOISE * variances.sum()
            check_stop(control)
            self._features = lower_factor(products)
        self._gram, self._count = np.zeros((self._features.shape[1],) * 2, np.float32, "F"), 0
        self._latest: np.ndarray | None = None

    def fit(self, count: int, labels: LabelModel, noise: float) -> list[np.ndarray]:
        """Return each part's coefficients [functions, outputs]."""
        self._take_in(count)
        features, weights, damped = self._features[:count], self._weights[:count, None], self._gram.copy("F")
        noise = max(noise, _LEAST_DAMPING * float(np.trace(damped)))
        damped[np.diag_indices(len(damped))] += noise
        factor = lower_factor(damped)
        penalty = np.float32(noise * labels.penalty)

        # The search runs in coordinates in which least squares would need one step.
        def forth(matrix: np.ndarray) -> np.ndarray:
            return linalg.solve_triangular(factor, matrix, lower=True, check_finite=False).ravel().astype(np.float64)

        def back(flat: np.ndarray) -> np.ndarray:
            matrix = flat.reshape(len(factor), -1).astype(np.float32)
            return linalg.solve_triangular(factor, matrix, lower=True, trans="T", check_finite=False)

        def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
            check_stop(self._control)
            model = back(flat)
            losses, slopes = labels.losses_and_slopes(features @ model)
            loss = np.vdot(losses.astype(np.float64), weights) + penalty * np.square(model).sum(dtype=np.float64) / 2
            return loss, forth(features.T @ (weights * slopes) + penalty * model)

        found = forth(features.T @ (weights * labels.rough_outputs[:count]))
        if labels.iterations:
            found = found if self._latest is None else (factor.T @ self._latest).ravel()
            options = {"maxiter": labels.iterations}
            found = optimize.minimize(loss_and_gradient, found, jac=True, method="L-BFGS-B", options=options).x
        model = self._latest = back(found)
        if self._wide is not None:
            of_rows = linalg.solve_triangular(features[:, :count], model[:count], lower=True, trans="T")
            model = self._wide[:count].T @ of_rows
        of_parts = zip(self._whitenings, np.split(model, [self._bases[0].size]), strict=True)
        return [whitening.T @ own if whitening.ndim == 2 else whitening[:, None] * own for whitening, own in of_parts]

    def _take_in(self, count: int) -> None:
        for start in range(self._count, count, _ROWS_AT_ONCE):
            check_stop(self._control)
            rows = slice(start, min(count, start + _ROWS_AT_ONCE))
            weighted = self._features[rows] * np.sqrt(self._weights[rows, None])
            self._gram = blas.ssyrk(1.0, weighted.T, beta=1.0, c=self._gram, lower=True, overwrite_c=True)
        self._count = count

    def _whitened(self, part: int, rows: slice) -> np.ndarray:
        points, whitening = self._placed[part][rows], self._whitenings[part]
        blocks = np.array_split(points, 1 + len(points) // BLOCK)
        values = np.concatenate([self._bases[part].values(block, np.float32) for block in blocks])
        if whitening.ndim == 1:
            return values * whitening
        return blas.strmm(1.0, whitening, values.T, lower=True, overwrite_b=True).T

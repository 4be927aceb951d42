"""Stochastic dual coordinate ascent (SDCA) as scikit-learn estimators. Users' pickles name this module."""

import warnings
import zlib
from dataclasses import KW_ONLY, dataclass
from math import inf
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from modelbuilder.trainers.sdca.rows import RowMatrix, check_structure, checked_rows
from modelbuilder.trainers.sdca.solver import PenalisedLoss, Solver, norm_per_penalty

_DENSE_SHARE = 0.5  # A sparse matrix this full is no smaller than a dense one, which can be centred and scaled.
_CACHED_WEIGHTS = 100_000  # With more, memory sets the pace, and single precision doubles it.
_SINGLE_PRECISION_TOLERANCE = 1e-5
_PARAMETER_RULES = {
    ("l2", "epsilon"): ("a number above 0", lambda value: isinstance(value, Real) and 0 < float(value) < inf),
    ("l1", "tol"): ("a number from 0 up", lambda value: isinstance(value, Real) and 0 <= float(value) < inf),
    ("max_iter",): ("an integer from 1 up", lambda value: isinstance(value, Integral) and int(value) >= 1),
    ("fit_intercept", "warm_start"): ("True or False", lambda value: isinstance(value, bool | np.bool_)),
}


@dataclass(eq=False, repr=False)
class _Sdca(BaseEstimator):
    loss: str
    _: KW_ONLY
    l2: float = 1e-4
    l1: float = 0.0
    tol: float = 1e-4
    max_iter: int = 1000
    fit_intercept: bool = True
    warm_start: bool = False
    random_state: Any = None

    def _check_parameters(self, *losses: str) -> None:
        given, loss_rule = self.get_params(), {("loss",): (f"one of {losses}", lambda value: value in losses)}
        for names, (wanted, holds) in (loss_rule | _PARAMETER_RULES).items():
            for name in names:
                if name in given and not holds(given[name]):
                    raise ValueError(f"The {name!r} parameter must be {wanted}. Got {given[name]!r} instead.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _validated(self, X: Any, **options: Any) -> Any:
        if sparse.issparse(X) and X.format in ("csr", "csc"):
            check_structure(X)
        return validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], **options)

    def _solve(
        self, X: Any, labels: np.ndarray, row_weights: np.ndarray, outputs: int, epsilon: float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights [outputs, features] and the intercepts."""
        rows, centre, scales = self._conditioned(X, row_weights)
        large = outputs > 1 and outputs * rows.width > _CACHED_WEIGHTS
        precision = np.float32 if large and self.tol >= _SINGLE_PRECISION_TOLERANCE else np.float64
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        solver = Solver(rows, labels, row_weights, outputs, seed, precision, scales)
        units = 1.0 if scales is None else scales

        problem = (self.loss, epsilon, len(labels), zlib.crc32(labels.tobytes()))
        if self.warm_start and hasattr(self, "coef_") and np.atleast_2d(self.coef_).shape == (outputs, rows.width):
            start = np.atleast_2d(self.coef_)
            intercept = self.intercept_ + start @ centre if self.fit_intercept else np.zeros(outputs)
            solver.resume((start * units).T, intercept, self._duals if problem == self._problem else None)

        objective = PenalisedLoss(self.loss, float(self.l2), float(self.l1), epsilon, self.fit_intercept)
        if not solver.solve(objective, self.tol, self.max_iter, should_stop=lambda: False):
            gap = f"The relative duality gap is still {solver.gaps[-1]:.2g} after {len(solver.gaps)} passes."
            warnings.warn(f"{gap} Raise max_iter, tol or l2, or scale the features.", ConvergenceWarning, stacklevel=3)
        self._problem: tuple[str, float, int, int] = problem
        self._duals: np.ndarray = solver.duals
        self.n_iter_, self.dual_gap_, self.gap_curve_ = len(solver.gaps), solver.gaps[-1], np.array(solver.gaps)
        coef = solver.weights.T.astype(np.float64) / units
        return coef, solver.intercept - coef @ centre

    def _conditioned(self, X: Any, row_weights: np.ndarray) -> tuple[RowMatrix, np.ndarray, np.ndarray | None]:
        """Return the rows in the form that converges fastest, and each column's centre and scale in that form.

        Neither changes the optimum: the intercept absorbs the one, and the solver's penalties allow for the other.
        """
        count, width = X.shape
        centre, shares = np.zeros(width), row_weights / row_weights.sum()
        easy_spread = np.sqrt(self.l2 * norm_per_penalty(self.loss, count, width) / width)  # L2 alone tames that much.
        if sparse.issparse(X) and X.nnz < _DENSE_SHARE * count * width:
            scales = None
            if not X.has_canonical_format:  # A row's length, which sets its step, is wrong if it holds a column twice.
                X = X.copy()
                X.sum_duplicates()
            if count > width:  # Flags and TF-IDF are at their best as they are, so only larger numbers are scaled.
                scales = _scales(X.power(2).T @ shares, max(easy_spread, 1.0))
            return checked_rows(None, X if scales is None else X @ sparse.diags(1 / scales)), centre, scales

        X = X.toarray() if sparse.issparse(X) else X
        if self.fit_intercept:
            centre = np.einsum("i,ij->j", shares, X).astype(X.dtype)
        dense = np.subtract(X, centre, dtype=X.dtype, order="C")
        scales = _scales(np.einsum("i,ij,ij->j", shares, dense, dense), easy_spread) if count > width else None
        if scales is not None:
            dense /= scales
        return checked_rows(dense, None), centre, scales

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._validated(X, reset=False) @ self.coef_.T + self.intercept_


@dataclass(eq=False, repr=False)
class SdcaRegressor(RegressorMixin, _Sdca):
    """Linear regression that minimises the weighted mean loss + `l2`/2 |w|^2 + `l1` |w|_1, for dense or sparse input.

    Args:
        loss: "squared_error" (half the square) or "huber".
        l2: The strength of the L2 penalty, above 0.
        l1: The strength of the L1 penalty, which makes weights exactly zero.
        tol: Stop when the duality gap over the objective is under this.
        max_iter: The most passes over the rows.
        fit_intercept: Whether to fit an intercept, which is not penalised.
        warm_start: Whether to start from the previous fit, as along a path of penalties.
        random_state: An int, a RandomState or None, for the order of the rows in each pass.
        epsilon: The error beyond which the Huber loss is linear.

    Attributes:
        coef_, intercept_: The weights, of shape (features,), and a float.
        n_iter_, dual_gap_: The passes that were made, and the relative duality gap at the end.
        gap_curve_: That gap after each pass, estimated in all but the last.
    """

    loss: str = "squared_error"
    _: KW_ONLY
    epsilon: float = 0.1

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._check_parameters("squared_error", "huber")
        X, y = self._validated(X, y=y, y_numeric=True)
        coef, intercept = self._solve(X, y.astype(np.float64), _row_weights(sample_weight, X), 1, self.epsilon)
        self.coef_, self.intercept_ = coef[0], float(intercept[0])
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)


@dataclass(eq=False, repr=False)
class SdcaClassifier(ClassifierMixin, _Sdca):
    """Linear classification that minimises the same penalised loss as `SdcaRegressor`, for dense or sparse input.

    Args:
        loss: "log_loss" (softmax for many classes), or "hinge" or "squared_hinge" (each class against the rest).
        l2: The strength of the L2 penalty, above 0.
        l1: The strength of the L1 penalty, which makes weights exactly zero.
        tol: Stop when the duality gap over the objective is under this.
        max_iter: The most passes over the rows.
        fit_intercept: Whether to fit an intercept, which is not penalised.
        warm_start: Whether to start from the previous fit, as along a path of penalties.
        random_state: An int, a RandomState or None, for the order of the rows in each pass.

    Attributes:
        classes_: The classes, in ascending order.
        coef_, intercept_: A row of weights and an intercept for each class, or only one of each for two classes.
        n_iter_, dual_gap_, gap_curve_: As in `SdcaRegressor`.
    """

    loss: str = "log_loss"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._check_parameters("log_loss", "hinge", "squared_hinge")
        X, y = self._validated(X, y=y)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        row_weights = _row_weights(sample_weight, X)
        if np.count_nonzero(np.bincount(codes, row_weights)) < 2:
            raise ValueError("At least two classes are needed; y has one class.")
        labels, outputs = (2 * codes - 1, 1) if len(classes) == 2 else (codes, len(classes))
        self.coef_, self.intercept_ = self._solve(X, labels, row_weights, outputs)
        self.classes_ = classes
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each class's score, or for two classes that of the second."""
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)]

    @available_if(lambda self: self.loss == "log_loss")
    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return expit(np.column_stack([-scores, scores])) if scores.ndim == 1 else softmax(scores, axis=1)


def _row_weights(sample_weight: Any, X: Any) -> np.ndarray:
    if sample_weight is None or isinstance(sample_weight, Real):
        sample_weight = np.full(X.shape[0], 1 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, ensure_non_negative=True)
    if weights.shape != X.shape[:1]:
        raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {X.shape[0]} rows.")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def _scales(mean_squares: np.ndarray, most: float) -> np.ndarray | None:
    """Return the divisors that bring each column's spread down to `most`, or None if there is no need or no way."""
    scales = np.maximum(np.sqrt(mean_squares) / most, 1.0)
    return scales if 1 < scales.max() < np.inf else None

"""SDCA as scikit-learn estimators."""

import warnings
import zlib
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from modelbuilder.trainers.sdca.rows import Rows, check_structure, checked_rows
from modelbuilder.trainers.sdca.solver import Objective, Solver, norm_per_penalty

_DENSE_SHARE = 0.5  # A sparse matrix this full is no smaller than a dense one, which can be centred and scaled.
_CACHED_WEIGHTS = 100_000  # With more, memory sets the pace, and single precision doubles it.
_SINGLE_PRECISION_TOLERANCE = 1e-5


class _Sdca(BaseEstimator):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "l2": [Interval(Real, 0, None, closed="neither")],
        "l1": [Interval(Real, 0, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "fit_intercept": ["boolean"],
        "warm_start": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        loss: str,
        l2: float,
        l1: float,
        tol: float,
        max_iter: int,
        fit_intercept: bool,
        warm_start: bool,
        random_state: Any,
    ) -> None:
        self.loss = loss
        self.l2 = l2
        self.l1 = l1
        self.tol = tol
        self.max_iter = max_iter
        self.fit_intercept = fit_intercept
        self.warm_start = warm_start
        self.random_state = random_state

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
        """The weights [outputs, features] and the intercepts."""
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

        objective = Objective(self.loss, float(self.l2), float(self.l1), epsilon, self.fit_intercept)
        if not solver.solve(objective, self.tol, self.max_iter):
            warnings.warn(
                f"The relative duality gap is still {solver.gaps[-1]:.2g} after {len(solver.gaps)} passes. "
                "Raise max_iter, tol or l2, or scale the features.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self._problem: tuple[str, float, int, int] = problem
        self._duals: np.ndarray = solver.duals
        self.n_iter_, self.dual_gap_, self.gap_curve_ = len(solver.gaps), solver.gaps[-1], np.array(solver.gaps)
        coef = solver.weights.T.astype(np.float64)
        if scales is not None:
            coef /= scales
        return coef, solver.intercept - coef @ centre

    def _conditioned(self, X: Any, row_weights: np.ndarray) -> tuple[Rows, np.ndarray, np.ndarray | None]:
        """The rows in the form that converges fastest, what was taken from each column, and what it was divided by.

        Neither changes the optimum: the intercept absorbs the one, and the solver's penalties allow for the other.
        """
        count, width = X.shape
        centre, shares = np.zeros(width), row_weights / row_weights.sum()
        easy_spread = np.sqrt(self.l2 * norm_per_penalty(self.loss, count, width) / width)  # L2 alone tames that much.
        if sparse.issparse(X) and X.nnz < _DENSE_SHARE * count * width:
            X, scales = _without_repeats(X), None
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


class SdcaRegressor(RegressorMixin, _Sdca):
    """Linear regression by stochastic dual coordinate ascent, for dense or sparse input.

    It minimises the weighted mean loss + `l2`/2 |w|^2 + `l1` |w|_1. The intercept is not penalised.

    Parameters
    ----------
    loss : "squared_error" (half the square) or "huber"
    l2 : float, above 0
    l1 : float
    epsilon : float
        The error beyond which the Huber loss is linear.
    tol : float
        Stop when the duality gap over the objective is under this.
    max_iter : int
        The most passes over the rows.
    fit_intercept : bool
    warm_start : bool
        Start from the previous fit, as along a path of penalties.
    random_state : int, RandomState or None
        For the order of the rows in each pass.

    Attributes
    ----------
    coef_ : array of shape (features,)
    intercept_ : float
    n_iter_ : int
    dual_gap_ : float
        The relative duality gap at the end.
    gap_curve_ : array of shape (n_iter_,)
        The same after each pass, estimated in all but the last.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **_Sdca._parameter_constraints,
        "loss": [StrOptions({"squared_error", "huber"})],
        "epsilon": [Interval(Real, 0, None, closed="neither")],
    }

    def __init__(
        self,
        loss: str = "squared_error",
        *,
        l2: float = 1e-4,
        l1: float = 0.0,
        epsilon: float = 0.1,
        tol: float = 1e-4,
        max_iter: int = 1000,
        fit_intercept: bool = True,
        warm_start: bool = False,
        random_state: Any = None,
    ) -> None:
        super().__init__(loss, l2, l1, tol, max_iter, fit_intercept, warm_start, random_state)
        self.epsilon = epsilon

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._validate_params()
        X, y = self._validated(X, y=y, y_numeric=True)
        coef, intercept = self._solve(X, y.astype(np.float64), _row_weights(sample_weight, X), 1, self.epsilon)
        self.coef_, self.intercept_ = coef[0], float(intercept[0])
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)


class SdcaClassifier(ClassifierMixin, _Sdca):
    """Linear classification by stochastic dual coordinate ascent, for dense or sparse input.

    `loss` is "log_loss" (softmax for many classes), "hinge" or "squared_hinge" (each class against the rest, with the
    losses summed). The objective and the other parameters are those of `SdcaRegressor`.

    Attributes
    ----------
    classes_ : array of shape (classes,)
    coef_ : array of shape (classes, features), or (1, features) for two classes
    intercept_ : array of shape (classes,), or (1,) for two classes
    n_iter_, dual_gap_, gap_curve_ : as in `SdcaRegressor`
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **_Sdca._parameter_constraints,
        "loss": [StrOptions({"log_loss", "hinge", "squared_hinge"})],
    }

    def __init__(
        self,
        loss: str = "log_loss",
        *,
        l2: float = 1e-4,
        l1: float = 0.0,
        tol: float = 1e-4,
        max_iter: int = 1000,
        fit_intercept: bool = True,
        warm_start: bool = False,
        random_state: Any = None,
    ) -> None:
        super().__init__(loss, l2, l1, tol, max_iter, fit_intercept, warm_start, random_state)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._validate_params()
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
        """Each class's score, or for two classes that of the second."""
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
    weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def _scales(mean_squares: np.ndarray, most: float) -> np.ndarray | None:
    """What brings each column's spread down to the most allowed; None if there is no need, or no way."""
    scales = np.maximum(np.sqrt(mean_squares) / most, 1.0)
    return scales if 1 < scales.max() < np.inf else None


def _without_repeats(X: Any) -> Any:
    """A row's length, which sets its step, is wrong if it holds one column twice."""
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X

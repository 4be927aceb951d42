"""The whole search as scikit-learn estimators. Users' pickles name this module."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from modelbuilder.api.frames import as_frame, as_table
from modelbuilder.api.project import train
from modelbuilder.diagnostics import Error
from modelbuilder.runtime.parsing.cells import ColumnRule, cell_text
from modelbuilder.runtime.parsing.folding import folded


@dataclass(eq=False, repr=False, kw_only=True)
class _Search(BaseEstimator):
    _learns: ClassVar[str]

    time: float | None = None
    max_trials: int | None = None
    trainers: Any = None
    metric: str | None = None
    cores: int | None = None
    random_state: Any = 0
    options: Mapping[str, Any] | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        accepted = tags.input_tags
        accepted.allow_nan = accepted.string = accepted.categorical = accepted.sparse = True
        tags.non_deterministic = self.max_trials is None
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "project_")

    def _checked_labels(self, y: Any, dtype: Any) -> np.ndarray:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)

    def _train(self, X: Any, y: Any, labels: np.ndarray, sample_weight: Any, groups: Any) -> None:
        """Search for a model of the `labels`, which are the checked values of `y`."""
        table, is_texts = self._table(X, reset=True), _is_texts(X)
        check_consistent_length(range(len(table)), labels, sample_weight, groups)
        self._columns = table.column_names
        options = dict(self.options or {})
        if is_texts:
            options.setdefault("text", self._columns)
        if is_texts or as_frame(X) is None:  # An array was made to learn from, so no column is an id or a leak.
            options.setdefault("keep", [name for name in self._columns if name not in options.get("ignore", ())])
        weights = None if sample_weight is None else _checked_weights(sample_weight)
        for role, values in {"label": labels, "weight": weights, "group": groups}.items():
            if values is not None:
                name = y.name if role == "label" and isinstance(getattr(y, "name", None), str) and y.name else role
                while folded(name) in map(folded, table.column_names):
                    name += "_"
                table = table.append_column(name, as_table(pd.Series(np.asarray(values))).column(0))
                options[role] = name
        seed = self.random_state
        seed = int(seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31))
        own = {name: getattr(self, name) for name in ("time", "max_trials", "trainers", "metric", "cores")}
        try:
            self.project_ = train(table, seed=seed, **own, **{"embed": False, **self._with_label_options(options)})
        except Error as error:
            raise ValueError(
                f"{type(self).__name__} cannot learn {self._learns} from {len(table):,} sample(s). {error}"
            ) from error
        self.diagnostics_ = self.project_.diagnostics

    def _with_label_options(self, options: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def _predicted(self, X: Any, probabilities: bool = False) -> dict[str, np.ndarray]:
        check_is_fitted(self)
        table = self.project_.predict(self._table(X, reset=False).rename_columns(self._columns), probabilities)
        if table["prediction"].null_count:
            reasons = " ".join(each.message for each in self.project_.diagnostics if each.severity != "note")
            raise ValueError(f"some rows have no prediction. {reasons}")
        return {name: np.array(table[name]) for name in table.column_names[len(self._columns) :]}

    def _table(self, X: Any, reset: bool) -> pa.Table:
        """Return X as a table, once scikit-learn has noted its width and names, or compared them with those of fit."""
        if _is_texts(X):
            validate_data(self, np.empty((1, 1)), reset=reset, skip_check_array=True)
            name = getattr(X, "name", None)
            return as_table(pd.Series(list(X), name=name if isinstance(name, str) and name else "text"))
        if as_frame(X) is not None and hasattr(X, "columns"):
            return as_table(validate_data(self, X, reset=reset, skip_check_array=True))
        array = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False, accept_sparse="csr")
        return as_table(pd.DataFrame(array.toarray() if sparse.issparse(array) else array).add_prefix("x"))


class ModelBuilderRegressor(RegressorMixin, _Search):
    """Searches for the best model of a number, as `modelbuilder.train` does.

    X is an array, a frame of pandas or Polars with columns of any kind, or a list of texts.

    Parameters
    ----------
    time : float, optional
        The seconds for each fit. The default is 30, or 120 for text.
    max_trials : int, optional
        Follow a fixed plan of so many trials, which gives the same model every time.
    trainers : str or list of str, optional
        Some of "sdca", "boosting", "network", "kernel" and "encoder".
    metric : str, optional
        What the search judges by.
    cores : int, optional
        The default is all. Give fewer where several fits run at once.
    random_state : int or RandomState
        The seed.
    options : dict, optional
        Any other options of `modelbuilder.train`, such as `{"ignore": ["id"]}`.

    Attributes
    ----------
    project_ : Project
        The trained project, to save, export or report on. It does not hold the data.
    diagnostics_ : list of Diagnostic
        What the checks found in the data.
    """

    _learns = "a number"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for a model. Rows with the same one of `groups` stay on one side of each of the search's splits."""
        self._train(X, y, self._checked_labels(y, np.float64), sample_weight, groups)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._predicted(X)["prediction"]

    def predict_interval(self, X: Any) -> np.ndarray:
        """Return the low and the high end of each row's 90% range, as two columns."""
        predicted = self._predicted(X)
        return np.column_stack([predicted["lower"], predicted["upper"]])

    def _with_label_options(self, options: dict[str, Any]) -> dict[str, Any]:
        return {"scenario": "regression", **options}


class ModelBuilderClassifier(ClassifierMixin, _Search):
    """Searches for the best model of classes. Its parameters and attributes are those of `ModelBuilderRegressor`.

    It also has `classes_`, which is the order of the columns of `predict_proba`.
    """

    _learns = "classes"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for a model. Rows with the same one of `groups` stay on one side of each of the search's splits."""
        labels = self._checked_labels(y, None)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        self._train(X, y, labels, sample_weight, groups)
        self._label_rule = ColumnRule.from_dict(self.project_.runs[-1].label_rule)
        return self

    def predict(self, X: Any) -> np.ndarray:
        predicted, codes = np.unique(self._predicted(X)["prediction"], return_inverse=True)
        places = {name: place for place, name in enumerate(self._names(self.classes_))}
        return self.classes_[[places[name] for name in self._names(predicted)]][codes]

    def predict_proba(self, X: Any) -> np.ndarray:
        predicted = self._predicted(X, probabilities=True)
        never = np.zeros(len(predicted["prediction"]))  # For a class whose rows were all left out.
        return np.column_stack([predicted.get(f"probability:{name}", never) for name in self._names(self.classes_)])

    def _names(self, classes: np.ndarray) -> list[str]:
        return [self._label_rule.category(cell_text(each)) for each in classes]

    def _with_label_options(self, options: dict[str, Any]) -> dict[str, Any]:
        """Make every different label a class of its own, even "a" beside "A", "N/A" or a number."""
        label = options["label"]
        lists = {name: [*_as_list(options.get(name, ())), label] for name in ("keep_apart", "keep_missing_words")}
        return options | lists | {"kind": {**options.get("kind", {}), label: "category"}}


def _as_list(names: Any) -> list[Any]:
    return [names] if isinstance(names, str) else list(names)


def _is_texts(X: Any) -> bool:
    is_column = len(X.shape) == 1 if hasattr(X, "shape") else isinstance(X, list | tuple)
    return is_column and any(isinstance(each, str) for each in X)


def _checked_weights(sample_weight: Any) -> np.ndarray:
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.ndim != 1 or (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must hold one number for each row, none negative, and not all zero")
    return weights

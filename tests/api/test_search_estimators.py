"""The whole search as scikit-learn estimators. Each fit starts processes, so there are few."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from modelbuilder import ModelBuilderClassifier, ModelBuilderRegressor
from tests.cli.command import messages

QUICK = {"trainers": "sdca", "max_trials": 1}


@pytest.mark.parametrize("kind", [ModelBuilderRegressor, ModelBuilderClassifier])
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
        "check_valid_tag_types",
        "check_estimators_unfitted",
        "check_requires_y_none",
        "check_supervised_y_no_nan",
        "check_estimators_empty_data_messages",
        "check_complex_data",
        "check_fit1d",
        "check_all_zero_sample_weights_error",
    ],
)
def test_scikit_learns_checks_that_need_no_training(kind, check):
    getattr(estimator_checks, check)(kind.__name__, kind(**QUICK))


def test_a_regressor_in_a_pipeline_is_cross_validated_with_weights_and_groups():
    random = np.random.default_rng(0)
    X, spoilt = random.normal(size=(240, 3)), np.arange(240) % 4 == 0
    y = X @ [3, -2, 0] + random.normal(0, 0.3, 240)
    given = {"sample_weight": np.where(spoilt, 1e-4, 1), "groups": np.arange(240) // 4}
    pipeline = make_pipeline(StandardScaler(), ModelBuilderRegressor(**QUICK))
    params = {f"modelbuilderregressor__{name}": value for name, value in given.items()}
    split = [(np.arange(200), np.arange(200, 240)[~spoilt[200:]])]
    result = cross_validate(clone(pipeline), X, y + 6 * spoilt, cv=split, params=params, return_estimator=True)
    assert result["test_score"][0] > 0.97
    scaler, fitted = result["estimator"][0]
    run = fitted.project_.runs[-1]
    assert [rule["name"] for rule in run.columns] == ["x0", "x1", "x2"] and run.settings.roles["group"] == "group"
    low, high = fitted.predict_interval(X).T
    assert (low < fitted.predict(X)).all() and (fitted.predict(X) < high).all()
    with pytest.raises(ValueError, match="expecting 3 features"):
        fitted.predict(scaler.transform(X)[:, :2])


def test_a_classifier_of_texts_keeps_every_label_apart_and_survives_a_pickle():
    texts, topics = zip(*messages()[1:], strict=True)
    y = np.array([{"money": "N/A", "access": "n/a"}[topic] for topic in topics])
    fitted = pickle.loads(pickle.dumps(ModelBuilderClassifier(**QUICK).fit(list(texts), y)))
    assert fitted.project_.runs[-1].scenario == "text-classification"
    new = ["please refund my invoice", "my password is locked"]
    for X in (new, np.array(new), pd.Series(new, name="other"), pl.Series(new)):
        assert fitted.predict(X).tolist() == ["N/A", "n/a"]
        assert fitted.project_.predict(X)["prediction"].to_list() == ["N/A", "n/a"]
    probabilities = fitted.predict_proba(texts)
    assert (fitted.classes_[probabilities.argmax(axis=1)] == y).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_data_that_cannot_be_learnt_raises_a_value_error():
    with pytest.raises(ValueError, match="label-constant"):
        ModelBuilderRegressor(**QUICK).fit(pd.DataFrame({"x": np.linspace(0, 1, 20)}), np.ones(20))

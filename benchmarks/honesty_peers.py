"""What scikit-learn and AutoGluon promise and predict. `honesty.py` runs this file in the peers' environment."""

import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

SCORINGS = {"rmse": "neg_root_mean_squared_error", "accuracy": "accuracy", "auc": "roc_auc"}


def scikit_learn(inputs: pd.DataFrame, labels: pd.Series, metric: str, seconds: float) -> tuple[Any, float]:
    """Boosted trees, or TF-IDF and logistic regression for a text, under the default cross-validation."""
    from sklearn import compose, ensemble, linear_model, model_selection, pipeline, preprocessing
    from sklearn.feature_extraction.text import TfidfVectorizer

    if list(inputs) == ["text"]:
        steps = compose.make_column_transformer((TfidfVectorizer(), "text")), linear_model.LogisticRegression()
    else:
        encoder = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
        named = [name for name in inputs if not is_numeric_dtype(inputs[name])]
        trees = ensemble.HistGradientBoostingRegressor if metric == "rmse" else ensemble.HistGradientBoostingClassifier
        steps = compose.make_column_transformer((encoder, named), remainder="passthrough"), trees()
    model = pipeline.make_pipeline(*steps)
    promise = model_selection.cross_val_score(model, inputs, labels, scoring=SCORINGS[metric]).mean()
    return model.fit(inputs, labels), abs(promise)


def autogluon(inputs: pd.DataFrame, labels: pd.Series, metric: str, seconds: float) -> tuple[Any, float]:
    from autogluon.tabular import TabularPredictor

    kind, scoring = "regression" if metric == "rmse" else None, SCORINGS[metric].removeprefix("neg_")
    predictor = TabularPredictor(labels.name, problem_type=kind, eval_metric=scoring, verbosity=0, path="model")
    predictor.fit(inputs.join(labels), time_limit=seconds, num_cpus=1)
    return predictor, abs(predictor.leaderboard().set_index("model").at[predictor.model_best, "score_val"])


def main() -> None:
    peer, seconds, *folders = sys.argv[1:]
    for folder in map(Path, folders):
        about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
        train, fresh = (pd.read_csv(folder / name).drop(columns=about["unused"]) for name in ("train.csv", "fresh.csv"))
        labels, _ = train.pop(about["label"]), fresh.pop(about["label"])
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            fit = {"scikit-learn": scikit_learn, "autogluon": autogluon}[peer]
            model, promise = fit(train, labels, about["metric"], float(seconds))
            if about["metric"] == "auc":  # Either class's probability gives the same area.
                predicted = pd.DataFrame(model.predict_proba(fresh)).iloc[:, 1]
            else:
                predicted = pd.Series(model.predict(fresh))
        answer = {"promise": float(promise), "predicted": predicted.tolist()}
        (folder / f"{peer}.json").write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    main()

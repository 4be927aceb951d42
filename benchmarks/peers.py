"""Fit AutoGluon, FLAML or EBM on one data set. They live in an environment of their own, where this file is run."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

PEERS_PYTHON = Path(__file__).resolve().parents[1] / ".venv-peers" / "bin" / "python"
_BAGGED = {"presets": "best_quality", "num_bag_folds": 8, "num_stack_levels": 0, "dynamic_stacking": False}


def run_peer(
    peer: str, folder: Path, label: str, metric: str, seconds: float, python: Path = PEERS_PYTHON
) -> tuple[pd.DataFrame, float]:
    """Its predictions for the folder's test.csv, in our columns, and the seconds that fitting alone took."""
    with tempfile.TemporaryDirectory() as scratch:
        arguments = json.dumps([peer, str(folder.resolve()), label, metric, seconds])
        subprocess.run([python, Path(__file__).resolve(), arguments], cwd=scratch, check=True, capture_output=True)
        predicted = pd.read_csv(Path(scratch, "predictions.csv"), dtype=str, keep_default_na=False)
        return predicted, float(Path(scratch, "wall").read_text(encoding="utf-8"))


def _autogluon(train: pd.DataFrame, label: str, metric: str, seconds: float, **options: Any) -> tuple[Any, float]:
    from autogluon.tabular import TabularPredictor

    names = {"rmse": "root_mean_squared_error", "log-loss": "log_loss", "accuracy": "accuracy"}
    kind = "regression" if metric == "rmse" else None
    predictor = TabularPredictor(label, problem_type=kind, eval_metric=names[metric], verbosity=0)
    began = time.perf_counter()
    return predictor.fit(
        train, time_limit=seconds, num_cpus=len(os.sched_getaffinity(0)), **options
    ), time.perf_counter() - began


def _flaml(train: pd.DataFrame, label: str, metric: str, seconds: float) -> tuple[Any, float]:
    from flaml import AutoML

    model, began = AutoML(), time.perf_counter()
    task = "regression" if metric == "rmse" else "classification"
    options = {"task": task, "metric": metric.replace("-", "_"), "time_budget": seconds, "verbose": 0}
    model.fit(dataframe=train, label=label, **options)
    return model, time.perf_counter() - began


def _ebm(train: pd.DataFrame, label: str, metric: str, seconds: float) -> tuple[Any, float]:
    """Fit InterpretML's additive model without pairs, on one core. It has no time limit, and counts processor time."""
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingRegressor if metric == "rmse" else ExplainableBoostingClassifier
    model, began = kind(interactions=0, n_jobs=1), time.process_time()
    model.fit(train.drop(columns=label), train[label])
    return model, time.process_time() - began


def _tidied(train: pd.DataFrame, test: pd.DataFrame, label: str) -> list[pd.DataFrame]:
    """Read numbers and dates as such, and drop ids. EBM would take each of their values for a category."""
    both = pd.concat([train, test], ignore_index=True)
    for name in both.select_dtypes(object).columns.drop(label, errors="ignore"):
        numbers = pd.to_numeric(both[name], errors="coerce")
        dates = pd.to_datetime(both[name], format="%Y-%m-%d", errors="coerce")
        if numbers.notna().mean() > 0.95:
            both[name] = numbers
        elif dates.notna().all():
            both[name] = (dates - dates.min()).dt.days
        elif both[name].is_unique:
            del both[name]
    return [both[: len(train)], both[len(train) :].reset_index(drop=True)]


def _fit_and_predict(peer: str, folder: str, label: str, metric: str, seconds: float) -> None:
    train, test = (pd.read_csv(Path(folder, name)) for name in ("train.csv", "test.csv"))
    if peer == "ebm":
        train, test = _tidied(train, test, label)
    fits = {"autogluon": _autogluon, "autogluon-bagged": partial(_autogluon, **_BAGGED), "flaml": _flaml, "ebm": _ebm}
    model, wall = fits[peer](train, label, metric, seconds)
    test = test.drop(columns=label)
    predicted = pd.DataFrame({"prediction": list(model.predict(test))})
    if metric == "log-loss":
        probabilities = model.predict_proba(test)
        if not isinstance(probabilities, pd.DataFrame):
            probabilities = pd.DataFrame(probabilities, columns=model.classes_)
        predicted = predicted.join(probabilities.add_prefix("probability:"))
    predicted.to_csv("predictions.csv", index=False)
    Path("wall").write_text(str(wall), encoding="utf-8")


if __name__ == "__main__":
    _fit_and_predict(*json.loads(sys.argv[1]))

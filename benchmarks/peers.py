"""Fit AutoGluon or FLAML on one data set. They live in an environment of their own, where this file is run."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

PEERS_PYTHON = Path(__file__).resolve().parents[1] / ".venv-peers" / "bin" / "python"


def run_peer(
    peer: str, folder: Path, label: str, metric: str, seconds: float, python: Path = PEERS_PYTHON
) -> tuple[pd.DataFrame, float]:
    """Its predictions for the folder's test.csv, in our columns, and the seconds that fitting alone took."""
    with tempfile.TemporaryDirectory() as scratch:
        arguments = json.dumps([peer, str(folder.resolve()), label, metric, seconds])
        subprocess.run([python, Path(__file__).resolve(), arguments], cwd=scratch, check=True, capture_output=True)
        predicted = pd.read_csv(Path(scratch, "predictions.csv"), dtype=str, keep_default_na=False)
        return predicted, float(Path(scratch, "wall").read_text(encoding="utf-8"))


def _autogluon(train: pd.DataFrame, label: str, metric: str, seconds: float) -> tuple[Any, float]:
    from autogluon.tabular import TabularPredictor

    names = {"rmse": "root_mean_squared_error", "log-loss": "log_loss", "accuracy": "accuracy"}
    kind = "regression" if metric == "rmse" else None
    predictor = TabularPredictor(label, problem_type=kind, eval_metric=names[metric], verbosity=0)
    began = time.perf_counter()
    return predictor.fit(train, time_limit=seconds), time.perf_counter() - began


def _flaml(train: pd.DataFrame, label: str, metric: str, seconds: float) -> tuple[Any, float]:
    from flaml import AutoML

    model, began = AutoML(), time.perf_counter()
    task = "regression" if metric == "rmse" else "classification"
    options = {"task": task, "metric": metric.replace("-", "_"), "time_budget": seconds, "verbose": 0}
    model.fit(dataframe=train, label=label, **options)
    return model, time.perf_counter() - began


def _fit_and_predict(peer: str, folder: str, label: str, metric: str, seconds: float) -> None:
    train, test = (pd.read_csv(Path(folder, name)) for name in ("train.csv", "test.csv"))
    model, wall = {"autogluon": _autogluon, "flaml": _flaml}[peer](train, label, metric, seconds)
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

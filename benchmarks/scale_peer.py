"""LightGBM on a long table: with its defaults, or tuned by validation within a time that includes reading the file.

Usage: scale_peer.py TRAIN TEST [SECONDS]. It prints its test error as JSON.
"""

import json
import os
import sys
import time
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

SEARCH_SHARE, SEARCH_ROWS, HELD_OUT = 0.3, 0.2, 0.05
# It keeps each change that lowers the validation loss.
CHANGES = (
    {"max_cat_threshold": 8, "cat_smooth": 50, "cat_l2": 100},
    {"num_leaves": 24},
    {"feature_fraction": 0.6},
    {"num_leaves": 160},
    {"min_data_in_leaf": 300, "lambda_l2": 20},
    {"max_bin": 63},
)


def read(train: str, test: str) -> tuple[pd.DataFrame, np.ndarray, int, int]:
    """Return both files' inputs and labels, the count of training rows, and that of classes."""
    tables = [csv.read_csv(path) for path in (train, test)]
    both = pa.concat_tables(tables).to_pandas(strings_to_categorical=True, date_as_object=False)
    for name in both.select_dtypes("datetime"):
        days = both[name].dt
        both[f"{name} weekday"], both[f"{name} of year"] = days.day_of_week, days.day_of_year
        both[name] = (both[name] - both[name].min()).dt.days
    label = both.pop("label")
    classes = len(label.cat.categories) if label.dtype == "category" else 0
    return both, (label.cat.codes if classes else label).to_numpy(), len(tables[0]), classes


def fit(settings: dict[str, Any], data: Any, held_out: Any, end: float) -> Any:
    """Boost until the held-out rows stop improving or the time is up."""

    def clock(state: Any) -> None:
        if time.time() > end:
            raise lightgbm.callback.EarlyStopException(state.iteration, state.evaluation_result_list)

    patience = lightgbm.early_stopping(round(3 / settings["learning_rate"]), verbose=False)
    return lightgbm.train(settings, data, 100_000, [held_out], callbacks=[patience, clock])


def tuned(common: dict[str, Any], inputs: pd.DataFrame, label: np.ndarray, began: float, seconds: float) -> Any:
    """Search on a fifth of the rows. Then fit all but the held-out ones, at the lowest rate that the time allows."""
    order = np.random.default_rng(0).permutation(len(label))
    held, training = np.split(order, [round(HELD_OUT * len(order))])
    sample = training[: round(SEARCH_ROWS * len(order))]

    def fitted(settings: dict[str, Any], rows: np.ndarray, end: float) -> Any:
        data = lightgbm.Dataset(inputs.iloc[rows], label[rows])
        return fit(settings, data, data.create_valid(inputs.iloc[held], label[held]), end)

    best = common | {"num_leaves": 63, "learning_rate": 0.15, "min_data_in_leaf": 50, "lambda_l2": 1}
    best_loss, each_seconds = np.inf, SEARCH_SHARE * seconds / (1 + len(CHANGES))
    for change in ({}, *CHANGES):
        start = time.time()
        model = fitted(best | change, sample, start + each_seconds)
        if (loss := min(model.best_score["valid_0"].values())) < best_loss:
            best, best_loss, took = best | change, loss, time.time() - start
    growth, left = len(training) / len(sample), began + seconds - time.time()
    # More rows repay more rounds, and make each one longer.
    rate = float(np.clip(best["learning_rate"] * took * growth**1.4 / left, 0.02, 0.15))
    return fitted(best | {"learning_rate": rate}, training, began + seconds)


def main(train: str, test: str, seconds: str = "") -> None:
    began = time.time()
    inputs, label, rows, classes = read(train, test)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    common = {"verbosity": -1, "num_threads": cores, "objective": "binary" if classes else "regression"}
    common |= {"objective": "multiclass", "num_class": classes} if classes > 2 else {}
    if seconds:
        model = tuned(common, inputs[:rows], label[:rows], began, float(seconds))
    else:
        model = lightgbm.train(common, lightgbm.Dataset(inputs[:rows], label[:rows]))
    took, predicted, truth = time.time() - began, model.predict(inputs[rows:], num_threads=cores), label[rows:]
    if classes:
        chances = np.column_stack([1 - predicted, predicted]) if classes == 2 else predicted
        error = -np.log(chances[np.arange(len(truth)), truth]).mean()
    else:
        error = np.sqrt(np.square(predicted - truth).mean())
    print(json.dumps({"error": float(error), "seconds": took}))


if __name__ == "__main__":
    main(*sys.argv[1:])

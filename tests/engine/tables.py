"""Small made-up tables with known structure."""

import csv

import numpy as np

from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.data.selecting.examples import prepare_examples
from modelbuilder.project.settings import Settings


def saved(path, columns, /, **patch):
    """Settings that predict "y" from these columns, written to a CSV file."""
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return Settings().patched({"source": {"path": str(path)}, "roles": {"label": "y"}}).patched(patch)


def examples_of(settings):
    return prepare_examples(load_dataset(settings.source, settings.columns), settings)


def plan(trials, trainers=("sdca", "boosting"), **training):
    """A fixed plan with time to spare."""
    return {"max_trials": trials, "trainers": list(trainers), "seconds": 200, **training}


def homes(rows=400, seed=0):
    """The noise is four times as large in the town "b"."""
    random = np.random.default_rng(seed)
    area, age, town = random.uniform(30, 200, rows), random.integers(80, size=rows), random.choice(list("abc"), rows)
    price = 500 + 3 * area + 60 * np.sin(age / 8) + 90 * (town == "c") + random.normal(0, np.where(town == "b", 60, 15))
    return {"area": area.round(1), "age": age, "town": town, "y": price.round(2)}


def grades(rows=400, seed=0, names=("low", "mid", "high")):
    columns = homes(rows, seed)
    return columns | {"y": np.array(names)[np.digitize(columns["y"], [780, 980])]}

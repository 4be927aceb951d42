"""Fresh training by a fixed plan, and the commands that manage its runs."""

from pathlib import Path

import pandas as pd
import pytest

import modelbuilder
from tests.cli.command import run
from tests.golden.surface import write_rows
from tests.golden.tables import messages, orders

FIXED_PLAN = ("--seed", 1, "--cores", 1, "--time", 600, "--out", "new.mbproj")
# The columns of each case, with the label last, and its options.
CASES = {
    "quick-number": (
        "customer region items distance importance total",
        "--trainers sdca,boosting --max-trials 2 --weight importance --group customer --test test.csv",
    ),
    "two-classes": (
        "day region items distance late",
        "--trainers sdca,boosting --max-trials 3 --time-column day --metric auc --positive no --test-share 0.2",
    ),
    "three-classes": (
        "region items distance size",
        "--trainers sdca,boosting,network --max-trials 3 --metric log-loss --balance-classes --folds 2",
    ),
    "text": ("message topic", "--trainers sdca --max-trials 1 --metric macro-f1 --validation holdout"),
}


def steady(answer):
    """Leave out what a near tie between two models, on another processor, could change."""
    for name in ("members", "size_bytes"):
        del answer["model"][name]
    answer["models"].sort(key=lambda model: model["id"])
    return answer


@pytest.mark.parametrize("case", CASES)
def test_train(case, golden):
    columns, options = CASES[case]
    *inputs, label = columns.split()
    rows, test_rows = (messages(*size) if case == "text" else orders(*size, columns) for size in [(300, 1), (60, 2)])
    write_rows("data.csv", rows)
    write_rows("test.csv", test_rows)
    answer = steady(run("train", "data.csv", "--label", label, *options.split(), *FIXED_PLAN))
    predicted = modelbuilder.load("new.mbproj").predict(pd.read_csv("test.csv")[inputs].head(5), probabilities=True)
    answer["predicted"] = predicted.drop(columns=inputs).to_dict("list")
    golden(f"training/{case}.json", answer, freshly_trained=True)


def test_runs(golden):
    write_rows("data.csv", orders(120, 1, "region items distance total"))
    run("train", "data.csv", "--label", "total", "--trainers", "sdca", "--max-trials", 1, *FIXED_PLAN)
    commands = [
        "train new.mbproj --ignore distance --metric mae",
        "train new.mbproj --longer --max-trials 2",
        "runs rename new.mbproj 1 First",
        "runs restore new.mbproj 1",
        "runs compact new.mbproj",
        "runs delete new.mbproj 2",
        "embed new.mbproj",
    ]
    steps = {}
    for command in commands:
        answer = run(*command.split())
        runs = [{name: each[name] for name in ("id", "name", "status", "metric", "score")} for each in answer["runs"]]
        steps[command] = {"run": answer["run"], "trials": len(answer["trials"]), "runs": runs}
        steps[command] |= {"diagnostics": [each["code"] for each in answer["diagnostics"]]}
    steps["copy"] = run("copy", "new.mbproj", "--out", "copy.mbproj")
    Path("data.csv").rename("moved.csv")
    steps["relink"] = steady(run("relink", "copy.mbproj", "moved.csv"))
    golden("training/runs.json", steps, freshly_trained=True)

"""Raises the wordings that the tests of other areas do not meet."""

import math
import sys

import numpy as np
import pandas as pd
import pytest

import modelbuilder
from modelbuilder.gui import app
from tests.cli.command import QUICK, run
from tests.golden.surface import printed, text_of, write_rows
from tests.golden.tables import orders
from tests.support import found

NAMES = ["Anna", "Peter", "Maria", "John", "Laura", "David", "Sarah", "Paul"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(**extra):
    """Write 120 orders. Each further column is a function of the row's position."""
    rows = enumerate(orders(120, 1, "region items distance total"))
    return write_rows("data.csv", [row | {name: cell(at) for name, cell in extra.items()} for at, row in rows])


def checked(data):
    return run("check", data, "--label", "total")["diagnostics"]


def test_a_label_that_moves_slowly_suggests_an_order_in_time():
    data = table(total=lambda at: round(300 + 80 * math.sin(at / 9), 1))
    answer = run("check", data, "--label", "total")
    assert "Neighbouring rows are more alike" in found(answer["diagnostics"], "rows-ordered").message
    assert [(each["kind"], each["cautious"]) for each in answer["dependence"]] == [("order", True)]
    text = str(printed("check", data, "--label", "total", "--validation", "cross-validation"))
    assert "[ ] Later rows: an average error of" in text and "[x] Rows in between: an average error of" in text


def test_a_stray_percent_sign_is_read_on_the_scale_of_the_rest():
    finding = found(checked(table(rate=lambda at: "12%" if at == 7 else 5 + at % 23)), "units-mixed")
    assert '"12%" as 12' in finding.message and finding.rows == [9]


def test_values_that_never_repeat_are_pooled_with_no_offer_to_use_them():
    data = table(
        shop=lambda at: f"shop {'abc'[at % 3] if at > 30 else at}x",
        email=lambda at: f"{NAMES[at % 8]}.{at}@example.com" if at % 2 else "",
    )
    findings = run("check", data, "--label", "total", "--kind", "email=category", "--kind", "shop=category")
    for code in ("values-pooled", "column-personal"):
        finding = found(findings["diagnostics"], code)
        assert "repeat too seldom" in finding.help and not finding.fixes


def test_a_chosen_model_stays_in_use_when_its_run_goes_on():
    project = modelbuilder.train(table(), "total", trainers=["sdca", "boosting"], max_trials=2, time=600)
    worst = max(project.summary()["models"], key=lambda model: model["score"])
    project.choose(worst["id"])
    project.train(longer=True, max_trials=3)
    assert f'"{worst["name"]}" stays in use' in found(project.diagnostics, "choice-kept").message
    assert project.summary()["model"]["id"] == worst["id"]


def test_the_training_file_gets_no_score_and_an_export_withholds_a_street():
    data = table(address=lambda at: f"{at % 40 + 1} Privet Drive")
    run("train", data, "--label", "total", "--kind", "address=number", "--out", "a.mbproj", *QUICK)
    scored = run("predict", "a.mbproj", data, "--out", "scored.csv")
    assert "Every labelled row" in found(scored["diagnostics"], "rows-seen-in-training").message
    assert scored["labelled"] is None
    exported = run("export", "a.mbproj", "--out", "onnx")
    assert found(exported["diagnostics"], "values-withheld").column == "address"
    assert "privet" not in text_of("onnx/schema.json").lower()


def test_a_trainer_that_is_short_of_memory_trains_on_a_sample():
    frame = pd.DataFrame(np.random.default_rng(0).integers(100, size=(60_000, 90))).add_prefix("x")
    frame.assign(y=frame["x0"] + frame["x1"]).drop(columns="x0").to_parquet("wide.parquet")
    answer = run("train", "wide.parquet", "--label", "y", "--memory-limit", 400, "--out", "a.mbproj", *QUICK)
    assert "trains on a sample" in found(answer["diagnostics"], "out-of-memory").message


def test_a_missing_qt_library_points_to_the_command_line(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "PySide6", None)
    assert app.main(None) == 1
    assert "error[no-display]: The display could not be used" in capsys.readouterr().err

"""A task that names a predictor of its own inherits file scoring, `Project.predict` and a verified Python export."""

import ast
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modelbuilder
import modelbuilder.tasks
from modelbuilder.engine.task import Task
from modelbuilder.jobs import export, scoring
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.predictor import load_predictor
from modelbuilder.runtime.schema import Bundle, Output, Schema, array_file
from modelbuilder.scenarios.exports import PYTHON
from modelbuilder.scenarios.options import Option
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace
from tests.cli.command import read_table, write_table
from tests.support import found, refused


class TotalsTask(Task):
    predictor = "Totals"

    def check(self, job, settings, for_training):
        raise AssertionError("these tests train nothing")

    def bundle(self, run, model, fold):
        outputs = [Output("step", "int64", "How far ahead."), Output("prediction", "double", "The amount by then.")]
        columns = [ColumnRule("amount", "number").to_dict()]
        schema = Schema("totals", "amount", outputs, columns, f"tasks.totals.predictor:{self.predictor}")
        return Bundle(schema, {"rates.npz": array_file({"rate": np.array(2.0)})})


@pytest.fixture(scope="module")
def trained_project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("totals")
    data = write_table(folder / "data.csv", [["amount", "y"], *([str(n), str(3 * n + n % 7)] for n in range(60))])
    return modelbuilder.train(data, "y", out=folder / "totals.mbproj", trainers=["sdca"], max_trials=1, time=120).path


@pytest.fixture
def project(trained_project, monkeypatch):
    """Hand the regression's run to the task above."""
    monkeypatch.setattr(
        modelbuilder.tasks, "__path__", [*modelbuilder.tasks.__path__, str(Path(__file__).parent / "tasks")]
    )
    steps = Option("steps", "N", "how many steps ahead", int, default=2)
    changes = {
        "task": f"{__name__}:TotalsTask",
        "predict_options": (steps,),
        "export_formats": (PYTHON,),
        "ignores": (),
    }
    monkeypatch.setitem(SCENARIOS, "regression", replace(SCENARIOS["regression"], **changes))
    return trained_project


@pytest.fixture
def job(tmp_path_factory):
    return Job(1, lambda event: None, Workspace(tmp_path_factory.mktemp("workspace")))


@pytest.fixture
def new_data(tmp_path):
    return write_table(tmp_path / "new.csv", [["prediction", "Amount"], ["a", "1"], ["b", "many"], ["c", "$4"]])


def python(*arguments, cwd):
    command = [sys.executable, "-E", *arguments]
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


@pytest.mark.parametrize(
    ("predictor", "header", "predictions"),
    [
        ("Totals", ["step", "prediction"], ["10", "20", "40"]),
        ("Grown", ["prediction (input)", "amount", "step", "prediction"], ["8", "", "32"]),
    ],
)
def test_the_app_and_the_export_write_the_same(
    project, job, new_data, tmp_path, monkeypatch, predictor, header, predictions
):
    monkeypatch.setattr(TotalsTask, "predictor", predictor)
    out, source = tmp_path / "app.csv", Source(path=str(new_data))
    result = scoring.score_file(job, project, source, out, preview=True, options={"steps": 3})
    rows = read_table(out)
    assert (result.rows, list(rows[0]), [row["prediction"] for row in rows]) == (3, header, predictions)
    assert [heading.title for heading in result.preview.headings[:2]] == ["step", "prediction"]
    assert found(job.diagnostics, "value-unreadable").rows == [3]

    folder = tmp_path / "export"
    verification = export.write(job, project, "python", folder).verification
    assert (verification.source, verification.rows, verification.largest_difference) == ("data", 60, 0)
    assert "## Scores" in (folder / "MODEL_CARD.md").read_text(encoding="utf-8")
    assert "onnxruntime" not in (folder / "pyproject.toml").read_text(encoding="utf-8")
    python("predict.py", new_data, tmp_path / "export.csv", "--steps", "3", cwd=folder)
    assert (tmp_path / "export.csv").read_bytes() == out.read_bytes()


def test_the_package_installs_with_its_predictor(project, job, tmp_path):
    export.write(job, project, "python", tmp_path / "export")
    python("-m", "pip", "install", "--quiet", "--no-deps", "--target", "site", "./export", cwd=tmp_path)
    shutil.rmtree(tmp_path / "export")
    script = (
        "import sys; sys.path[0] = 'site'; import totals_model as m; m.check(); print(m.predict([{'amount': '3'}]))"
    )
    answers = ast.literal_eval(python("-c", script, cwd=tmp_path))
    assert answers == [{"step": 1, "prediction": 6}, {"step": 2, "prediction": 12}]


def test_a_frame_gets_the_predictors_rows(project):
    predicted = modelbuilder.load(project).predict(pd.DataFrame({"amount": [1, 2, 3]}), steps=1)
    assert predicted.to_dict("list") == {"step": [1], "prediction": [12]}


def test_what_does_not_fit_is_refused_with_the_reason(project, job, tmp_path):
    with refused("setting-invalid") as refusal:
        export.write(job, project, "onnx", tmp_path / "out")
    assert "not one ONNX graph" in refusal[0].help
    for rows, code in (([["amount"], ["many"]], "setting-invalid"), ([["amounts"], ["1"]], "column-not-found")):
        with refused(code):
            scoring.score_file(
                job, project, Source(path=str(write_table(tmp_path / "in.csv", rows))), tmp_path / "o.csv"
            )
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_an_export_says_so_if_no_rows_were_at_hand(project, job, tmp_path):
    moved = shutil.copy(project, tmp_path / "moved.mbproj")
    verification = export.write(job, moved, "python", tmp_path / "out").verification
    assert verification.rows == 0 and "No rows were at hand" in verification.summary


@pytest.mark.parametrize(
    "name", ["os:system", "jobs.export:write", "runtime.schema:Bundle", "tasks.table.task:TableTask"]
)
def test_a_schema_can_name_nothing_but_a_predictor(name):
    with pytest.raises(TypeError, match="not a predictor"):
        load_predictor(Bundle(Schema("", "", [], predictor=name), {}))

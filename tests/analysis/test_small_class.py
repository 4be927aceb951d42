"""A run with a small class gives one headline and one threshold, wherever its model is used."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import modelbuilder
from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.views import ViewRequest
from modelbuilder.jobs import projects, scoring
from modelbuilder.project.source import Source
from modelbuilder.targets.classes.probabilities import threshold


def payments(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)).round(2), columns=list("abc"))
    fraud = random.random(rows) < 1 / (1 + np.exp(5 - 1.3 * table["a"] - 0.7 * table["b"]))
    return table.assign(kind=np.where(fraud, "fraud", "ok"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small-class")
    payments(3000, 0).to_csv(folder / "data.csv", index=False)
    payments(6000, 1).to_csv(folder / "test.csv", index=False)
    options = {"test": folder / "test.csv", "trainers": "sdca", "max_trials": 2}
    return modelbuilder.train(folder / "data.csv", "kind", out=folder / "p.mbproj", **options).path


@pytest.fixture
def path(original, tmp_path):
    shutil.copytree(original.parent, tmp_path, dirs_exist_ok=True)
    return tmp_path / "p.mbproj"


def scored(job, path):
    out = path.with_name("out.csv")
    answer = scoring.score_file(job, path, Source(path=str(path.with_name("test.csv"))), out, force=True)
    return answer.labelled, pd.read_csv(out)


def test_the_promise_holds_in_a_scored_file(job, path):
    shown, (labelled, out) = projects.show(job, path).for_scripts(), scored(job, path)
    model, flagged, fraud = shown["model"], out["prediction"] == "fraud", out["kind"] == "fraud"
    assert (shown["metric"], shown["auto_threshold"], shown["threshold_class"]) == ("f1", True, "ok")
    assert flagged.equals(out["probability:fraud"] >= 1 - shown["threshold"])
    for name, got in (("recall", flagged[fraud].mean()), ("precision", fraud[flagged].mean())):
        assert model["parts"][name]["interval"][0] < got < model["parts"][name]["interval"][1]
    assert labelled.score == pytest.approx(model["test_score"]) and '"fraud" rows' in labelled.words
    assert "no-better-than-guessing" not in [each.code for each in job.diagnostics]
    offered = threshold(open_evaluated(path), ViewRequest(job)).thresholds
    assert offered.recall(offered.automatic) == pytest.approx(model["parts"]["recall"]["score"])


def test_the_report_and_the_export_have_the_headline_and_the_threshold(job, path):
    project = modelbuilder.load(path)
    folder, start = project.export(path.with_name("out"), "onnx"), project.model.headline.split('"')[0]
    assert start.startswith("Finds ") and start in (folder / "MODEL_CARD.md").read_text("utf-8")
    assert start in project.report(path.with_name("report.html")).read_text("utf-8")
    assert json.loads((folder / "schema.json").read_text("utf-8"))["threshold"] == projects.show(job, path).threshold


def test_the_users_threshold_replaces_the_automatic_one_until_that_is_asked_for(job, path):
    before = projects.show(job, path).model
    projects.choose(job, path, threshold=0.5)
    out = scored(job, path)[1]
    assert (out["prediction"] == "fraud").equals(out["probability:fraud"] > 0.5)
    assert projects.show(job, path).model.headline != before.headline
    projects.choose(job, path, auto_threshold=True)
    assert projects.show(job, path).model == before

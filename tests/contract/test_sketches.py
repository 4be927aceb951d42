"""What makes each sketch hard really reaches the user."""

import json

import numpy as np
import pytest

import modelbuilder
from modelbuilder.engine.stored_run import open_run
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.registry import METRICS, SCENARIOS
from tests.cli import command
from tests.contract.samples.forecasting import SHOPS
from tests.contract.using import flags, scored, settings_of

forecasting = pytest.mark.parametrize("scenario", ["forecasting"], indirect=True)
detection = pytest.mark.parametrize("scenario", ["object-detection"], indirect=True)


@forecasting
def test_backtests_overlap_and_the_series_is_the_unit(trained):
    with ProjectStore.open(trained.project) as store:
        run = open_run(store)
        assert np.bincount(run.held.rows).max() == run.held.fold_count and len(set(run.held.units)) == SHOPS
        assert {run.record.trial(member).trainer for member in run.model("blend").members} == {"seasonal", "smoothing"}


@forecasting
def test_a_forecast_carries_on_from_newer_history(trained, worker, tmp_path):
    forecast = scored(worker, trained.project, trained.sample, tmp_path, horizon=6)
    assert list(forecast) == ["shop", "month", "prediction", "lower", "upper"]
    assert list(forecast["month"]) == [f"2024-{month:02}-01" for month in range(3, 9)] * SHOPS
    assert (forecast["lower"] < forecast["prediction"]).all() and (forecast["prediction"] < forecast["upper"]).all()


@forecasting
def test_a_diagnostic_of_its_own_is_raised_and_explained(scenario, own):
    with own.sample.data.open("a") as file:
        file.write("2023-12-01,new shop,5\n")
    words = command.screen("check", own.sample.data, *flags(scenario=scenario.name, **own.sample.options))
    assert "history-too-short" in words and '"new shop"' in words and "Ready to train" in words
    assert command.run("explain", "history-too-short")["title"] == "Too short a history"
    answer = command.run("predict", own.project, own.sample.data, "--out", own.project.with_name("next.csv"))
    assert [(each["code"], each["rows"]) for each in answer["diagnostics"]] == [("history-too-short", [577])]


@forecasting
def test_a_metric_may_share_its_name_with_another_scenarios(scenario, own):
    words = command.screen("train", own.project, "--metric", "rmse")
    assert "guessing the same as last season is off by" in words
    assert METRICS["rmse"] in SCENARIOS["regression"].metrics
    assert modelbuilder.load(own.project).runs[-1].declared_metric() in scenario.metrics


@detection
def test_check_counts_the_boxes_of_a_file_or_its_folder_and_names_bad_pictures(scenario, own, worker):
    boxes = [each["bbox"] for each in json.loads(own.sample.data.read_bytes())["annotations"]]
    own.sample.data = own.sample.data.parent
    (own.sample.data / "pictures" / "0.pgm").write_bytes(b"not a picture")
    final = worker.run("data.check", settings=settings_of(scenario, own.sample))
    assert final["result"]["boxes"] == {"count": len(boxes), "mean": pytest.approx(np.mean(boxes, axis=0))}
    assert [each["message"] for each in final["diagnostics"]] == ['1 picture is left out: "pictures/0.pgm".']


@detection
def test_a_row_for_each_box_and_one_for_a_picture_with_none(trained, worker, tmp_path):
    boxes = scored(worker, trained.project, trained.sample, tmp_path, min_confidence=0.0)
    assert list(boxes) == ["file", "prediction", "confidence", "x", "y", "width", "height"]
    assert list(boxes["file"]) == [f"{things}.pgm" for things in (0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4)]
    assert boxes.iloc[0, 1:].isna().all() and boxes.iloc[1:].notna().all(axis=None)

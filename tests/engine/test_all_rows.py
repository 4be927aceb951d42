"""Whichever split judges, the model that ships has seen every row, and the models that are scored have not."""

import numpy as np
import pytest

from modelbuilder.engine.stored_run import open_run
from modelbuilder.trainers.contract import ALL_ROWS, DataSummary
from tests.engine.tables import homes, plan, saved
from tests.engine.test_runs import predict
from tests.support import found


@pytest.mark.parametrize(
    ("data", "most", "sampled", "folds"),
    [
        ({"folds": 3}, None, False, [0, 1, 2]),
        ({"folds": 3}, 1, False, [0, ALL_ROWS]),
        ({"folds": 1}, None, False, [0, ALL_ROWS]),
        ({"folds": 1}, None, True, [0]),
        ({"folds": 3, "by_time": True}, None, True, [0, ALL_ROWS, 1, 2]),
        ({"folds": 1, "has_all_rows": False}, None, False, [0]),
    ],
)
def test_a_trial_is_fitted_on_all_rows_where_its_folds_would_miss_some(data, most, sampled, folds):
    summary = DataSummary(rows=100, objective="softmax", **{"has_all_rows": True} | data)
    assert summary.folds_to_fit(most, sampled) == folds


def test_a_model_by_time_ships_knowing_a_town_that_only_the_latest_rows_have(train, tmp_path):
    columns, latest = homes(600), np.arange(600) >= 540
    columns |= {"town": np.where(latest, "new", columns["town"]), "y": columns["y"] + 500 * latest}
    project, record, _ = train(
        saved(tmp_path / "data.csv", columns, training=plan(1, ["sdca"]), validation={"method": "time"})
    )
    newest = {name: values[latest] for name, values in columns.items()}
    assert np.abs(predict(project, newest)["prediction"] - newest["y"]).mean() < 100
    assert (newest["y"] - predict(project, newest, fold=0)["prediction"]).mean() > 400
    assert record.model().score > 200


def test_a_holdout_ships_what_its_held_out_rows_teach(train, tmp_path):
    settings = saved(tmp_path / "data.csv", homes(), training=plan(1, ["boosting"]), validation={"method": "holdout"})
    project, record, _ = train(settings)
    held = {name: values[open_run(project).held.rows] for name, values in homes().items()}
    shipped, judged = (np.std(predict(project, held, fold=fold)["prediction"] - held["y"]) for fold in (None, 0))
    assert shipped < 0.85 * judged and judged == pytest.approx(record.model().score, rel=0.05)


def test_a_trial_that_is_cut_short_of_all_rows_serves_only_as_the_first_model(train, tmp_path, pool, monkeypatch):
    start = pool.start
    monkeypatch.setattr(pool, "start", lambda trial, limit: start(trial.model_copy(update={"folds": [0]}), limit))
    settings = saved(tmp_path / "data.csv", homes(), training=plan(2, ["sdca"]), validation={"method": "holdout"})
    _, record, diagnostics = train(settings)
    assert [trial.status for trial in record.trials] == ["done", "stopped"]
    assert "320 of the 400" in found(diagnostics, "rows-sampled").message

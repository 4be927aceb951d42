"""How a run on a long table spends its time, and what it then says about the rows."""

import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from modelbuilder.engine import run, trainer_state
from modelbuilder.engine.budget import Budget
from modelbuilder.engine.stored_run import open_run
from modelbuilder.engine.task import task_for
from modelbuilder.engine.trainer_state import TrainerState
from modelbuilder.engine.trials import RunningTrials
from modelbuilder.export.sql.query import query
from modelbuilder.project.runs import RunRecord, TrialRecord
from modelbuilder.project.settings import TrainingSettings
from modelbuilder.tasks.table import prepare, validation
from modelbuilder.trainers.boosting import spec as boosting
from modelbuilder.trainers.contract import DataSummary, SearchState
from modelbuilder.trainers.registry import trainer_spec
from tests.engine.tables import examples_of, homes, plan, saved
from tests.engine.test_runs import codes, predict
from tests.export.running import on_sqlite
from tests.support import found

TRAINING_ROWS = 950_000
MILLION = DataSummary(rows=1_000_000, folds=1, objective="squared-error", numbers=13, has_all_rows=True, is_long=True)
MEASURED = {
    "sdca": {},
    "boosting": {"rounds": 150, "distance": 30, "converged": True, "round_seconds": 0.01, "set_up_seconds": 0.3},
    "network": {"epochs": 5, "best_epoch": 3, "epoch_seconds": 0.4},
}


def next_trial(trainer, seconds):
    rows = trainer.sample_rows(seconds)
    limit = rows if rows < trainer.all_rows else None
    return trainer.spec.propose(
        SearchState(trainer.summary, TrainingSettings(), trainer.trials, [], 1, seconds, 2, 0, limit)
    )


def after_its_first_trial(name, summary=MILLION):
    trainer = TrainerState(trainer_spec(name), summary, TRAINING_ROWS, named=False)
    first = {"settings": next_trial(trainer, 55).settings, "rows": trainer.sample_rows(55), "info": MEASURED[name]}
    trainer.trials.append(TrialRecord(id=1, trainer=name, name="", status="done", seconds=2, finished_at=5, **first))
    return trainer


@pytest.mark.parametrize("name", ["boosting", "network"])
def test_the_second_trial_gets_all_rows_and_all_the_time_if_its_speed_allows(name):
    trainer = after_its_first_trial(name)
    assert trainer.trials[0].rows == 100_000
    assert trainer.sample_rows(20) == TRAINING_ROWS and next_trial(trainer, 40).seconds == 40
    assert 100_000 < trainer.sample_rows(3) < 600_000


def test_a_first_forest_that_the_clock_cut_short_does_not_hold_the_long_one_back():
    trainer = after_its_first_trial("boosting")
    converged = next_trial(trainer, 40).settings["distance"]
    trainer.trials[0].info = MEASURED["boosting"] | {"distance": 3, "converged": False}
    assert next_trial(trainer, 40).settings["distance"] > converged / 2


def test_a_long_budget_is_shared_among_forests_and_rules_of_direction_keep_lightgbms_own_leaves():
    proposal = next_trial(after_its_first_trial("boosting"), 3600)
    assert proposal.seconds < 1800 and proposal.settings["in_blocks"]
    ruled = after_its_first_trial("boosting", MILLION.model_copy(update={"directions": {0: 1}}))
    assert not next_trial(ruled, 50).settings["in_blocks"]


@pytest.mark.parametrize(("cores", "for_one", "at_once"), [(2, 2, 1), (16, 16, 4), (3, 1, 3)])
def test_cores_go_to_few_trials_and_only_to_trainers_that_add_to_the_blend(cores, for_one, at_once):
    linear, trees, network = trainers = [after_its_first_trial(name) for name in MEASURED]
    record = SimpleNamespace(settings=SimpleNamespace(training=None), trials=[])
    recorder = SimpleNamespace(
        job=None, run=None, record=record, trainer_shares=lambda: {"network": 0.98, "sdca": 0.02}
    )
    pool = SimpleNamespace(cores=lambda here, name: for_one if name else cores)
    running = RunningTrials(pool, recorder, trainers, None, Budget(time.time(), 60, cores, None))
    assert [running.may_add(each, 50) for each in (linear, trees, network)] == [False, True, True]
    assert not running.may_add(trees, 3)
    for begun in range(at_once + 1):
        running.of = lambda trainer, begun=begun: [None] * begun
        assert running.may_add(trees, 50) == (begun < at_once)


@pytest.fixture
def long_settings(tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "CROSS_VALIDATED_ROWS", 1000)
    monkeypatch.setattr(trainer_state, "FIRST_SAMPLE_ROWS", (300, 300))
    return lambda columns, **patch: saved(tmp_path / "data.csv", columns, **patch)


def test_the_forest_on_all_rows_replaces_that_of_the_sample_and_a_query_gives_its_answers(
    train, long_settings, tmp_path, monkeypatch
):
    scheduled = boosting._scheduled
    monkeypatch.setattr(boosting, "_scheduled", lambda *given: scheduled(*given[:3], rounds=40))  # To fit in a query.
    columns, shop = homes(3400), np.arange(3400) % 13
    columns |= {"shop": np.char.add("s", shop.astype(str)), "y": (columns["y"] + 40 * np.sin(shop)).round(2)}
    settings = long_settings(columns, training={"trainers": ["boosting"], "seconds": 1000, "cores": 1})
    project, record, diagnostics = train(
        settings, stop_when=lambda event: event["type"] == "run" and len(event["run"].trials) > 1
    )
    assert [(trial.rows, trial.stands_in) for trial in record.trials[:2]] == [(300, True), (3060, False)]
    assert list(record.model().members) == [2] and "rows-sampled" not in codes(diagnostics)
    stored, some = open_run(project), {name: values[:30] for name, values in columns.items()}
    assert stored.weights(2)["1000/level_offsets"].any()
    calculation = next(task_for(record.scenario).calculations(stored, record.model(), 30_000))
    (tmp_path / "predict.sql").write_text(query(calculation, "sqlite", []), encoding="utf-8")
    answers = on_sqlite(tmp_path, pd.DataFrame(some))["prediction"]
    np.testing.assert_allclose(answers, predict(project, some)["prediction"], rtol=1e-5)


def test_the_network_goes_on_with_the_held_out_rows_after_they_have_scored_it(train, long_settings):
    project, record, diagnostics = train(long_settings(homes(1500), training=plan(1, ["network"])))
    held = {name: values[open_run(project).held.rows] for name, values in homes(1500).items()}
    shipped, judged = (
        np.mean((predict(project, held, fold=fold)["prediction"] - held["y"]) ** 2) for fold in (None, 0)
    )
    assert shipped < judged == pytest.approx(record.model().score ** 2, rel=1e-3)
    assert "rows-sampled" not in codes(diagnostics)


def test_a_blend_is_called_sampled_if_only_a_minor_member_saw_every_row(train, long_settings, monkeypatch):
    rows = {1: 300, 2: 1350}
    record = SimpleNamespace(trial=lambda member: SimpleNamespace(rows=rows[member]))
    blends = [SimpleNamespace(members={1: share, 2: 1 - share}) for share in (0.1, 0.5, 0.9)]
    assert [RunRecord.rows_trained_on(record, blend) for blend in blends] == [1350, 300, 300]
    monkeypatch.setattr(run.RunRecord, "rows_trained_on", lambda record, model: 300)
    diagnostics = train(long_settings(homes(1500), training=plan(1, ["sdca"])))[2]
    assert "Much of the model was trained on no more than a random 300 of" in found(diagnostics, "rows-sampled").message


def test_only_the_free_memory_limits_the_rows_and_later_ones_are_thinned(long_settings, tmp_path, monkeypatch):
    settings = long_settings(homes(1600))
    examples = examples_of(settings)
    monkeypatch.setattr(prepare, "LEAST_BYTES", 0)
    for free, rows in ((10**9, 1600), (300_000, 1200)):
        monkeypatch.setattr(prepare, "free_memory", lambda free=free: free)
        assert prepare.prepare_arrays(examples, settings, tmp_path / str(rows)).arrays.summary.rows == rows
    monkeypatch.setattr(validation, "HELD_OUT_LATEST_ROWS", 100)
    examples = examples_of(long_settings(homes(1600), validation={"method": "time"}))
    planned = validation.plan_validation(examples, np.arange(1600), settings, np.random.default_rng(0))
    [(training, held_out)] = planned.splits
    assert len(held_out) == 100 and 1279 <= training.max() < held_out.min()
    assert planned.description.startswith("100 of the latest rows")

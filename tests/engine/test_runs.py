"""Whole runs, with real trainer processes."""

import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error

from modelbuilder.engine import trainer_state
from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.stored_run import open_run
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.graph_runner import GraphRunner
from modelbuilder.targets.number.ranges.format_1 import ErrorScale
from modelbuilder.tasks.table import prepare
from tests.engine.tables import grades, homes, plan, saved
from tests.support import found, refused


def predict(project, columns, **which):
    model = GraphRunner(open_run(project).bundle(**which))
    return model.run({rule.name: columns[rule.name].tolist() for rule in model.rules})


def codes(diagnostics):
    return [each.code for each in diagnostics]


def test_the_same_seed_and_plan_give_the_same_model(train, tmp_path):
    def bytes_of(seed, cores):
        training = plan(6, ("sdca", "boosting", "network"), seed=seed, cores=cores)
        project, record, _ = train(saved(tmp_path / "data.csv", homes(200), training=training))
        assert len(record.trials) == 6
        return open_run(project).bundle().files

    assert bytes_of(1, cores=2) == bytes_of(1, cores=1) != bytes_of(2, cores=2)


def test_scores_come_from_each_folds_own_model_and_ranges_hold_on_new_rows(train, tmp_path):
    columns = homes(2000)
    project, record, diagnostics = train(saved(tmp_path / "data.csv", columns, training=plan(4)))
    run = open_run(project)
    held_out = run.held_out()
    assert root_mean_squared_error(run.held.labels, held_out.predicted) == pytest.approx(record.model().score)
    assert "no-better-than-guessing" not in codes(diagnostics)

    single = next(model.id for model in record.models if len(model.members) == 1)
    rows = run.held.rows[held_out.folds == 2]
    own = predict(project, {name: values[rows] for name, values in columns.items()}, model_id=single, fold=2)
    np.testing.assert_allclose(own["prediction"], run.held_out(single).predicted[held_out.folds == 2], rtol=1e-5)

    new = homes(3000, seed=1)
    answers = predict(project, new)
    inside, widths = (
        (answers["lower"] <= new["y"]) & (new["y"] <= answers["upper"]),
        answers["upper"] - answers["lower"],
    )
    assert 0.87 <= inside.mean() <= 0.94
    assert widths[new["town"] == "b"].mean() > 2 * widths[new["town"] != "b"].mean()


def test_labels_that_look_like_special_codes_are_just_names(train, tmp_path):
    names = ("-1", "-100", "4294967295")
    settings = saved(tmp_path / "data.csv", grades(names=names), scenario="classification", training=plan(2))
    project, record, _ = train(settings)
    new = grades(seed=1, names=names)
    assert sorted(record.classes) == sorted(names)
    assert (predict(project, new)["prediction"] == new["y"]).mean() > 0.8


def test_a_label_far_from_zero_keeps_its_precision(train, tmp_path):
    columns = homes()
    project, record, _ = train(saved(tmp_path / "data.csv", columns | {"y": columns["y"] + 1e12}, training=plan(2)))
    new = homes(seed=1)
    assert record.model().score < 60
    assert root_mean_squared_error(new["y"] + 1e12, predict(project, new)["prediction"]) < 60


def test_row_weights_decide_whose_labels_count(train, tmp_path):
    columns, trusted = homes(), np.arange(400) % 2 == 0
    columns |= {"y": np.where(trusted, columns["y"], 0), "trust": np.where(trusted, 1, 0.0001)}
    project, _, _ = train(saved(tmp_path / "data.csv", columns, training=plan(2), roles={"weight": "trust"}))
    new = homes(seed=1)
    assert root_mean_squared_error(new["y"], predict(project, new)["prediction"]) < 70


@pytest.mark.parametrize("metric", ["rmse", "accuracy"])
def test_noise_is_called_no_better_than_guessing(train, tmp_path, metric):
    make = homes if metric == "rmse" else grades
    _, _, diagnostics = train(saved(tmp_path / "data.csv", make() | {"y": make(seed=9)["y"]}, training=plan(8)))
    found(diagnostics, "no-better-than-guessing")


def test_coverage_is_measured_on_rows_that_did_not_set_the_range():
    def coverage(seed):
        errors = np.random.default_rng(seed).normal(size=200)
        return ErrorScale.constant(200).covered(np.arange(200), errors, Truth(np.zeros(200))).mean()

    shares = [coverage(seed) for seed in range(200)]
    assert np.mean(shares) == pytest.approx(0.9, abs=0.01)
    assert np.std(shares) > 0.03, "on the rows that set it, a range would always cover 90%"


def test_the_coverage_of_test_rows_is_that_of_the_shipped_ranges(train, tmp_path):
    new = homes(seed=1)
    new["y"] += 40
    sources = {"test": saved(tmp_path / "test.csv", new).source.model_dump()}
    project = train(saved(tmp_path / "data.csv", homes(), training=plan(1, ["sdca"]), sources=sources))[0]
    answers = predict(project, new)
    covered = np.mean((answers["lower"] <= new["y"]) & (new["y"] <= answers["upper"]))
    assert project.run().model().test_coverage == pytest.approx(covered) and covered < 0.85


def test_a_test_file_is_scored_through_the_shipped_graph(train, tmp_path):
    new = homes(seed=1)
    new["area"][0] = np.nan
    test_source = saved(tmp_path / "test.csv", new | {"area": ["large", *new["area"][1:]]}).source.model_dump()
    settings = saved(tmp_path / "data.csv", homes(), training=plan(2), sources={"test": test_source})
    project, _, diagnostics = train(settings)
    assert found(diagnostics, "value-unreadable").message.startswith("In the test data:")
    assert project.run().model().test_score == pytest.approx(
        root_mean_squared_error(new["y"], predict(project, new)["prediction"])
    )


def test_training_longer_keeps_the_trials_unless_the_folds_changed(train, tmp_path):
    settings = saved(tmp_path / "data.csv", homes(), training=plan(2, ["boosting"]))
    project, first, _ = train(settings)
    _, longer, _ = train(settings, project)
    assert (longer.id, longer.trials[:2]) == (first.id, first.trials)
    assert len({trial.name for trial in longer.trials}) == 4
    _, reshuffled, said = train(settings.patched({"training": {"seed": 5}}), project)
    assert (reshuffled.id, len(reshuffled.trials)) == (first.id + 1, 2)
    assert "Run 1" in found(said, "run-not-continued").message


def test_training_longer_goes_by_what_the_rules_read_and_not_by_how_they_are_stored(train, tmp_path):
    columns = homes() | {"dose": [f"{1 + at % 7},{at % 800 + 101}" for at in range(len(homes()["y"]))]}
    settings = saved(tmp_path / "data.csv", columns, training=plan(1, ["boosting"]))
    project, first, _ = train(settings.patched({"columns": {"dose": {"decimal": ","}}}))
    older = [{key: each for key, each in rule.items() if key not in ("usual", "mend")} for rule in first.columns]
    project.save_run(first.model_copy(update={"columns": older}))
    _, longer, _ = train(first.settings, project)
    assert (longer.id, longer.columns) == (first.id, first.columns)
    assert train(settings.patched({"columns": {"dose": {"decimal": "."}}}), project)[1].id == first.id + 1


def test_stop_keeps_the_best_so_far(train, tmp_path):
    settings = saved(tmp_path / "data.csv", homes(), training=plan(500))
    project, record, _ = train(settings, stop_when=lambda event: event["type"] == "run" and event["run"].models)
    assert record.status == "stopped"
    assert np.isfinite(predict(project, homes(5))["prediction"]).all()


def test_a_run_ends_early_when_nothing_helps(train, tmp_path, monkeypatch):
    monkeypatch.setattr("modelbuilder.engine.budget.MANY_TRIALS", 0)
    settings = saved(tmp_path / "data.csv", homes(40), training={"trainers": ["boosting"], "seconds": 250})
    found(train(settings)[2], "stopped-early")


def test_too_little_time_is_overrun_for_a_model_from_each_trainer_named(train, tmp_path):
    settings = saved(tmp_path / "data.csv", homes(), training={"trainers": ["sdca", "boosting"], "seconds": 0.001})
    _, record, diagnostics = train(settings)
    assert {trial.trainer for trial in record.trials if trial.status == "done"} == {"sdca", "boosting"}
    found(diagnostics, "time-overrun")


def test_samples_grow_and_rows_beyond_the_cap_are_owned_up_to(train, tmp_path, monkeypatch):
    monkeypatch.setattr(prepare, "MAX_ROWS", 3000)
    monkeypatch.setattr(trainer_state, "FIRST_SAMPLE_ROWS", (200, 200))
    settings = saved(
        tmp_path / "data.csv", homes(4000), training={"trainers": ["boosting"], "seconds": 1000, "cores": 1}
    )
    _, record, diagnostics = train(
        settings, stop_when=lambda event: event["type"] == "run" and len(event["run"].trials) > 2
    )
    assert [trial.rows for trial in record.trials[:3]] == [200, 1600, 2400]
    assert "4,000" in found(diagnostics, "rows-sampled").message


def test_a_trainer_with_nothing_to_read_is_left_out(train, tmp_path):
    _, record, diagnostics = train(saved(tmp_path / "data.csv", homes(), training=plan(1, ["sdca", "encoder"])))
    found(diagnostics, "trainer-unsuited")
    assert [trial.trainer for trial in record.trials] == ["sdca"]
    with refused("no-trainer-finished"):
        train(saved(tmp_path / "data.csv", homes(), training=plan(1, ["encoder"])))


@pytest.mark.parametrize("training", [{"metric": "auc"}, {"trainers": ["forest"]}])
def test_settings_that_do_not_fit_are_refused(train, tmp_path, training):
    with refused("setting-invalid"):
        train(saved(tmp_path / "data.csv", homes(), training=training))


def test_a_project_without_data_is_refused(train):
    with refused("no-trainer-finished"):
        train(Settings())


def test_an_unknown_model_is_refused(train, tmp_path):
    project, _, _ = train(saved(tmp_path / "data.csv", homes(), training=plan(1, ["sdca"])))
    with refused("model-unavailable"):
        open_run(project).bundle("trial-9")

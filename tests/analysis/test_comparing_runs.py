"""Two runs are compared only on rows that are fair to both."""

import shutil
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modelbuilder
from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.run_comparison import FairRows, Side, judge
from modelbuilder.api.options import settings_from
from modelbuilder.engine.held_out import Truth
from modelbuilder.jobs import updating
from modelbuilder.project.steps import RenameClasses
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.worker.client import Worker
from tests.cli import command
from tests.fixtures.made_up import write_training_data
from tests.support import found, refused


def people(seed, count, later=False):
    """Later rows spend more, and have a plan of their own whose members stay."""
    random = np.random.default_rng(seed)
    spend, plan = random.normal(later * 1.5, 1, count), random.choice(["a", "b", *["family"] * 2 * later], count)
    leaves = 3 * spend - 12 * (plan == "family") + random.logistic(size=count) > 0
    rows = {"id": [f"p{seed}-{n}" for n in range(count)], "spend": spend.round(4), "plan": plan}
    return pd.DataFrame(rows | {"age": random.uniform(20, 70, count).round(2), "churn": np.where(leaves, "yes", "no")})


OLD, NEW, LATER = people(0, 150), people(1, 200, later=True), people(2, 120, later=True)
RUNS = [
    {},
    {"append": "new.csv", "replace_by": "id"},
    {"compute": "twice=2 * [spend]", "ignore": "spend"},
    {"validation": "time"},
    {"label": "age", "validation": "auto"},
]


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        yield worker
    worker.join()


@pytest.fixture(scope="module")
def project(worker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    OLD.to_csv(folder / "old.csv", index=False)
    twins, corrected = OLD[:10].assign(id=lambda rows: rows["id"] + "x"), OLD[10:15].assign(age=33.0)
    pd.concat([NEW, twins, corrected]).to_csv(folder / "new.csv", index=False)
    pd.concat([OLD[20:30], NEW[:10], LATER]).to_csv(folder / "later.csv", index=False, sep=";", decimal=",")
    path, options = folder / "p.mbproj", {"label": "churn", "trainers": "sdca", "max_trials": 1, "time": 200}
    settings = settings_from(options | {"validation": "cross-validation"}, folder / "old.csv")
    ProjectStore.create(path, settings).close()
    for options in RUNS:
        settings = settings_from(
            options | ({"append": folder / "new.csv"} if "append" in options else {}), base=settings
        )
        assert worker.run("training.train", project=path, settings=settings, started_at=time.time())["ok"]
    return path


@pytest.fixture
def compare(worker, project):
    def run(*runs, data=None, path=project, **args):
        source = data and {"path": str(path.parent / data)}
        final = worker.run("updating.compare", project=path, runs=runs, source=source, **args)
        return final["result"], final["diagnostics"]

    return run


def test_a_file_is_judged_without_the_rows_that_either_run_saw(compare, tmp_path):
    result, findings = compare(2, 1, data="later.csv", out=tmp_path / "rows.csv")
    assert (result["better"], result["rows"], found(findings, "rows-seen-in-training").count) == (2, 120, 20)
    assert [each["run"] for each in result["scores"]] == [2, 1]
    listed, (new, old) = pd.read_csv(tmp_path / "rows.csv"), (each["score"] for each in result["scores"])
    assert len(listed) == result["differing"] and (listed["Run 1"] != listed["Run 2"]).all()
    assert (listed["Right"] == "Run 2").sum() - (listed["Right"] == "Run 1").sum() == round(120 * (new - old))
    assert list(listed["id"]) == list(LATER["id"][listed["Row"] - 22])


def test_without_a_file_only_rows_that_are_really_new_to_the_old_model_count(compare):
    for new_run in (2, 3):
        result = compare(1, new_run)[0]
        assert (result["better"], result["rows"]) == (new_run, len(NEW))
        assert {row[0] for row in result["table"]["rows"]} == {"new.csv"}


def test_runs_on_the_same_data_are_compared_where_both_held_rows_out(compare):
    result = compare(2, 3)[0]
    assert (result["better"], result["suggested"], result["rows"]) == (None, None, 360)


def test_what_cannot_be_compared_gets_a_plain_message(compare, project):
    for runs, data, words in [
        ((3, 4), None, "validated in different ways"),
        ((4, 5), None, "do not predict the same thing"),
        ((2, 2), None, "two different runs"),
        ((1, 2), "new.csv", "no labelled row that is new"),
    ]:
        assert words in found(compare(*runs, data=data)[1], "runs-not-comparable").message
    assert not compare(1, 2, data="later.csv", out=project.parent / "new.csv", force=True)[0]


def test_a_scenario_need_not_offer_comparisons(project, monkeypatch):
    monkeypatch.setitem(SCENARIOS, "classification", replace(SCENARIOS["classification"], fair_rows=None))
    with refused("runs-not-comparable"):
        updating.compare(None, project, [1, 2])


def test_the_changes_name_new_categories_and_shifted_columns(worker, project):
    with ProjectStore.open(project) as store:
        settings = store.run(2).settings
    result = worker.run("updating.changes", project=project, settings=settings, tables=["append 1"], run=1)["result"]
    assert (result["added"], result["replaced"], result["new_classes"]) == (210, 5, [])
    assert result["new_categories"] == {"plan": ["family"]} and set(result["shifted"]) == {"spend", "plan"}
    now, before = (each["churn"].eq("yes").mean() for each in (pd.concat([NEW, OLD[:15]]), OLD.drop(range(10, 15))))
    assert result["label"] in {
        f'"churn" is "yes" in {now:.1%} of the new rows, against {before:.1%} before.',
        f'"churn" is "no" in {1 - now:.1%} of the new rows, against {1 - before:.1%} before.',
    }


def test_the_changes_give_the_median_of_a_number_label(worker, project):
    with ProjectStore.open(project) as store:
        settings = store.run(2).settings.patched({"roles": {"label": "spend"}})
    result = worker.run("updating.changes", project=project, settings=settings, tables=["append 1"])["result"]
    now, before = pd.concat([NEW, OLD[:15]])["spend"].median(), OLD.drop(range(10, 15))["spend"].median()
    assert result["label"] == f'The median of "spend" is {now:.4g} in the new rows, against {before:.4g} before.'


def test_the_command_prints_a_verdict_and_its_fields(project):
    words = ("compare", project, "--runs", 1, 2, "--data", project.parent / "later.csv")
    text, answer = command.screen(*words), command.run(*words)
    assert (answer["better"], answer["rows"], [each["run"] for each in answer["scores"]]) == (2, 120, [1, 2])
    assert "Run 2 is better." in text and "rows of later.csv" in text
    assert f"differ in {answer['differing']} rows" in text


def with_runs(worker, folder, rows, *changes, **options):
    """A project with a first run, and one more for each function that changes the settings."""
    rows.to_csv(folder / "old.csv", index=False)
    settings = settings_from({"trainers": "sdca", "max_trials": 1, "time": 200, **options}, folder / "old.csv")
    ProjectStore.create(path := folder / "p.mbproj", settings).close()
    for change in (lambda same: same, *changes):
        assert worker.run("training.train", project=path, settings=change(settings), started_at=time.time())["ok"]
    return path


def test_renamed_classes_are_compared_but_merged_ones_are_not(worker, compare, tmp_path):
    def renaming(**names):
        return lambda settings: settings.with_step(RenameClasses(column="churn", names=names), None)

    rows = OLD.assign(churn=OLD["churn"].mask(OLD["age"] > 60, "paused"))
    changes = renaming(yes="left", no="yes"), renaming(paused="no")
    path = with_runs(worker, tmp_path, rows, *changes, label="churn")
    LATER.to_csv(tmp_path / "later.csv", index=False)
    for data in (None, "later.csv"):
        result = compare(1, 2, data=data, path=path)[0]
        # The folds follow the classes' order, so a few held-out answers differ.
        assert result["better"] is None and result["differing"] < result["rows"] / 10
        assert result["scores"][0]["score"] == pytest.approx(result["scores"][1]["score"], abs=0.03)
        found(compare(1, 3, data=data, path=path)[1], "runs-not-comparable")


def test_a_file_is_judged_with_its_own_related_table(worker, compare, tmp_path):
    later = people(2, 120)
    for name, rows in (("spending", OLD), ("fresh", later)):
        rows[["id", "spend"]].to_csv(tmp_path / f"{name}.csv", index=False)
    later.drop(columns="spend").to_csv(tmp_path / "later.csv", index=False)
    joined = partial(settings_from, {"join": tmp_path / "spending.csv", "join_on": "id"}, None)
    path = with_runs(worker, tmp_path, OLD.drop(columns="spend"), joined, label="churn")
    fresh = [{"path": str(tmp_path / "fresh.csv")}]
    assert compare(1, 2, data="later.csv", path=path, join=fresh)[0]["better"] == 2
    assert "go with a file" in found(compare(1, 2, path=path, join=fresh)[1], "runs-not-comparable").message


def test_validation_by_time_does_not_count_against_the_run_with_the_latest_rows(worker, compare, tmp_path):
    day, noise = np.arange(731), np.random.default_rng(0).normal(size=(2, 731))
    rows = pd.DataFrame({"day": pd.Timestamp("2022-01-01") + pd.to_timedelta(day, "D"), "x": noise[0].round(3)})
    rows["sales"] = (100 + 9 * np.sin(day / 40) + 3 * noise[0] + noise[1]).round(2)
    rows[700:].to_csv(tmp_path / "month.csv", index=False)
    rows[700:707].to_csv(tmp_path / "week.csv", index=False)
    updates = (partial(settings_from, {"append": tmp_path / name}, None) for name in ("month.csv", "week.csv"))
    path = with_runs(worker, tmp_path, rows[:700], *updates, label="sales", time_column="day")
    for run, count in ((2, 31), (3, 7)):
        result = compare(1, run, path=path)[0]
        assert (result["better"], result["suggested"], result["rows"]) == (None, run, count)
        assert "nor the latest rows" in result["basis"]


def test_rows_that_were_all_replaced_are_judged_in_their_new_versions(worker, compare, tmp_path):
    people(1, 150, later=True).assign(id=OLD["id"]).to_csv(tmp_path / "new.csv", index=False)
    replaced = partial(settings_from, {"append": tmp_path / "new.csv", "replace_by": "id"}, None)
    result = compare(1, 2, path=with_runs(worker, tmp_path, OLD, replaced, label="churn"))[0]
    assert (result["better"], result["rows"]) == (2, 150) and "the same subjects" in result["basis"]
    assert {row[0] for row in result["table"]["rows"]} == {"new.csv"}


def test_an_update_keeps_every_choice_and_names_the_files_that_going_back_left_out(worker, tmp_path):
    choices = {"ignore": "plan", "kind": {"visits": "category"}, "validation": "holdout", "metric": "f1"}
    choices |= {"compute": "twice=2 * [spend]", "filter": "[age] > 22"}
    old, second, third = (people(seed, 150).assign(visits=np.arange(150) % 9) for seed in range(3))
    second.to_csv(tmp_path / "second.csv", index=False)
    third.iloc[:, ::-1].rename(columns=str.upper).to_csv(tmp_path / "third.csv", index=False, sep=";", decimal=",")
    appended = partial(settings_from, {"append": tmp_path / "second.csv"}, None)
    path = with_runs(worker, tmp_path, old, appended, label="churn", **choices)
    assert worker.run("projects.restore_run", project=path, run=1)["ok"]
    assert worker.run("projects.choose", project=path, positive="no", threshold=0.3)["ok"]

    answer = command.run("train", path, "--append", tmp_path / "third.csv")
    assert "second.csv" in found(answer["diagnostics"], "files-left-out").message
    assert (answer["earlier_run"], answer["changes"]["added"]) == (1, 150)
    assert (answer["comparison"]["metric"], answer["comparison"]["better"]) == ("f1", None)
    assert answer["comparison"]["suggested"] == 3 and 'Both predict "no" from 30% up' in answer["comparison"]["detail"]
    with ProjectStore.open(path) as store:
        before, after = store.run(1), store.run(3)
    assert after.settings.with_steps(after.settings.steps[:-1]) == before.settings
    assert [(each["name"], each["kind"]) for each in after.columns] == [(c["name"], c["kind"]) for c in before.columns]
    assert (after.positive, after.threshold) == ("no", 0.3)


def test_equally_good_models_are_seldom_told_apart_even_if_rows_come_in_groups(project):
    target, random, called = open_evaluated(project, 2).target, np.random.default_rng(0), 0
    for _ in range(200):
        units = np.arange(30).repeat(10)
        truth, right = Truth(np.ones(300, int), units=units), (random.random((2, 30)) < 0.7)[:, units]
        sides = [Side(target, np.eye(2)[each * 1], truth) for each in right]
        called += judge(FairRows(tuple(sides), "", {}, np.flatnonzero(right[0] != right[1]))).better is not None
    assert called <= 16


def test_a_project_of_format_1_is_updated_with_a_frame_and_compared_in_python(tmp_path, compare, worker):
    path = Path(shutil.copy(Path(__file__).parents[1] / "fixtures" / "format-1" / "classification.mbproj", tmp_path))
    write_training_data(tmp_path, "classification")
    data = tmp_path / "classification.csv"
    old = pd.read_csv(data, sep=None, engine="python", dtype=str, keep_default_na=False)
    more, later = (old[:40].assign(area=np.arange(40) * 3.7 + start) for start in (31.01, 32.02))
    project = modelbuilder.load(path)
    project.train(append=more, trainers="sdca", max_trials=1)
    assert project.update["changes"]["added"] == project.update["comparison"]["rows"] == 40
    assert project.compare((1, 2), pd.concat([old[-30:], later]))["rows"] == 40

    data.unlink()
    assert worker.run("projects.embed", project=path, embedded=False)["ok"]
    later.to_csv(tmp_path / "later.csv", index=False)
    found(compare(1, 2, data="later.csv", path=path)[1], "training-rows-unknown")
    project.restore(1)
    assert project.summary()["run"] == 1 and not project.settings.steps

"""Every scenario can be checked, trained, stopped and killed."""

import queue
import time

import psutil
import pytest

import modelbuilder
from modelbuilder.scenarios.options import SHARED
from modelbuilder.scenarios.registry import SCENARIOS
from tests.cli import command
from tests.contract.samples import write_sample
from tests.contract.using import PLAN, assert_alike, codes, flags, result_of, scored, settings_of
from tests.support import found, refused


def test_check_describes_the_data_that_training_uses(scenario, trained):
    checked = command.run("check", trained.sample.data, *flags(scenario=scenario.name, **trained.sample.options))
    assert (checked["scenario"], checked["rows_used"]) == (scenario.name, trained.summary["rows_used"])
    assert checked["rows_used"] > 0 and set(codes(checked)) <= set(codes(trained.summary))


def test_data_that_is_absent_or_of_no_use_is_refused_plainly(scenario, own, worker):
    own.sample.data = own.project.with_name("other.csv")
    found(worker.run("data.check", settings=settings_of(scenario, own.sample))["diagnostics"], "file-not-found")
    own.sample.data.write_text("nothing,useful\n1,2\n")
    final = worker.run("data.check", settings=settings_of(scenario, own.sample))
    assert not final["ok"] and "internal-error" not in codes(final)


def test_it_beats_its_baseline(scenario, trained):
    model, sign = trained.summary["model"], 1 if scenario.metrics[0].higher_is_better else -1
    assert sign * model["score"] >= sign * trained.sample.good_score > sign * model["baseline"]
    assert model["interval"][0] <= model["score"] <= model["interval"][1]
    assert [trial["status"] for trial in trained.summary["trials"]] == ["done"] * PLAN["max_trials"]
    assert "no-better-than-guessing" not in codes(trained.summary)


def test_a_fixed_plan_repeats(scenario, trained, worker, tmp_path):
    project, settings = tmp_path / "again.mbproj", settings_of(scenario, trained.sample, **PLAN)
    result_of(worker, "training.train_new", project=project, settings=settings, started_at=time.time())
    assert modelbuilder.load(project).model.score == trained.summary["model"]["score"]
    assert_alike(*(scored(worker, each, trained.sample, tmp_path) for each in (project, trained.project)), 0)


def test_training_longer_carries_on(own):
    project = modelbuilder.load(own.project)
    (before,) = project.runs
    (after,) = project.train(longer=True, max_trials=2).runs
    assert after.trials[: len(before.trials)] == before.trials != after.trials
    assert after.trials[-1].status == after.status == "done"


def interrupt(worker, scenario, folder, when, kill_after):
    """Start a long run, and stop it at the first event that fits. Return its final event and its sample."""
    sample, events = write_sample(scenario.name, folder), queue.SimpleQueue()

    def hear(event):
        if when(event):
            worker.stop(event["job"], kill_after)
        events.put(event)

    args = {"project": folder / "stopped.mbproj", "settings": settings_of(scenario, sample, time=200)}
    worker.submit("training.train_new", hear, started_at=time.time(), **args)
    return next(event for event in iter(events.get, None) if event["type"] == "finished"), sample


def has_a_model(event):
    return event["type"] == "run" and event["run"]["models"]


def test_stopping_early_leaves_a_usable_model_or_nothing(scenario, worker, tmp_path):
    final, sample = interrupt(worker, scenario, tmp_path, lambda event: event["type"] == "trial-progress", None)
    assert final["stopped"] and not [each for each in final["diagnostics"] if each["severity"] == "error"]
    if final["ok"]:
        assert len(scored(worker, tmp_path / "stopped.mbproj", sample, tmp_path))
    else:
        assert not list(tmp_path.glob("*stopped*"))


@pytest.mark.parametrize(("kill_after", "status"), [(None, "stopped"), (0, "running")], ids=["stopped", "killed"])
def test_an_interrupted_run_still_predicts(scenario, worker, tmp_path, kill_after, status):
    def due(event):
        if has_a_model(event) and kill_after == 0:
            psutil.Process(worker.pid).kill()
        return has_a_model(event)

    final, sample = interrupt(worker, scenario, tmp_path, due, kill_after)
    project = modelbuilder.load(tmp_path / "stopped.mbproj")
    assert final["stopped"] and [run.status for run in project.runs] == [status]
    assert len(scored(worker, project.path, sample, tmp_path))


def test_options_that_it_lacks_are_refused(scenario, tmp_path):
    sample = write_sample(scenario.name, tmp_path)
    others = {name for each in SCENARIOS.values() for name in each.setting_options} | SHARED.keys()
    for name in others - scenario.setting_options.keys() - set(scenario.ignores):
        with refused("setting-invalid") as caught:
            settings_of(scenario, sample, **{name: "1"})
        assert name.replace("_", "-") in caught[0].message


def test_the_worker_checks_the_settings_that_the_window_gives_it(scenario, trained, worker):
    settings = settings_of(scenario, trained.sample)
    patches = [{"options": {"colour": "red"}}]
    for option in scenario.setting_options.values():
        section, name = option.path.partition(".")[::2]
        patches += [{section: {name: None}}] if option.required else []
        patches += [{section: {name: option.minimum - 1}}] if option.minimum is not None else []
    for patch in patches:
        code = "label-not-chosen" if patch == {"roles": {"label": None}} else "setting-invalid"
        found(worker.run("data.check", settings=settings.patched(patch))["diagnostics"], code)


def test_a_final_test_is_scored_or_refused(scenario, own, worker):
    settings = settings_of(scenario, own.sample, max_trials=1, time=200).patched({"validation": {"test_share": 0.2}})
    final = worker.run("training.train", project=own.project, settings=settings, started_at=time.time())
    project = modelbuilder.load(own.project)
    if scenario.takes("test_share"):
        assert final["ok"] and project.model.test_score is not None
    else:
        assert "test rows" in found(final["diagnostics"], "setting-invalid").message and len(project.runs) == 1

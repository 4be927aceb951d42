"""Every scenario's project can be copied, changed and used without its data."""

import shutil
import time

import modelbuilder
from modelbuilder.data.data_files import data_files
from modelbuilder.scenarios.registry import SCENARIOS
from tests.cli import command
from tests.contract.using import assert_alike, codes, result_of, scored
from tests.support import found


def remove_the_data(own):
    for path in set(own.project.parent.iterdir()) - {own.project}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def test_a_copy_works_with_the_data_gone(scenario, own, worker, tmp_path):
    before, copy = scored(worker, own.project, own.sample, tmp_path), tmp_path / "copy.mbproj"
    result_of(worker, "projects.save_as", project=own.project, path=copy)
    shutil.rmtree(own.project.parent)
    shown = command.run("show", copy)
    assert found(shown["diagnostics"], "data-missing") and shown["model"] == own.summary["model"]
    assert_alike(scored(worker, copy, own.sample, tmp_path), before, 0)
    assert result_of(worker, "report.write", project=copy, out=tmp_path / "report.html")
    assert result_of(worker, "export.write", project=copy, format=scenario.export_formats[0].name, out=tmp_path / "out")


def test_a_change_in_any_file_of_the_data_is_noticed(own, worker):
    assert "data-changed" not in codes(worker.run("projects.show", project=own.project))
    settings = modelbuilder.load(own.project).settings
    *_, last = own.sample.data, *data_files(settings.source, settings).values()
    last.write_bytes(last.read_bytes()[:-3])
    found(worker.run("projects.show", project=own.project)["diagnostics"], "data-changed")


def test_a_project_that_holds_its_data_trains_longer_without_the_original(own, worker):
    result_of(worker, "projects.embed", project=own.project, embedded=True)
    remove_the_data(own)
    assert not {"data-missing", "data-changed"} & set(codes(worker.run("projects.show", project=own.project)))
    settings = modelbuilder.load(own.project).settings.patched({"training": {"max_trials": 1}})
    run = result_of(
        worker, "training.train", project=own.project, settings=settings, started_at=time.time(), resume=True
    )
    assert run["run"]["id"] == 1 and len(run["run"]["trials"]) > len(own.summary["trials"])


def test_another_trial_can_be_chosen_and_outlives_compacting(own, worker, tmp_path):
    *_, worst = (model for model in own.summary["models"] if model["id"] != own.summary["model"]["id"])
    project = modelbuilder.load(own.project)
    before = scored(worker, own.project, own.sample, tmp_path)
    result_of(worker, "projects.choose", project=own.project, model=worst["id"])
    chosen = scored(worker, own.project, own.sample, tmp_path)
    assert (project.model.id, project.model.score) == (worst["id"], worst["score"]) and not chosen.equals(before)
    result_of(worker, "projects.drop_weights", project=own.project)
    assert_alike(scored(worker, own.project, own.sample, tmp_path), chosen, 0)
    assert result_of(worker, "analysis.view", project=own.project, name="summary")
    result_of(worker, "projects.choose", project=own.project, model=own.summary["model"]["id"])
    assert_alike(scored(worker, own.project, own.sample, tmp_path), before, 0)


def test_a_choice_that_it_does_not_offer_is_refused(own, worker):
    final = worker.run("projects.choose", project=own.project, model="trial-999")
    assert "trial-999" in found(final["diagnostics"], "setting-invalid").message
    if not any(option.name == "threshold" for option in SCENARIOS[own.summary["scenario"]].choose_options):
        found(worker.run("projects.choose", project=own.project, threshold=0.3)["diagnostics"], "setting-invalid")

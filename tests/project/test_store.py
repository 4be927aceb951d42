import sqlite3
from contextlib import closing

import numpy as np
import pytest

from modelbuilder.jobs import projects
from modelbuilder.project import blobs, recovery
from modelbuilder.project.lock import ProjectLock
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from tests.support import refused


def test_settings_view_and_runs_come_back(job, project, data):
    settings = projects.open(job, project).settings.patched({"columns": {"'; DROP TABLE runs": {"role": "ignore"}}})
    projects.save(job, project, settings, {"step": "train"})
    state = projects.open(job, project)
    assert (state.settings, state.view, state.current) == (settings, {"step": "train"}, 1)
    assert state.runs[0].settings.source.path == str(data)
    assert state.runs[0].model().members == {1: 0.5, 2: 0.5}
    assert sorted(path.name for path in project.parent.iterdir()) == ["data", "homes.mbproj"]


@pytest.mark.parametrize("name", ["a?b=1#c%20.mbproj", "größe 家.mbproj"])
def test_any_file_name_will_do(tmp_path, name):
    ProjectStore.create(tmp_path / name, Settings(roles={"label": "x"})).close()
    assert [path.name for path in tmp_path.iterdir()] == [name]
    with ProjectStore.open(tmp_path / name) as store:
        assert store.settings().label == "x"


def test_arrays_come_back_exactly_from_their_chunks(project, monkeypatch):
    monkeypatch.setattr(blobs, "CHUNK_BYTES", 1000)
    arrays = {
        "strided": np.arange(6000, dtype=np.float32).reshape(60, 100).T[::2],
        "big-endian": np.arange(5, dtype=">i4"),
        "scalar": np.array(np.nan),
        "empty": np.zeros((0, 3), np.float16),
        "flags": np.array([True, False]),
    }
    with ProjectStore.open(project, write=True) as store:
        store.save_run(store.run(), {"features": arrays})
        back = store.arrays(1, "features")
        assert store.arrays(1, "absent") == {}
    assert list(back) == list(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(back[name], array.astype(array.dtype.newbyteorder("=")), strict=True)
    with closing(sqlite3.connect(project)) as sql:
        assert sql.execute("SELECT max(position) FROM chunks").fetchone() == (11,)


def test_objects_are_refused_and_the_whole_save_undone(project):
    with ProjectStore.open(project, write=True) as store:
        with pytest.raises(TypeError):
            store.save_run(store.run().model_copy(update={"name": "new"}), {"rows": {"x": np.array([object()])}})
        assert store.run().name == "Run 1"


def test_equal_arrays_are_stored_once_and_outlive_either_run(project):
    before = project.stat().st_size
    with ProjectStore.open(project, write=True) as store:
        weights = store.arrays(1, "weights/1")
        store.save_run(store.run().model_copy(update={"id": 2}), {"weights/1": weights})
        assert project.stat().st_size < before + 20_000
        store.delete_run(1)
        np.testing.assert_array_equal(store.arrays(2, "weights/1")["w"], weights["w"])
    assert project.stat().st_size < before - 150_000


def test_history_names_restores_and_deletes(job, project, add_run):
    with ProjectStore.open(project, write=True) as store:
        store.save_settings(store.settings().patched({"training": {"seed": 7}}))
        add_run(store)
    assert projects.rename_run(job, project, 1, " First\ntry ").runs[0].name == "First try"
    assert projects.open(job, project).current == 2
    state = projects.restore_run(job, project, 1)
    assert (state.current, state.settings.training.seed) == (1, 0)
    assert projects.delete_run(job, project, 1).current == 2
    assert projects.delete_run(job, project, 2).current is None
    with ProjectStore.open(project) as store:
        assert store.next_run_id() == 3
        with refused("no-model"):
            store.run()
    with refused("no-model"):
        projects.delete_run(job, project, 2)


def test_a_run_that_came_to_nothing_does_not_hide_the_last_model(project):
    with ProjectStore.open(project, write=True) as store:
        store.save_run(store.run().model_copy(update={"id": 2, "models": [], "winner": None, "status": "running"}))
        assert store.run().id == 1


def test_dropping_weights_keeps_what_the_winner_and_the_choice_need(job, project, add_run):
    with ProjectStore.open(project, write=True) as store:
        add_run(store)
    projects.choose(job, project, 2, model="trial-3")
    state = projects.drop_weights(job, project)
    assert state.bytes_before - state.bytes > 90_000
    first, second = state.runs
    assert [model.id for model in first.models] == ["blend", "trial-1", "trial-2"]
    assert [(trial.has_weights, trial.score) for trial in first.trials] == [(True, 1), (True, 1), (False, 1)]
    assert len(second.models) == 4
    with ProjectStore.open(project) as store:
        assert [bool(store.arrays(run, "weights/3")) for run in (1, 2)] == [False, True]
        assert store.arrays(1, "scores/3"), "the blend's held-out predictions need these"


def test_choices_are_checked_and_kept(job, project, add_run):
    with refused("setting-invalid"):
        projects.choose(job, project, model="trial-9")
    with refused("setting-invalid"):
        projects.choose(job, project, threshold=0.3)
    with ProjectStore.open(project, write=True) as store:
        add_run(store, classes=["no", "yes"])
    projects.choose(job, project, threshold=0.3)
    run = projects.choose(job, project, model="trial-2").runs[1]
    assert (run.model().id, run.threshold) == ("trial-2", 0.3)
    run = projects.choose(job, project, model="blend", threshold=0.5).runs[1]
    assert (run.chosen, run.threshold) == (None, None)


def test_force_replaces_a_project(job, project):
    with refused("output-exists"):
        projects.create(job, project, Settings())
    state = projects.create(job, project, Settings(roles={"label": "other"}), force=True)
    assert (state.settings.label, state.runs) == ("other", [])
    assert state.bytes < 100_000


def test_an_unnamed_project_is_recoverable_until_it_is_discarded(job, project, data, tmp_path, monkeypatch):
    monkeypatch.setenv("MODELBUILDER_HOME", str(tmp_path / "home"))
    state = projects.create(job, None, Settings.model_validate({"source": {"path": str(data)}}))
    unnamed = state.project
    assert state.unnamed
    with ProjectLock(unnamed):
        assert projects.recoverable(job).projects == []
    assert [(each.project, each.data) for each in projects.recoverable(job).projects] == [(unnamed, data.name)]

    saved = projects.save_as(job, unnamed, tmp_path / "named.mbproj")
    assert (saved.unnamed, saved.settings.source.path) == (False, str(data))
    projects.discard(job, unnamed)
    projects.discard(job, project)
    assert recovery.abandoned() == []
    assert project.exists()

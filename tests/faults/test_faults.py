"""Each kind of fault once, through the command line. `soak.py` has the full matrix."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from modelbuilder.project.lock import in_use
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker import logs
from tests.cli import command
from tests.faults.inject import Fault, wait_until
from tests.faults.trial_run import HOLD, FaultyRun, statuses
from tests.support import found


def test_a_segfault_in_sdca_costs_one_trial(tmp_path):
    with FaultyRun(tmp_path, Fault("segfault", "sdca", after=1)) as run:
        answer = run.train()
    crash = found(answer["diagnostics"], "trainer-crashed")
    assert "sdca" in crash.message
    assert "Segmentation fault" in Path(crash.log).read_text(encoding="utf-8")
    assert statuses(answer, "sdca") == ["done", "failed", "done"]


def test_a_segfault_in_the_learning_curve_costs_no_trial(tmp_path):
    with FaultyRun(tmp_path, Fault("segfault", "sdca", at="curve")) as run:
        assert statuses(run.train(), "sdca") == ["done", "done"] and run.fired() == 1


def test_a_trainer_that_dies_twice_while_saving_is_left_out(tmp_path):
    with FaultyRun(tmp_path, Fault("kill", "sdca", at="save", times=9)) as run:
        answer = run.train("--max-trials", 5, "--time", 200, trainers="sdca,boosting")
    assert "while saving" in found(answer["diagnostics"], "trainer-crashed").message
    assert statuses(answer, "sdca") == ["failed", "failed"]
    assert "done" in statuses(answer, "boosting")


def test_broken_libraries_leave_the_other_trainers_running(tmp_path):
    faults = Fault("missing-library", "network", "import", times=9), Fault("abort", "sdca", "import", times=9)
    with FaultyRun(tmp_path, *faults) as run:
        answer = run.train("--max-trials", 1, "--time", 200, trainers="sdca,boosting,network")
    assert "--force-reinstall torch" in found(answer["diagnostics"], "trainer-unavailable").help
    assert "while loading" in found(answer["diagnostics"], "trainer-crashed").message
    assert "done" in statuses(answer, "boosting")


def test_when_no_trainer_works_no_project_is_left(tmp_path):
    with FaultyRun(tmp_path, Fault("missing-library", "sdca", "import", times=9)) as run:
        answer = run.train(status=1)
    found(answer["diagnostics"], "trainer-unavailable")
    assert not run.project.exists()


def test_a_frozen_trainer_is_replaced(tmp_path):
    with FaultyRun(tmp_path, Fault("freeze", "sdca")) as run:
        answer = run.train("--max-trials", 1, "--time", 200)
    found(answer["diagnostics"], "trainer-hung")
    assert statuses(answer, "sdca") == ["failed", "done"]


def test_a_trial_that_passes_the_memory_limit_is_ended(tmp_path):
    with FaultyRun(tmp_path, Fault("swell", "sdca")) as run:
        answer = run.train("--max-trials", 1, "--time", 200, "--memory-limit", 500)
    assert "500 MB" in found(answer["diagnostics"], "out-of-memory").message
    assert statuses(answer, "sdca") == ["failed", "done"]


def test_nan_never_wins_and_noise_has_no_effect(tmp_path):
    faults = Fault("nan", "sdca"), Fault("noise", "sdca", times=9), Fault("noise", "worker", "run", times=9)
    with FaultyRun(tmp_path, *faults) as run:
        answer = run.train("--max-trials", 1, "--time", 200)
    found(answer["diagnostics"], "training-diverged")
    assert statuses(answer, "sdca") == ["failed", "done"]
    assert answer["model"]["score"] < answer["model"]["baseline"] / 2


def test_a_bug_in_a_trainer_is_reported_without_cells(tmp_path):
    with FaultyRun(tmp_path, Fault("bug", "sdca")) as run:
        answer = run.train("--max-trials", 1, "--time", 200)
    bug = found(answer["diagnostics"], "internal-error")
    assert "KeyError" in logs.details(bug.code, bug.log)
    assert "secret-cell" not in Path(bug.log).read_text(encoding="utf-8") + str(answer)
    assert answer["model"]


def test_when_the_worker_is_killed_mid_write_the_best_model_is_usable(tmp_path):
    with FaultyRun(tmp_path, Fault("kill", "worker", "write", after=1)) as run:
        answer = run.train(status=1)
        run.assert_nothing_left()
        found(answer["diagnostics"], "worker-crashed")
        assert answer["model"]
        run.assert_predicts()


def test_when_the_command_is_killed_its_children_end_and_the_run_can_go_on(tmp_path):
    elsewhere = os.environ | {"MODELBUILDER_HOME": str(tmp_path / "another home")}
    # The trainer is stuck in native code, and so cannot notice anything by itself.
    with FaultyRun(tmp_path, Fault("spin", "sdca", after=1)) as run:
        process = run.start_and_hold()
        assert in_use(run.project)
        another_account = command.start("runs", "delete", run.project, 1, "--json", env=elsewhere)
        found(command.answer_of(another_account, status=1)["diagnostics"], "project-in-use")
        process.kill()
        command.finish(process, -signal.SIGKILL)
        run.assert_nothing_left(within=3)
        run.assert_predicts()
        run.assert_goes_on()
        assert run.saved_trials() == {(1, 1), (1, 2)}


def test_when_the_command_is_killed_mid_write_the_worker_finishes_the_write(tmp_path):
    with FaultyRun(tmp_path, Fault("linger", "worker", "write", after=1)) as run:
        process = run.start_and_hold()
        process.kill()
        command.finish(process, -signal.SIGKILL)
    assert run.saved_trials() == {(1, 1), (1, 2)}


@pytest.mark.parametrize("how", ["new", "force", "again"])
def test_a_command_that_is_ended_before_its_first_model_has_changed_nothing(tmp_path, how):
    with FaultyRun(tmp_path, Fault("linger", "worker", "run")) as run:  # It holds the run still as it begins.
        before = None if how == "new" else a_trained_project(run)
        if how == "again":
            process = command.start("train", run.project, "--metric", "mae", "--trainers", "sdca")
        else:
            process = run.start("--force", "--time", 200)
        wait_until(run.fired)
        assert in_use(run.project)
        ending = {"new": signal.SIGHUP, "force": signal.SIGTERM, "again": signal.SIGKILL}[how]
        for each in (*run.processes("worker")[: how == "again"], process):
            each.send_signal(ending)
        command.finish(process, -ending)
        wait_until(lambda: not run.processes())
        assert (run.project.read_bytes() if run.project.exists() else None) == before
        if how == "again":  # Nobody was left to tidy up.
            shutil.rmtree(run.temporary)
            run.temporary.mkdir()


def a_trained_project(run):
    """Put a released project where the run will save, linked to the run's data. Returns its bytes."""
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "format-1" / "classification.mbproj", run.project)
    with ProjectStore.open(run.project, write=True) as project:
        project.save_settings(Settings(source={"path": str(run.data)}, roles={"label": run.label}))
        if project.database.backup:
            project.database.backup.unlink()
    return run.project.read_bytes()


def test_ctrl_c_saves_the_best_model_so_far(tmp_path):
    with FaultyRun(tmp_path, HOLD) as run:
        process = run.start_and_hold()
        assert all(os.getpgid(child.pid) != process.pid for child in run.processes())
        os.killpg(process.pid, signal.SIGINT)
        answer = command.answer_of(process, status=130)
    assert "--longer" in found(answer["diagnostics"], "interrupted").help
    assert answer["model"]


def test_ctrl_c_before_any_model_leaves_nothing(tmp_path):
    with FaultyRun(tmp_path, Fault("hang", "sdca", "import")) as run:
        process = run.start()
        wait_until(run.fired)
        os.killpg(process.pid, signal.SIGINT)
        found(command.answer_of(process, status=130)["diagnostics"], "interrupted")
    assert not run.project.exists()


@pytest.mark.parametrize("where", [("worker", "run"), ("sdca", "save")], ids=lambda where: where[0])
def test_a_full_disk_is_named_and_what_was_saved_is_kept(tmp_path, where):
    with FaultyRun(tmp_path, Fault("disk-full", *where, after=1)) as run:
        answer = run.train(status=1)
    assert str(run.folder) in found(answer["diagnostics"], "write-failed").message
    assert run.saved_trials() == {(1, 1)}


@pytest.mark.parametrize("code", ["data-changed", "data-missing"])
def test_data_that_changes_mid_run_is_named_and_the_model_is_kept(tmp_path, code):
    with FaultyRun(tmp_path, Fault("freeze", "worker", "run")) as run:
        process = run.start(*command.QUICK[2:], "--time", 200)
        wait_until(lambda: [worker for worker in run.processes("worker") if worker.status() == "stopped"])
        if code == "data-changed":
            command.write_table(run.data, command.homes(50))
        else:
            run.data.unlink()
        run.processes("worker")[0].resume()
        answer = command.answer_of(process)
    assert "data.csv" in found(answer["diagnostics"], code).message
    assert answer["rows_used"] == 150


def test_a_project_locked_by_another_program_is_named(tmp_path):
    impatient = Fault("impatient", "worker", "training.train_new")
    with FaultyRun(tmp_path, impatient, Fault("freeze", "worker", "run", after=1)) as run:
        process = run.start()
        worker = wait_until(lambda: [worker for worker in run.processes("worker") if worker.status() == "stopped"])[0]
        with closing(sqlite3.connect(run.project)) as other:
            other.execute("BEGIN IMMEDIATE")
            worker.resume()
            answer = command.answer_of(process, status=1)
    assert "p.mbproj" in found(answer["diagnostics"], "project-in-use").message
    assert run.saved_trials() == {(1, 1)}

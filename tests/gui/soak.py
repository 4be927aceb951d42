"""The faults of `tests/faults/soak.py`, met in the window. Not part of CI: run `pytest tests/gui/soak.py`."""

import random
import time

import pytest

from modelbuilder.gui.state import Step
from modelbuilder.project.store import ProjectStore
from tests.faults.inject import Fault, Faults, wait_until
from tests.faults.soak import CODES
from tests.gui.driver import QUICKLY
from tests.gui.test_app import REAL_APP, finish, python
from tests.support import found


@pytest.mark.parametrize("kind", CODES)
@pytest.mark.parametrize("trainer", ["sdca", "boosting", "network"])
def test_a_fault_is_a_card_beside_a_model(open_window, penguins, tmp_path, trainer, kind):
    with Faults(tmp_path, Fault(kind, trainer)):
        wizard = open_window()
        wizard.load(penguins, "body_mass_g", **QUICKLY | {"trainers": [trainer], "memory_limit_mb": 1200})
        wizard.train()
        found(wizard.cards(), CODES[kind])
        assert [trial.status for trial in wizard.state.run.trials] == ["failed", "done"]
        wizard.end_workers()


def test_a_broken_library_and_noise_leave_the_other_trainers_running(open_window, penguins, tmp_path):
    faults = Fault("missing-library", "network", "import", times=9), Fault("noise", "worker", "run", times=9)
    with Faults(tmp_path, *faults):
        wizard = open_window()
        wizard.load(penguins, "body_mass_g", **QUICKLY | {"trainers": ["sdca", "network"]})
        wizard.train()
        assert "torch" in found(wizard.cards(), "trainer-unavailable").help
        assert wizard.state.run.model()
        wizard.end_workers()


def test_after_a_full_disk_the_next_run_works(open_window, penguins, tmp_path):
    with Faults(tmp_path, Fault("disk-full", "sdca", "save", after=1)):
        wizard = open_window()
        wizard.load(penguins, "body_mass_g", **QUICKLY | {"max_trials": 2, "cores": 1})
        wizard.train()
        found(wizard.cards(), "write-failed")
        assert wizard.state.run.model()
        wizard.train("Train longer")
        assert wizard.state.run.status == "done"
        wizard.end_workers()


@pytest.mark.parametrize("code", ["data-changed", "data-missing"])
def test_data_that_changes_mid_run_is_named_and_the_model_is_kept(open_window, penguins, tmp_path, code):
    with Faults(tmp_path, Fault("freeze", "worker", "run")) as faults:
        wizard = open_window()
        wizard.load(penguins, "body_mass_g", **QUICKLY)
        wizard.go_to(Step.TRAIN)
        wizard.click(wizard.page.primary)
        worker = wizard.wait(lambda: [each for each in faults.processes("worker") if each.status() == "stopped"])[0]
        if code == "data-changed":
            penguins.write_bytes(b"".join(penguins.read_bytes().splitlines(keepends=True)[:200]))
        else:
            penguins.unlink()
        worker.resume()
        wizard.wait(lambda: not wizard.window.training.busy)
        wizard.settle()
        message = found([wizard.window.data.problem()], code).message
        assert "penguins.csv" in message and wizard.window.banner.isVisible()
        assert wizard.state.run.model()
        wizard.end_workers()


@pytest.mark.parametrize("seed", range(6))
def test_a_killed_window_leaves_no_process_and_its_run_can_go_on(open_window, trained, tmp_path, seed):
    with Faults(tmp_path, Fault("spin", "sdca", after=1)) as faults:
        process = python("-c", REAL_APP, "train", trained, QT_QPA_PLATFORM="offscreen")
        wait_until(faults.finished_trials)
        time.sleep(random.Random(seed).uniform(0, 0.5))
        process.kill()
        finish(process)
    assert {path.name for path in trained.parent.iterdir()} == {trained.name, "penguins.csv"}
    with ProjectStore.open(trained) as project:
        assert project.run(3).trial(1).has_weights
    wizard = open_window()
    wizard.load(trained)
    wizard.train("Train longer")
    assert (wizard.state.run.id, wizard.state.run.status) == (3, "done")

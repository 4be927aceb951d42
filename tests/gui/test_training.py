import sys
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from modelbuilder.gui.startup import report_faults
from modelbuilder.gui.state import Step
from modelbuilder.gui.training import TrainingPhase
from modelbuilder.project.store import ProjectStore
from tests.faults.inject import Fault, Faults
from tests.gui.driver import QUICKLY
from tests.support import found

# The second trial never ends, so the run is certain to be going on, and to have a model.
ENDLESS = Fault("hang", "sdca", after=1)
TWO_TRIALS = {**QUICKLY, "max_trials": 2, "cores": 1}


def start_and_get_a_model(wizard, data):
    wizard.load(data, "body_mass_g", **TWO_TRIALS)
    wizard.go_to(Step.TRAIN)
    wizard.click(wizard.page.primary)
    wizard.wait(lambda: "Best so far" in wizard.words())


def test_a_segfault_in_sdca_costs_one_trial(open_window, penguins, tmp_path):
    with Faults(tmp_path, Fault("segfault", "sdca", after=1)) as faults:
        wizard = open_window()
        wizard.load(penguins, "body_mass_g", **TWO_TRIALS)
        wizard.train()
        assert faults.fired() == 1 and found(wizard.cards(), "trainer-crashed")
        assert "failed" in [trial.status for trial in wizard.state.run.trials]
        assert wizard.state.run.model().score < wizard.state.run.model().baseline
        wizard.end_workers()


def test_a_killed_worker_leaves_the_best_model_and_the_run_can_go_on(open_window, penguins, tmp_path):
    with Faults(tmp_path, ENDLESS) as faults:
        wizard = open_window()
        start_and_get_a_model(wizard, penguins)
        wizard.wait(faults.fired)
        faults.processes("sdca")[0].parent().kill()
        wizard.wait(lambda: "This run was cut short" in wizard.words())
        assert found(wizard.cards(), "worker-crashed")
        before = wizard.state.run
        wizard.train("Train longer")
        assert wizard.state.run.id == before.id and len(wizard.state.run.trials) > len(before.trials)
        assert wizard.state.run.status == "done"
        wizard.end_workers()


def test_start_straight_after_stop(open_window, penguins, tmp_path):
    with Faults(tmp_path, ENDLESS) as faults:
        wizard = open_window()
        start_and_get_a_model(wizard, penguins)
        wizard.wait(faults.fired)
        wizard.click("Stop")
        assert wizard.window.training.phase is TrainingPhase.STOPPING and "Stopping" in wizard.words()
        wizard.click(wizard.page.primary)
        wizard.wait(lambda: len(wizard.state.runs) == 2 and not wizard.window.training.busy)
        assert [run.status for run in wizard.state.runs] == ["stopped", "done"]
        assert wizard.state.current_run == 2 and wizard.state.runs[0].model()
        wizard.end_workers()


def test_closing_mid_run_asks_and_keeps_the_finished_trials(open_window, penguins, pick, tmp_path):
    with Faults(tmp_path, ENDLESS):
        wizard = open_window()
        start_and_get_a_model(wizard, penguins)
        wizard.window.close()
        wizard.click("Keep training")
        assert wizard.window.isVisible() and wizard.window.training.phase is TrainingPhase.RUNNING
        wizard.window.close()
        wizard.click("Stop training")
        pick(tmp_path / "kept.mbproj")
        wizard.click("Save…")
        wizard.wait(wizard.window.isHidden)
        wizard.end_workers()
    with ProjectStore.open(tmp_path / "kept.mbproj") as project:
        assert project.run().model()


def test_advanced_options_reach_the_run(wizard, penguins):
    wizard.load(penguins, "species", **QUICKLY)
    wizard.go_to(Step.TRAIN)
    wizard.click("2 min")
    wizard.click("Advanced")
    wizard.settle()
    options = wizard.page.advanced
    wizard.choose(options.aim, "Balanced F1")
    wizard.choose(options.method, "Later rows, by time")
    wizard.choose(options.split_column, "island")
    assert wizard.state.settings.roles == {"label": "species", "time_column": "island"}
    wizard.choose(options.split_column, "The order of the rows")
    wizard.choose(options.method, "Keep groups apart")
    wizard.choose(options.split_column, "year")
    options.folds.setValue(3)
    wizard.click("Count every class equally")
    wizard.click("Use the sdca trainer")
    assert options.automatic.isChecked() and wizard.state.settings.training.trainers is None
    wizard.click("Use the sdca trainer")
    options.seed.setValue(11)
    wizard.train()
    training, validation = wizard.state.run.settings.training, wizard.state.run.settings.validation
    assert (training.seconds, training.seed, training.balance_classes, training.trainers) == (120, 11, True, ["sdca"])
    assert (wizard.state.run.metric, validation.method, wizard.state.settings.split_column, validation.folds) == (
        "macro-f1",
        "group",
        "year",
        3,
    )
    wizard.menu("Undo")
    assert options.seed.value() == 0 and wizard.page.primary.text() == "Train"


@pytest.mark.parametrize(
    "start", [lambda bug: QTimer.singleShot(0, bug), lambda bug: threading.Thread(target=bug).start()]
)
def test_a_bug_in_a_slot_or_a_thread_is_a_card_whose_details_hold_no_cell(wizard, monkeypatch, start):
    def bug():
        raise KeyError("Mrs " + "Confidential")

    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    report_faults(wizard.session)
    start(bug)
    wizard.card("internal-error")
    wizard.click("Copy details")
    details = QApplication.clipboard().text()
    assert "KeyError" in details and "in bug" in details and "python: 3" in details
    assert "Confidential" not in details + wizard.words()
    wizard.click("Dismiss")
    assert wizard.cards() == []


def test_a_cluster_is_named_under_advanced_and_never_saved(wizard, penguins, qtbot):
    wizard.load(penguins, "species", **QUICKLY)
    wizard.go_to(Step.TRAIN)
    wizard.click("Advanced")
    wizard.settle()
    qtbot.keyClicks(wizard.page.advanced.cluster, "my cluster\r")
    wizard.train()
    assert '"my cluster" is not the address' in wizard.words()
    assert b"my cluster" not in wizard.state.project.read_bytes()

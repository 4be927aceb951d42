import json

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from modelbuilder.gui.state import Step, StepStatus
from modelbuilder.project import recovery
from modelbuilder.project.lock import ProjectLock, in_use
from modelbuilder.project.store import ProjectStore
from tests.gui.driver import QUICKLY
from tests.support import found


def reopen(wizard, project, step=Step.DATA):
    wizard.window.commands.open_project(project)
    wizard.wait(lambda: wizard.state.project == project)
    wizard.go_to(step)
    wizard.settle()


def test_an_unnamed_project_survives_a_crash_and_is_only_discarded_when_asked(open_window, penguins):
    crashed = open_window()
    crashed.load(penguins, "sex", **QUICKLY)
    crashed.go_to(Step.CHECK)
    crashed.settle()
    crashed.window.file.release()  # As the operating system does for a process that died.

    wizard = open_window()
    wizard.click("Recover")
    wizard.wait(lambda: wizard.state.step is Step.CHECK)
    assert wizard.state.settings == crashed.state.settings
    wizard.click("Close project")
    wizard.click("Cancel")
    assert wizard.state.project.exists()
    wizard.click("Close project")
    wizard.click("Discard")
    wizard.settle()
    assert wizard.state.project is None and recovery.abandoned() == []


def test_changes_are_saved_as_they_happen_and_save_as_leaves_the_original(wizard, trained, pick, tmp_path):
    reopen(wizard, trained)
    assert in_use(trained)
    wizard.session.edit({"training": {"seed": 7}}, "Seed")
    wizard.settle()
    pick(tmp_path / "copy.mbproj")
    wizard.menu("Save as")
    wizard.settle()
    wizard.session.edit({"training": {"seed": 8}}, "Seed")
    wizard.settle()
    for path, seed in ((trained, 7), (tmp_path / "copy.mbproj", 8)):
        with ProjectStore.open(path) as project:
            assert (project.settings().training.seed, len(project.runs())) == (seed, 2)
    assert not in_use(trained) and wizard.window.windowTitle().startswith("copy")


def test_a_project_that_cannot_be_opened_is_a_card(wizard, trained, tmp_path):
    with ProjectLock(trained):
        wizard.window.commands.open_project(trained)
        wizard.card("project-in-use")
    (tmp_path / "other.mbproj").write_bytes(b"not a project" * 100)
    wizard.window.commands.open_project(tmp_path / "other.mbproj")
    wizard.card("project-damaged")
    assert wizard.state.project is None and not in_use(tmp_path / "other.mbproj")


def test_a_failed_save_is_said_and_asked_about(wizard, trained):
    reopen(wizard, trained)
    trained.write_bytes(b"overwritten" * 100)
    wizard.session.edit({"training": {"seed": 7}}, "Seed")
    wizard.wait(lambda: "Not saved" in wizard.words())
    assert found(wizard.cards(), "project-damaged").fixes[0].action == "save-as"
    wizard.click("Close project")
    wizard.click("Close without saving")
    assert wizard.state.project is None


def test_missing_data_is_relinked_and_then_embedded(wizard, trained, pick, tmp_path):
    moved = trained.with_name("penguins.csv").rename(tmp_path / "moved.csv")
    reopen(wizard, trained)
    assert "no longer at" in wizard.window.banner.words.text()
    assert wizard.state.status(Step.EXPORT) is StepStatus.READY
    pick(moved)
    wizard.click("Find the data…")
    wizard.wait(lambda: "344 rows" in wizard.words())
    assert wizard.window.banner.isHidden() and not wizard.state.stale

    wizard.menu("Keep a copy")
    wizard.settle()
    wizard.click("Close project")
    wizard.settle()
    moved.unlink()
    reopen(wizard, trained)
    assert "344 rows" in wizard.words() and not wizard.state.stale


def test_changed_data_names_its_columns_and_retrains(wizard, trained):
    reopen(wizard, trained)
    data = trained.with_name("penguins.csv")
    data.write_text(data.read_text(encoding="utf-8").replace("island", "colony"), encoding="utf-8")
    wizard.window.data.notice_changes()
    wizard.wait(wizard.window.banner.isVisible)
    assert '"colony"' in wizard.words() and '"island"' in wizard.words()
    assert wizard.state.status(Step.EVALUATE) is StepStatus.STALE
    wizard.click("Train again")
    wizard.wait(lambda: wizard.state.current_run == 3)
    assert not wizard.state.stale and wizard.window.banner.isHidden()


def test_history_names_compares_restores_and_deletes(wizard, trained):
    reopen(wizard, trained)
    wizard.click("History")
    history = wizard.dialog
    history.name.selectAll()
    QTest.keyClicks(history.name, "Heavy <i>birds")
    QTest.keyClick(history.name, Qt.Key.Key_Return)
    wizard.wait(lambda: wizard.state.run.name == "Heavy <i>birds")
    history.runs.selectAll()
    assert ["Label", "body_mass_g", "species"] in history.compared.cells.lines

    history.runs.selectRow(1)
    wizard.click("Restore")
    wizard.settle()
    assert (wizard.state.current_run, wizard.state.settings.label, wizard.state.stale) == (1, "species", False)
    wizard.click("Make the file smaller…")
    wizard.click("Drop them")
    wizard.wait(lambda: "The project went from" in wizard.words())

    history.runs.selectAll()
    wizard.click("Delete…")
    wizard.click("Delete")
    wizard.settle()
    assert wizard.state.runs == [] and wizard.state.status(Step.EVALUATE) is StepStatus.LOCKED


def test_mbconfig_import(wizard, penguins, pick):
    config = {
        "Type": "TrainingConfig",
        "Version": 4,
        "Scenario": "Regression",
        "DataSource": {
            "Type": "TabularFile",
            "FilePath": "C:\\work\\penguins.csv",
            "Delimiter": ",",
            "HasHeader": True,
        },
        "TrainingOption": {"TrainingTime": 45, "LabelColumn": "body_mass_g", "Tuner": "Eci"},
    }
    penguins.with_suffix(".mbconfig").write_text(json.dumps(config), encoding="utf-8")
    pick(penguins.with_suffix(".mbconfig"))
    wizard.menu("Import")
    wizard.card("mbconfig-not-imported")
    wizard.wait(lambda: "344 rows" in wizard.words())
    assert (wizard.state.settings.label, wizard.state.settings.training.seconds) == ("body_mass_g", 45)

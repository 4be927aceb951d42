from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from modelbuilder.project.store import Project
from tests.gui.test_projects import reopen


def in_the_file(path):
    with Project.open(path) as project:
        return project.run().name, project.settings().label, project.keeps_data()


def test_what_is_done_to_runs_and_to_the_copy_is_undone_in_order(wizard, trained):
    reopen(wizard, trained)
    wizard.session.edit({"label": "sex"}, "Choose what to predict")
    wizard.menu("Keep a copy")
    wizard.click("History")
    history = wizard.dialog
    history.runs.selectRow(1)
    history.name.selectAll()
    QTest.keyClicks(history.name, "Kinds")
    QTest.keyClick(history.name, Qt.Key.Key_Return)
    wizard.settle()
    wizard.click("Restore")
    wizard.settle()
    wizard.click("Close")
    assert in_the_file(trained) == ("Kinds", "species", True)

    titles = ['Restore "Kinds"', 'Rename "Run 1"', "Keep a copy of the data"]
    for title in titles:
        wizard.menu(f"Undo: {title}")
        assert f"Undone: {title}" in wizard.words()
    wizard.settle()
    assert in_the_file(trained) == ("Run 2", "sex", False) and wizard.state.runs[0].name == "Run 1"
    for title in reversed(titles):
        wizard.menu(f"Redo: {title}")
    wizard.settle()
    assert in_the_file(trained) == ("Kinds", "species", True)


def test_undo_says_that_a_deletion_is_final_before_it_reaches_past_it(wizard, trained):
    reopen(wizard, trained)
    wizard.session.edit({"training": {"seed": 7}}, "Change random seed")
    wizard.click("History")
    wizard.click("Delete…")
    wizard.click("Delete")
    wizard.click("Close")
    wizard.menu('Undo: Delete "Run 2" (not possible)')
    assert 'Cannot be undone: Delete "Run 2"' in wizard.words() and wizard.state.settings.training.seed == 7
    wizard.menu("Undo: Change random seed")
    assert wizard.state.settings.training.seed == 0


def test_undoing_a_relink_takes_the_runs_back_too(wizard, trained, pick, tmp_path):
    data, other = trained.with_name("penguins.csv"), tmp_path / "other.csv"
    other.write_bytes(data.read_bytes())
    reopen(wizard, trained)
    pick(other)
    wizard.menu("Relink")
    wizard.settle()
    assert wizard.state.run.settings.source.path == str(other)
    wizard.menu("Undo: Relink data")
    wizard.settle()
    assert wizard.state.run.settings.source.path == wizard.state.settings.source.path == str(data)

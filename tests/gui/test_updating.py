"""Next month's rows, in the window alone."""

from PySide6.QtCore import QItemSelectionModel

from modelbuilder.gui.dialogs.compare import CompareDialog
from modelbuilder.gui.state import Step
from tests.analysis.trained import customers
from tests.cli.command import write_table
from tests.gui.driver import QUICKLY


def test_an_update_says_what_changed_and_ends_in_a_choice(wizard, opened, pick, tmp_path):
    opened("customers")
    wizard.session.edit({"training": QUICKLY}, "Set up")
    header, *rows = customers(200, seed=9)
    pick(
        write_table(
            tmp_path / "next.csv", [[*header[:3], "outcome"], *([row[0], "family", row[2], "no"] for row in rows)]
        )
    )
    wizard.click("Update with new data…")
    wizard.card("append-unfit")
    menu = wizard.wait(lambda: wizard.dialog.renamed.menus.get(header[3]))
    wizard.wait(menu.isVisible)
    wizard.choose(menu, 'called "outcome"')
    wizard.wait(wizard.dialog.proceed.isEnabled)
    assert "200 rows added" in wizard.words() and 'New in "plan": family' in wizard.words()
    wizard.click("Train again")
    wizard.wait(lambda: "Run 2 is better." in wizard.words())
    assert wizard.state.step is Step.EVALUATE and wizard.state.run.rows_used == 800

    pick(tmp_path / "list.csv")
    wizard.click("Save the list…")
    wizard.wait((tmp_path / "list.csv").exists)
    wizard.click("Keep the old model (Run 1)")
    wizard.settle()
    assert wizard.state.run.id == 1 and not wizard.state.stale

    pick(write_table(tmp_path / "third.csv", [header, *customers(50, seed=10)[1:]]))
    wizard.click("Update with new data…")
    wizard.wait(lambda: "The data has 650 rows" in wizard.words())
    wizard.dialog.earlier_files.click()
    wizard.wait(lambda: "The data has 850 rows" in wizard.words())
    wizard.choose(wizard.dialog.keys, header[0])
    wizard.choose(wizard.dialog.second_key, f"and {header[2]}")
    assert wizard.dialog.replacing.isChecked() and wizard.dialog._draft().steps[-1].key == [header[0], header[2]]
    wizard.click("Cancel")

    wizard.menu("History")
    runs = wizard.dialog.runs
    assert not wizard.dialog.compare.isEnabled()
    flags = QItemSelectionModel.SelectionFlag
    runs.selectionModel().select(runs.model().index(0, 0), flags.Select | flags.Rows)
    wizard.click("Compare…")
    wizard.wait(lambda: isinstance(wizard.dialog, CompareDialog) and "Run 2 is better." in wizard.words())
    wizard.click("Use Run 2")
    wizard.click("Close")
    wizard.settle()
    assert wizard.state.run.id == 2 and len(wizard.state.settings.steps) == 1

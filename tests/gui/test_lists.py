import openpyxl
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from modelbuilder.gui.state import Step
from tests.analysis.trained import customers
from tests.cli.command import write_table


def test_a_list_to_call_is_made_by_clicking(wizard, opened, pick, tmp_path):
    opened("customers")
    names, *rows = customers(90, seed=9)
    rows = [[f"c{at}", "no" if at % 3 == 0 else "yes", *row[:3]] for at, row in enumerate(rows)]
    pick(write_table(tmp_path / "new.csv", [["id", "may call", *names[:3]], *rows]))
    wizard.go_to(Step.USE)
    wizard.page.bar.setCurrentIndex(2)
    tab = wizard.page.tab
    wizard.click("Choose a file…")
    assert "rows where churn is most likely" in wizard.words() and tab.towards.currentText() == "yes"
    tab.top.selectAll()
    QTest.keyClicks(tab.top, "12")

    wizard.click("Choose columns…")
    wizard.wait(lambda: wizard.dialog.names.count())
    wizard.click("None")
    assert not wizard.dialog.save.isEnabled()
    wizard.dialog.names.item(0).setCheckState(Qt.CheckState.Checked)
    wizard.click("Done")

    wizard.click("Leave rows out…")
    line = wizard.wait(lambda: wizard.dialog.conditions.lines)[0]
    wizard.choose(line.column_menu, "may call")
    wizard.wait(lambda: "60 of the first 90 rows" in wizard.words())
    wizard.click("Done")

    pick(tmp_path / "calls.xlsx")
    wizard.click("Make the list…")
    wizard.wait(lambda: "Saved a list of 12 rows as calls.xlsx" in wizard.words())
    names, *rows = openpyxl.load_workbook(tmp_path / "calls.xlsx")["List"].values
    assert names[:3] == ("rank", "id", "prediction") and names[-1] == "reason 3"
    assert len(rows) == 12 and all(int(row[1][1:]) % 3 for row in rows)
    assert tab.preview.cells.table.rows[0][-3] == rows[0][-3]
    wizard.click("Keep all")
    assert "An option has changed" in wizard.words()
    kept = wizard.state.view["list"]
    assert (kept["top"], kept["column"], kept["where"]) == (12, ["id"], "")


def test_a_list_of_the_lowest_numbers_starts_from_the_choices_that_were_saved(wizard, opened):
    opened("homes")
    wizard.session.remember("list", {"top": 7, "reasons": 1, "follows": ["price", None, None]})
    wizard.go_to(Step.USE)
    wizard.page.bar.setCurrentIndex(2)
    tab = wizard.page.tab
    wizard.choose(tab.end, "lowest")
    assert (tab.top.value(), tab.reasons.value(), tab._options()["lowest"]) == (7, 1, True)

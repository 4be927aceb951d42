"""A fix acts on the thing that its finding is about."""

from PySide6.QtWidgets import QPushButton

from modelbuilder.diagnostics.catalogue.reading import HEADER_ABSENT, TITLES_SKIPPED
from modelbuilder.diagnostics.record import Fix
from modelbuilder.gui.state import Step
from tests.analysis.trained import customers, homes
from tests.cli.command import read_table, write_table

FIRST_ROW = "Use the first row as the header"


def test_a_fix_on_use_changes_how_the_scored_file_is_read(wizard, opened, pick, tmp_path):
    opened("customers")
    settings, out = wizard.state.settings, tmp_path / "out.csv"
    wizard.go_to(Step.USE)
    wizard.page.take_drop(write_table(tmp_path / "new.csv", [["Customers of March", "", "", ""], *customers(20)]))
    pick(out)
    wizard.click("Score and save…")
    wizard.click(FIRST_ROW)
    wizard.card("column-not-found")
    assert "Header: Row 1" in wizard.words() and wizard.state.settings == settings

    wizard.menu(f"Undo: {FIRST_ROW} (new.csv)")
    assert "The way this file is read has changed" in wizard.words() and not wizard.cards()
    out.write_text("my own notes", encoding="utf-8")
    pick(tmp_path / "again.csv")
    wizard.click("Score again")
    wizard.wait(lambda: "Scored 20 rows" in wizard.words())
    assert len(read_table(tmp_path / "again.csv")) == 20 and out.read_text(encoding="utf-8") == "my own notes"


def test_rows_without_a_prediction_are_marked_and_a_fix_scores_them(wizard, opened, pick, tmp_path):
    opened("homes")
    settings, out = wizard.state.settings, tmp_path / "out.csv"
    lines = [[cell.replace(",", ".") for cell in line] for line in homes(10, seed=9)]
    lines[2][3] = "03/04/2024"
    wizard.go_to(Step.USE)
    wizard.page.take_drop(write_table(tmp_path / "new.csv", lines))
    pick(out)
    wizard.click("Score and save…")
    wizard.settle()
    assert "Scored 9 of 10 rows" in wizard.words()
    assert wizard.page.tab.preview.cells.text(1, 0) == "No prediction"
    wizard.click("Read them day first")
    wizard.wait(lambda: "Scored 10 rows" in wizard.words())
    assert all(row["prediction"] for row in read_table(out)) and wizard.state.settings == settings


def test_a_fix_for_the_test_file_changes_only_how_that_is_read(wizard, opened, tmp_path):
    opened("customers")
    test = {"path": str(write_table(tmp_path / "test.csv", [["Customers of March", "", "", ""], *customers(50, 7)]))}
    wizard.session.edit({"sources": {"test": test}, "training": {"max_trials": 1}}, "Choose a test file")
    source = wizard.state.settings.source
    wizard.go_to(Step.TRAIN)
    wizard.page.cards.limit = 12
    wizard.train()
    card = wizard.card(TITLES_SKIPPED.code)
    assert card.diagnostic.message.startswith("In the test data:") and card.diagnostic.rows
    assert "Show rows" not in [each.text() for each in card.findChildren(QPushButton)]
    wizard.click(FIRST_ROW)
    assert wizard.state.settings.sources.get("test").header_row == 1 and wizard.state.settings.source == source


def test_an_old_runs_findings_and_stray_ones_leave_other_data_alone(wizard, opened, penguins):
    page = opened("customers")
    finding = HEADER_ABSENT(rows=[1], fixes=[Fix(label=FIRST_ROW, patch={"source": {"header_row": 1}})])
    page.cards.show_diagnostics([finding])
    wizard.wait(lambda: wizard.buttons(FIRST_ROW) and wizard.buttons("Show rows"))
    wizard.load(penguins)
    wizard.go_to(Step.EVALUATE)
    wizard.session.problems_found.emit([finding])
    wizard.wait(lambda: wizard.cards() == [finding, finding])
    assert not wizard.buttons(FIRST_ROW) and not wizard.buttons("Show rows")

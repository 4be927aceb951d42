import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QLineEdit, QSlider

from modelbuilder.gui.state import Step
from modelbuilder.gui.widgets.result_table import ResultTable
from tests.analysis.trained import MARKUP, MISLABELLED_ROWS, customers, keyword
from tests.cli.command import read_table, write_table


def show(wizard, name):
    wizard.page.show_view(name)
    wizard.settle()
    wizard.wait(lambda: name == "models" or wizard.page.tab.busy.isHidden())
    return wizard.page.tab


def assert_fits_and_is_named(page):
    assert page.scroller.horizontalScrollBar().maximum() == 0 and page.window().width() == 1280
    for kind in (QAbstractItemView, QComboBox, QSlider):
        unnamed = [each for each in page.findChildren(kind) if each.isVisible() and not each.accessibleName()]
        assert [each for each in unnamed if each.focusPolicy() != Qt.FocusPolicy.NoFocus] == []


def type_into(editor, text):
    editor = editor.lineEdit() if isinstance(editor, QComboBox) else editor
    editor.selectAll()
    QTest.keyClicks(editor, text)


def test_every_view_of_a_regression_then_another_model_then_the_report(wizard, opened, pick, tmp_path):
    page = opened("homes")
    wizard.wait(lambda: "when large misses count extra" in wizard.words())
    for kind in page.kinds[2:]:
        tab = show(wizard, kind.name)
        assert tab.view.words in wizard.words() and not wizard.cards()
        assert_fits_and_is_named(page)

    chart = show(wizard, "segments").charts[0]
    QTest.keyClick(chart, Qt.Key.Key_Down)
    QTest.keyClick(chart, Qt.Key.Key_Return)
    wizard.settle()
    assert page.drawer.title.text() == f"city: {MARKUP}" and page.drawer.table.cells.text(0, 4) == MARKUP
    wizard.click("Close")
    wizard.choose(page.tab.choice, "area")
    wizard.wait(lambda: "where area is" in wizard.words())

    before, models = show(wizard, "summary").view.words, show(wizard, "models")
    assert all(row[5] for row in models.table.cells.table.rows), "a model has no speed"
    models.table.selectRow(len(wizard.state.run.models) - 1)
    wizard.choose(models.rival, wizard.state.run.models[0].name)
    wizard.wait(lambda: "more than chance" in models.comparison.text())
    wizard.click("Use the selected model")
    wizard.wait(lambda: wizard.state.run.chosen == wizard.state.run.models[-1].id)
    after = show(wizard, "summary").view.words
    assert after != before

    pick(tmp_path / "report.html")
    wizard.click("Save report…")
    wizard.wait(lambda: wizard.buttons("Open report"))
    assert after in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_threshold_carries_into_the_form_and_a_scored_file(wizard, opened, pick, tmp_path):
    opened("customers")
    tab = show(wizard, "threshold")
    slider = tab.findChild(QSlider)
    for _ in range(4):
        QTest.keyClick(slider, Qt.Key.Key_PageDown)
    assert tab.words.text().startswith("At 10%")
    wizard.go_to(Step.USE)  # At once: leaving must not lose the setting.
    wizard.settle()
    assert wizard.state.run.threshold == 0.1
    page = wizard.page
    assert "from 10% up" in page.tab.answer.detail.text()

    assert page.take_drop(write_table(tmp_path / "new.csv", customers(100, seed=5)))
    page.tab.probabilities.setChecked(True)
    pick(tmp_path / "out.csv")
    wizard.click("Score and save…")
    wizard.wait(lambda: "Scored 100 rows" in wizard.words())
    assert "Accuracy on its 100 labelled rows" in wizard.words()
    assert all(
        (float(row["probability:yes"]) >= 0.1) == (row["prediction"] == "yes")
        for row in read_table(tmp_path / "out.csv")
    )
    assert_fits_and_is_named(page)

    page.take_drop(write_table(tmp_path / "few.csv", [row[1:] for row in customers(10)]))
    pick(tmp_path / "never.csv")
    wizard.click("Score and save…")
    assert wizard.card("column-not-found") and not (tmp_path / "never.csv").exists()

    pd.DataFrame(read_table(tmp_path / "new.csv")).to_excel(tmp_path / "new.xlsx", index=False)
    page.take_drop(tmp_path / "new.xlsx")
    pick(tmp_path / "scored")
    wizard.click("Score and save…")
    wizard.wait(lambda: "Scored 100 rows into scored.xlsx" in wizard.words())


def test_text_doubts_cancelling_and_typing(wizard, opened, pick, tmp_path):
    page = opened("tickets")
    show(wizard, "confusion")
    pairs = page.tab.findChild(ResultTable)
    pairs.selectRow(0)
    QTest.keyClick(pairs, Qt.Key.Key_Return)
    wizard.settle()
    assert page.drawer.table.cells.rowCount() == page.tab.view.table.rows[0][2]

    show(wizard, "mislabelled")
    pick(tmp_path / "doubts.csv")
    wizard.click("Save list…")
    wizard.settle()
    assert {int(row["Row"]) for row in read_table(tmp_path / "doubts.csv")} >= set(MISLABELLED_ROWS)

    page.show_view("words")
    wizard.click("Cancel")
    wizard.wait(lambda: "Cancelled" in wizard.words())
    wizard.click("Try again")
    wizard.wait(lambda: page.tab.view)

    wizard.go_to(Step.USE)
    tab = wizard.page.tab
    type_into(wizard.wait(lambda: tab.form.boxes)["message"].editor, f"hello {keyword(9)} today")
    wizard.wait(lambda: tab.answer.reasons.lines and keyword(9) in tab.answer.reasons.lines[0].name)
    assert tab.answer.prediction.text() == "topic09"


def test_without_the_data_results_show_and_the_form_answers(wizard, opened):
    opened("homes", without_data=True)
    assert show(wizard, "predicted-actual").charts
    show(wizard, "importance")
    assert "needs the training data" in wizard.words()
    wizard.go_to(Step.USE)
    tab = wizard.page.tab
    wizard.wait(lambda: tab.answer.reasons.lines)
    assert "typical values" in tab.origin.text() and not tab.another.isVisible()
    before, area = tab.answer.prediction.text(), tab.form.boxes["area"]
    assert isinstance(area.editor, QLineEdit)
    type_into(area.editor, "950,5")
    type_into(tab.form.boxes["city"].editor, "Oslo")
    wizard.settle()
    assert tab.answer.prediction.text() != before and area.note.text().startswith("Far outside the training range")
    assert tab.answer.caution.text().startswith("Trust this less")
    assert "Not seen in training." in wizard.words()
    assert_fits_and_is_named(wizard.page)

"""Writing a calculated column, and building a filter by clicking."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from modelbuilder.project.steps import Compute, Filter
from tests.gui.driver import spin


def says(wizard, words):
    wizard.wait(lambda: words in wizard.dialog.verdict.text())


def edit(wizard, place):
    wizard.dialog.steps.selectRow(place)
    wizard.click("Edit…")
    wizard.settle()
    return wizard.dialog


def test_a_column_is_calculated_and_rows_are_filtered(wizard, penguins):
    wizard.load(penguins, "species")
    wizard.click("Prepare…")
    wizard.click("Calculated column…")
    wizard.settle()
    dialog = wizard.dialog
    box, popup = dialog.editor.box, dialog.editor.box.popup

    QTest.keyClicks(box, "rou")
    assert box.offers.stringList() == ["ROUND(", "ROUNDDOWN(", "ROUNDUP("]
    says(wizard, "Press Tab")
    assert box.extraSelections() == []
    QTest.keyClick(popup, Qt.Key.Key_Escape)
    says(wizard, 'the bare name "rou"')
    QTest.keyClicks(box, "n")
    QTest.keyClick(popup, Qt.Key.Key_Tab)
    assert dialog.editor.help.text().startswith("ROUND(number, [digits])")
    QTest.keyClicks(box, "[MASS")
    QTest.keyClick(popup, Qt.Key.Key_Return)
    assert dialog.formula == "ROUND([body_mass_g]"

    box.insertPlainText('/LEN("🐧")/[fliper_length_mm], 1)')
    says(wizard, "The nearest is [flipper_length_mm].")
    assert [each.cursor.selectedText() for each in box.extraSelections()] == ["[fliper_length_mm]"]
    assert not dialog.save.isEnabled()

    box.setPlainText("ROUND([body_mass_g] / [flipper_length_mm], 1)")
    says(wizard, "Give the column a name.")
    assert dialog.table.cells.lines[0] == ["2", "20.7", "3750", "181"]
    assert dialog.table.cells.lines[3][1] == "No result"
    QTest.keyClicks(dialog.name, "Island")
    says(wizard, "Choose another name.")
    dialog.name.setText("build")
    says(wizard, "It gives a number. It has no result in 2 rows.")
    wizard.click("Add")
    spin()

    wizard.click("Filter…")
    wizard.settle()
    conditions = wizard.dialog.conditions
    assert wizard.dialog.focusWidget() is conditions.lines[0].column_menu
    wizard.choose(conditions.lines[0].column_menu, "build")
    wizard.choose(conditions.lines[0].test_menu, "is less than")
    says(wizard, 'Give a number for "build".')
    QTest.keyClicks(conditions.lines[0].value, "1")
    says(wizard, "It keeps none of the 344 rows.")  # Not even the two blank ones.
    wizard.click("Add a condition")
    spin()
    wizard.choose(conditions.lines[1].column_menu, "island")
    wizard.choose(conditions.match, "any condition")
    says(wizard, "It keeps 168 of 344 rows")
    wizard.click("Add")
    spin()

    # A new name reaches the filter, which still opens as its conditions.
    edit(wizard, 0).name.setText("bulk")
    wizard.click("Save")
    spin()
    assert wizard.state.settings.steps == [
        Compute(name="bulk", formula="ROUND([body_mass_g] / [flipper_length_mm], 1)"),
        Filter(formula='OR(AND(ISNUMBER([bulk]), [bulk] < 1), [island] = "Biscoe")'),
    ]
    dialog = edit(wizard, 1)
    assert [line.value.currentText() for line in dialog.conditions.lines] == ["1", "Biscoe"]
    assert dialog.tabs.currentIndex() == 0
    dialog.tabs.setCurrentIndex(1)
    dialog.editor.box.setPlainText("LEN([island]) = 5")
    says(wizard, "It keeps 124 of 344 rows")
    assert not dialog.tabs.isTabEnabled(0)
    wizard.click("Cancel")
    spin()
    wizard.click("Close")
    assert "LEN" not in wizard.state.settings.steps[1].formula

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from modelbuilder.gui.state import Step
from modelbuilder.project.review import ReviewRule
from tests.analysis.trained import customers
from tests.cli.command import write_table
from tests.gui.test_evaluate_and_use import assert_fits_and_is_named, show


def test_the_rule_is_set_changed_undone_and_used(wizard, opened, pick, tmp_path):
    page = opened("customers")
    tab = show(wizard, "automate")
    assert "could" in tab.words.text() and not tab.switch.isChecked() and wizard.state.run.review is None

    def enter(percent):
        tab.level.selectAll()
        QTest.keyClicks(tab.level, percent)
        QTest.keyClick(tab.level, Qt.Key.Key_Return)

    def saved():
        wizard.settle()
        return wizard.state.run.review

    enter("99.9")
    assert wizard.card("target-out-of-reach") and "every row goes to review" in tab.words.text()
    enter("90")
    wizard.choose(tab.always, "Add yes")  # Before the last change is saved.
    assert saved() == (both := ReviewRule(target_accuracy=0.9, always_review=("yes",)))
    wizard.wait(lambda: "right at least 90% of the time" in wizard.words())
    assert_fits_and_is_named(page)
    wizard.choose(tab.reading, "each with a confidence of")
    assert saved() == ReviewRule(least_confidence=0.9, always_review=("yes",))
    wizard.click(tab.switch)
    assert saved() is None
    wizard.menu("Undo")
    wizard.menu("Undo")
    assert saved() == both and tab.switch.isChecked() and tab.always.currentText() == "yes"

    wizard.go_to(Step.USE)
    wizard.wait(lambda: wizard.page.tab.answer.detail.text().startswith(("Automatic:", "For review:")))
    wizard.page.take_drop(write_table(tmp_path / "new.csv", customers(100, seed=5)))
    pick(tmp_path / "out.xlsx")
    wizard.click("Score and save…")
    wizard.wait(lambda: 'The sheet "To review" lists those' in wizard.words())

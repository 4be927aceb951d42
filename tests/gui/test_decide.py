from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QSlider

from modelbuilder.gui.state import Step
from tests.gui.test_evaluate_and_use import assert_fits_and_is_named, show, type_into
from tests.gui.test_undo import drag


def test_costs_are_entered_shown_on_every_page_cleared_and_undone(wizard, opened):
    page = opened("customers")
    tab = show(wizard, "threshold")
    fields = tab.costs.fields
    drag(tab.findChild(QSlider), 30)
    for cost, gain, problem in (("10", "", "needs the gain"), ("ten", "50", '"ten"'), ("10", "5", "brings 5")):
        type_into(fields["cost"], cost)
        type_into(fields["gain"], gain)
        wizard.click("Decide by money")
        assert problem in tab.costs.cards.diagnostics[0].message
    type_into(fields["gain"], "100")
    type_into(fields["success_rate"], "50")
    type_into(fields["capacity"], "40")
    QTest.keyClick(fields["capacity"], Qt.Key.Key_Return)
    wizard.wait(lambda: "Act on 40 of" in wizard.words())
    run = wizard.state.run
    assert (run.money.cost, run.money.payoff, run.money.out_of) == (10, 50, run.rows_used)
    assert tab.charts[0].figure.y.title == "Profit" and not wizard.cards()
    assert_fits_and_is_named(page)
    wizard.go_to(Step.TRAIN)
    assert run.model().headline in wizard.words()
    wizard.go_to(Step.EVALUATE)

    wizard.choose(tab.choice, "no")
    wizard.wait(lambda: 'that are "no"' in wizard.words())
    wizard.menu('Undo: Make "no" the class of interest')
    wizard.click("Clear")
    wizard.wait(lambda: "At 30%" in wizard.words())
    assert fields["cost"].text() == "" and wizard.state.run.money is None
    wizard.menu("Undo: Clear the costs")
    wizard.wait(lambda: run.model().headline in wizard.words())
    assert fields["success_rate"].text() == "50"
    wizard.menu("Undo: Decide by money")
    wizard.menu("Undo: Set the threshold to 30%")  # At once, while the first is still being saved.
    wizard.wait(lambda: "At 50%" in wizard.words())
    wizard.settle()
    assert (wizard.state.run.money, wizard.state.run.threshold) == (None, None)


def test_among_many_classes_one_must_be_chosen_first(wizard, opened):
    opened("tickets")
    tab, before = show(wizard, "threshold"), wizard.state.run
    type_into(tab.costs.fields["cost"], "1")
    type_into(tab.costs.fields["gain"], "5")
    wizard.click("Decide by money")
    assert "none is the class of interest" in wizard.card("costs-invalid").diagnostic.message
    wizard.choose(tab.choice, "topic03")
    wizard.settle()
    wizard.click("Decide by money")
    wizard.wait(lambda: 'that are "topic03"' in wizard.words())
    wizard.menu("Undo: Decide by money")
    wizard.menu('Undo: Make "topic03"')
    wizard.settle()
    run = wizard.state.run
    assert (run.positive, run.money, run.model().score) == (None, None, before.model().score)

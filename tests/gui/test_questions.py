from modelbuilder.gui.state import Step
from tests.data.dependent_tables import panel
from tests.engine.tables import saved


def chosen(wizard):
    wizard.settle()
    return [card.choices.checkedButton().text() for card in wizard.page.questions.cards]


def test_the_check_page_asks_and_the_train_page_agrees(wizard, tmp_path):
    saved(tmp_path / "orders.csv", panel())
    wizard.load(tmp_path / "orders.csv", "y")
    wizard.next()
    wizard.next()
    assert chosen(wizard) == ["New customers", "Later days"]
    assert "Will you predict for the same customers, or for new ones?" in wizard.words()
    assert wizard.words().count("A quick model gets an average error of") == 4

    wizard.click("The same customers")
    assert chosen(wizard) == ["The same customers", "Later days"]
    assert (wizard.state.settings.validation.method, wizard.state.settings.split_column) == ("time", "date")
    assert "CustomerID" in wizard.page.data.check.result.inputs

    wizard.menu("Undo")
    assert chosen(wizard) == ["New customers", "Later days"]
    wizard.next()
    wizard.settle()
    assert wizard.state.step is Step.TRAIN
    wizard.click("Advanced")
    options = wizard.page.advanced
    assert options.method.currentText() == "Automatic: new customers, later days"
    assert options.split_column.currentText() == "CustomerID, date"

"""The Scenario page offers what fits the data as questions, and says what the data lacks for the rest."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from modelbuilder.gui.pages.scenario_kinds import question_of
from modelbuilder.gui.scenario_needs import with_scenario
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios.registry import SCENARIOS
from tests.cli.command import write_table


def test_each_scenario_asks_a_question_of_its_own_roles():
    for scenario in SCENARIOS.values():
        question = question_of(scenario, {role.name: "{0} <b>" for role in scenario.roles})
        assert question.endswith("?") and question.count('"{0} <b>"') == scenario.question.count("{"), scenario.name
    assert question_of(SCENARIOS["regression"], {}) == ""


def test_roles_that_mean_nothing_to_another_scenario_are_dropped():
    settings = Settings(roles={"label": ["red", "blue"], "text": "note", "group": "shop"})
    assert with_scenario(settings, SCENARIOS["classification"]).roles == {"label": "red", "group": "shop"}


def test_the_few_that_fit_come_first_even_in_the_smallest_window(open_window, tmp_path):
    rows = [[row * 37 % 101, "ab"[row % 2], row * 7 % 5] for row in range(60)]
    wizard = open_window(size=(900, 500))
    wizard.load(write_table(tmp_path / "data.csv", [["size", "shop", "<b>rating"], *rows]))
    wizard.next()
    wizard.settle()
    page = wizard.page

    def questions():
        return [page.tiles[name].heading.text() for name in page.kinds.shown if page.tiles[name].isVisible()]

    assert (before := questions()) == ['Which "<b>rating" is it?', 'How much will "<b>rating" be?']
    assert page.scroller.verticalScrollBar().maximum() == page.scroller.horizontalScrollBar().maximum() == 0
    QTest.keyClick(page.tiles["regression"], Qt.Key.Key_Space)
    wizard.settle()
    assert wizard.state.settings.scenario == "regression" and questions() == before

    QTest.keyClick(page.kinds.others, Qt.Key.Key_Space)
    others = {each.accessibleName(): each.accessibleDescription() for each in wizard.buttons() if not each.text()}
    assert len(others) == len(SCENARIOS) - 2 and wizard.dialog.height() <= 500
    assert others["Sort text into categories"] == "Needs a column of text, and this data has none."
    assert others["Forecast a series"] == "Needs dates, and no column is read as such."
    wizard.click("Sort text into categories")
    wizard.settle()
    assert page.tiles["text-classification"].isChecked() and page.kinds.why.text().startswith("Needs a column of text")

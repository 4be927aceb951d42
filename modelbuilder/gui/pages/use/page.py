"""The Use page, which puts the model to work on one row or on a whole file."""

from pathlib import Path

from modelbuilder.gui.pages.base import ResultPage
from modelbuilder.gui.pages.use.score_file import ScoreFileTab
from modelbuilder.gui.pages.use.try_it import TryItTab
from modelbuilder.gui.services import Services
from modelbuilder.gui.widgets import add
from modelbuilder.gui.widgets.fields import tab_bar
from modelbuilder.project.runs import RunRecord
from modelbuilder.scenarios import Scenario


class UsePage(ResultPage):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Use", "")
        self.try_it, self.file = TryItTab(self.session), ScoreFileTab(self.session, self.project_file)
        self.bar = tab_bar("Ways to use the model", "Try it", "Score a file")
        self.bar.currentChanged.connect(self.refresh)
        self.body.setSpacing(12)
        add(self.body, self.cards, self.bar, self.try_it, self.file, grow={self.try_it: 1, self.file: 1})

    def show_run(self, run: RunRecord, scenario: Scenario) -> None:
        can_try = scenario.try_it is not None
        self.purpose.setText("Try the model on one row, or score a whole file." if can_try else "Run it on new data.")
        self.bar.setVisible(can_try)
        trying = can_try and self.bar.currentIndex() == 0
        shown, hidden = (self.try_it, self.file) if trying else (self.file, self.try_it)
        hidden.hide()
        shown.show()
        shown.refresh()

    def take_drop(self, path: Path) -> bool:
        self.bar.setCurrentIndex(1)
        self.file.take(path)
        return True

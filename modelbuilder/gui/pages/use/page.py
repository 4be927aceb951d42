"""The Use page, which puts the model to work on one row or on a whole file."""

from pathlib import Path

from modelbuilder.gui.pages.base import Page
from modelbuilder.gui.pages.use.score_file import ScoreFileTab
from modelbuilder.gui.pages.use.try_it import TryItTab
from modelbuilder.gui.services import Services
from modelbuilder.gui.widgets import add
from modelbuilder.gui.widgets.fields import tab_bar
from modelbuilder.scenarios.registry import SCENARIOS


class UsePage(Page):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Use", "")
        self.try_it, self.file = TryItTab(self.session), ScoreFileTab(self.session, self.project_file)
        self.bar = tab_bar("Ways to use the model", "Try it", "Score a file")
        self.bar.currentChanged.connect(self.refresh)
        self.body.setSpacing(12)
        add(self.body, self.cards, self.bar, self.try_it, self.file, grow=[self.try_it, self.file])

    def refresh(self) -> None:
        run = self.session.state.run
        if run is None:
            return
        can_try = SCENARIOS[run.scenario].try_it is not None
        self.purpose.setText("Try the model on one row, or score a whole file." if can_try else "Run it on new data.")
        self.bar.setVisible(can_try)
        trying = can_try and self.bar.currentIndex() == 0
        shown, hidden = (self.try_it, self.file) if trying else (self.file, self.try_it)
        hidden.hide()
        shown.show()
        shown.refresh()
        self.name_model(run)

    def take_drop(self, path: Path) -> bool:
        self.bar.setCurrentIndex(1)
        self.file.take(path)
        return True

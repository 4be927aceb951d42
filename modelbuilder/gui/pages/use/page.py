"""The Use page, which puts the model to work on one row or on a whole file."""

from pathlib import Path

from modelbuilder.gui.pages.base import Page
from modelbuilder.gui.pages.use.score_file import ScoreFileTab
from modelbuilder.gui.pages.use.try_it import TryItTab
from modelbuilder.gui.services import Services
from modelbuilder.gui.widgets.basics import tab_bar


class UsePage(Page):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Use", "Try the model on one row, or score a whole file.")
        self.try_it, self.file = TryItTab(self.session), ScoreFileTab(self.session, self.project_file)
        self.bar = tab_bar("Ways to use the model", "Try it", "Score a file")
        self.bar.currentChanged.connect(self.refresh)
        self.body.setSpacing(12)
        self.body.addWidget(self.bar)
        self.body.addWidget(self.try_it, 1)
        self.body.addWidget(self.file, 1)
        self.file.hide()

    def refresh(self) -> None:
        shown, hidden = (self.file, self.try_it) if self.bar.currentIndex() else (self.try_it, self.file)
        hidden.hide()
        shown.show()
        shown.refresh()
        if run := self.session.state.run:
            self.name_model(run)

    def take_drop(self, path: Path) -> bool:
        self.bar.setCurrentIndex(1)
        self.file.take(path)
        return True

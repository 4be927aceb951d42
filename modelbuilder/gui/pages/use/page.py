"""The Use page, which puts the model to work in the ways that its scenario declares."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from PySide6.QtCore import QSignalBlocker

from modelbuilder.gui.pages.base import ResultPage
from modelbuilder.gui.services import Services
from modelbuilder.gui.widgets import add
from modelbuilder.gui.widgets.fields import tab_bar
from modelbuilder.project.runs import RunRecord
from modelbuilder.runtime.picture_files import ENDING
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.use_tabs import UseTab


class UsePage(ResultPage):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Use", "")
        self.tab: Any = None  # The one in view.
        self._declared: tuple[UseTab, ...] = ()
        self._made: dict[UseTab, Any] = {}  # Each is made when it is first shown.
        self.bar = tab_bar("Ways to use the model")
        self.bar.currentChanged.connect(self.refresh)
        self.body.setSpacing(12)
        add(self.body, self.cards, self.bar)

    def show_run(self, run: RunRecord, scenario: Scenario) -> None:
        self.purpose.setText(scenario.use_purpose)
        if scenario.use_tabs != self._declared:
            self._list_tabs(scenario.use_tabs)
        shown = self._declared[self.bar.currentIndex()]
        if self.tab and self.tab is not self._made.get(shown):
            self.tab.hide()
        if shown not in self._made:
            self._made[shown] = resolve_name(shown.widget)(self.session, self.project_file)
            self.body.addWidget(self._made[shown], 1)
        self.tab = self._made[shown]
        self.tab.show()
        self.tab.refresh()

    def _list_tabs(self, declared: tuple[UseTab, ...]) -> None:
        self._declared, place = declared, self.bar.currentIndex()
        with QSignalBlocker(self.bar):
            while self.bar.count():
                self.bar.removeTab(0)
            for tab in declared:
                self.bar.addTab(tab.title)
            self.bar.setCurrentIndex(place)
        self.bar.setVisible(len(declared) > 1)

    def take_drop(self, path: Path) -> bool:
        """Give the file to the tab in view if it takes such files, or else to the first that does."""
        places = [self.bar.currentIndex(), *range(len(self._declared))]
        wanted = ("picture", "data") if ENDING.search(path.name) and path.is_file() else ("data",)
        self.bar.setCurrentIndex(next(at for kind in wanted for at in places if self._declared[at].takes == kind))
        self.tab.take(path)
        return True

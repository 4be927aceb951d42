"""Use: put the model to work, on one row or on a whole file."""

from pathlib import Path

from PySide6.QtWidgets import QTabBar

from modelbuilder.gui.pages.base import Page
from modelbuilder.gui.pages.use_file import FileTab
from modelbuilder.gui.pages.use_try import TryTab
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.session import Session


class UsePage(Page):
    def __init__(self, session: Session, project: ProjectFile) -> None:
        super().__init__(session, "Use", "Try the model on one row, or score a whole file.")
        self.try_it, self.file = TryTab(session), FileTab(session, project)
        self.bar = QTabBar()
        self.bar.setAccessibleName("Ways to use the model")
        self.bar.setExpanding(False)
        self.bar.addTab("Try it")
        self.bar.addTab("Score a file")
        self.bar.currentChanged.connect(self.refresh)
        self.body.setSpacing(12)
        self.body.addWidget(self.bar)
        self.body.addWidget(self.try_it, 1)
        self.body.addWidget(self.file, 1)
        self.file.hide()
        self.set_primary("Next")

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

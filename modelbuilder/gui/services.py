"""The objects that the window makes once, and that its pages and commands share."""

from PySide6.QtWidgets import QWidget

from modelbuilder.gui.data_watcher import DataWatcher
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.source_commands import SourceCommands
from modelbuilder.gui.training import TrainingController


class Services:
    def __init__(self, window: QWidget) -> None:
        # They follow the session in this order, and all before any page does.
        self.session = WindowSession(window)
        self.file = ProjectFile(self.session)
        self.data = DataWatcher(self.session)
        self.training = TrainingController(self.session, self.file, self.data)
        self.sources = SourceCommands(window, self.session, self.file, self.data)

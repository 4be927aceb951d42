"""The first page: a new project, an existing one, a sample, or work recovered after a crash."""

from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QWidget

from modelbuilder.gui import preferences
from modelbuilder.gui.dialogs.question import ask
from modelbuilder.gui.project_commands import ProjectCommands
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.samples import samples
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.theme import LOGO
from modelbuilder.gui.widgets import (
    GRID,
    STRETCH,
    ElidedLabel,
    Icon,
    button,
    clear,
    column,
    group,
    label,
    panel,
    row,
    tooltip,
)
from modelbuilder.gui.widgets.states import ProgressLine
from modelbuilder.gui.widgets.tile import Tile
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import AbandonedProject, RecoverableResult
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.scenarios.registry import SCENARIOS

_RECENT_SHOWN, _SAMPLES_IN_A_LINE = 5, 3


class StartPage(QScrollArea):
    def __init__(self, session: WindowSession, commands: ProjectCommands, file: ProjectFile) -> None:
        super().__init__(widgetResizable=True)
        self._session, self._commands, self._file = session, commands, file
        self._runner = session.runner(self, JobQueue.PROJECT)
        self._recovered, self._recent, self._busy = column(), column(spacing=0), ProgressLine()
        self.setAccessibleName("Start")

        motto = label("From a spreadsheet to a model that you understand and can put to work.", "muted")
        words = column(label("Model Builder", "hero"), motto, spacing=0)
        new = button("New project", commands.new, "mdi6.plus", "primary")
        begin = row(new, button("Open…", commands.open, "mdi6.folder-open-outline", "large"), spacing=12)
        begin.addWidget(label("or drop a data file anywhere in this window", "muted"), 1)
        tiles = QGridLayout()
        tiles.setSpacing(GRID)
        for place, sample in enumerate(samples()):
            open_it = partial(commands.open_sample, sample)
            tile = Tile(SCENARIOS[sample.scenario].icon, sample.title, sample.question, open_it, small=True)
            tile.setToolTip(tooltip(sample.credit))
            tile.setCheckable(False)
            tiles.addWidget(tile, *divmod(place, _SAMPLES_IN_A_LINE))
            tiles.setColumnStretch(place % _SAMPLES_IN_A_LINE, 1)

        heading = row(Icon(LOGO, size=8 * GRID), words, spacing=2 * GRID)
        sample_part = column(label("Try a sample", "heading"), tiles, spacing=12)
        recent_part = column(label("Recent projects", "heading"), self._recent)
        parts = heading, begin, self._busy, self._recovered, recent_part, sample_part, STRETCH
        middle = group(column(*parts, spacing=2 * GRID, margins=(4 * GRID, 3 * GRID, 4 * GRID, 2 * GRID)))
        middle.setMaximumWidth(150 * GRID)
        self.setWidget(group(row(middle)))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusProxy(new)
        file.changed.connect(self._show_opening)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._list_recent()
            self._look_for_recovered()

    def _show_opening(self) -> None:
        if self._file.opening:
            self._busy.start(f"Opening {self._file.opening.name}")
        elif not self._busy.isHidden():
            self._busy.hide()
            self._list_recent()

    def _list_recent(self) -> None:
        clear(self._recent)
        for path in preferences.recent_projects()[:_RECENT_SHOWN]:
            open_it = partial(self._commands.open_project, path)
            name = button(shorten(path.stem, 48), open_it, "mdi6.file-chart-outline", "quiet")
            self._recent.addLayout(row(name, ElidedLabel("small", str(path.parent))))
        if not self._recent.count():
            self._recent.addWidget(label("Projects that you save will be listed here.", "muted"))

    def _look_for_recovered(self) -> None:
        self._runner.ask("projects.recoverable", self._list_recovered)

    def _list_recovered(self, reply: Reply) -> None:
        clear(self._recovered)
        result = reply.result(RecoverableResult)
        for found in result.projects if result else []:
            self._recovered.addWidget(self._offer(found))

    def _offer(self, found: AbandonedProject) -> QWidget:
        path, when = found.project, datetime.fromisoformat(found.modified).astimezone()
        about = f"{found.data or 'No data'}  ·  {counted(found.runs, 'run')}  ·  {when:%Y-%m-%d %H:%M}"
        words = column(label("An unnamed project was recovered", "strong"), ElidedLabel("muted", about), spacing=0)
        discard = button("Discard…", partial(self._discard, path))
        recover = button("Recover", partial(self._commands.open_project, path))
        return panel(row(Icon("mdi6.lifebuoy", "accent", 28), words, discard, recover, spacing=12))

    def _discard(self, path: Path) -> None:
        def discarded(reply: Reply) -> None:
            self._session.problems_found.emit(reply.diagnostics)
            self._look_for_recovered()

        discard = partial(self._session.workers.submit, JobQueue.PROJECT, "projects.discard", discarded, project=path)
        text = "Its settings and trained models are lost. Your data file is not touched."
        ask(self, "Discard the recovered project?", text, {"Discard": discard})

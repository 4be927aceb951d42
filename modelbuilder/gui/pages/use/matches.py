"""The tab that finds each row's best matches in another file, or the likely duplicates in one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QSpinBox, QWidget

from modelbuilder.gui import files
from modelbuilder.gui.model_in_use import prediction_key, run_args
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, PADDING, STRETCH, Icon, button, column, group, label, named, row
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.gui.widgets.result_table import ResultTable
from modelbuilder.gui.widgets.states import JobLine
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results.matches import MatchesResult, TableOutline
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.outputs.names import table_ending
from modelbuilder.project.source import Source

_USUAL_TOP, _MOST_TOP, _SCORE_STEPS = 3, 1000, 20


class FileChoice(QFrame):
    """One of the two files, with its sheet and its column of texts."""

    def __init__(self, session: WindowSession, title: str, if_none: str, changed: Callable[[], None]) -> None:
        super().__init__()
        self._session, self._job, self._if_none, self._changed = session, session.runner(self), if_none, changed
        self.source: Source | None = None
        self.name = label(if_none)
        self.choose = button("Choose a file…", self._ask_for_file, "mdi6.folder-open-outline")
        self.remove = button("Remove", partial(self.use, None), look="link")
        self.part = ValueMenu(f"{title}: sheet or table", self._use_part)
        self.column = ValueMenu(f"{title}: column of texts", lambda name: changed())
        menus = self.part, label("Compare", "muted", wrap=False), self.column
        self._menus = group(row(*menus, grow=self.column))
        first = row(self.name, self.remove, self.choose, grow=self.name)
        self.setLayout(column(label(title, "strong"), first, self._menus, STRETCH, margins=PADDING))
        self.setProperty("look", "drop")
        self._show(None)

    def use(self, source: Source | None) -> None:
        self.source = source
        self._job.cancel()
        self._show(None)
        if source:
            self._job.ask("matches.outline", self._outlined, source=source)
        self._changed()

    def _outlined(self, reply: Reply) -> None:
        if outline := reply.result(TableOutline):
            self._show(outline)
        else:
            self._session.problems_found.emit(reply.diagnostics)
            self.use(None)

    def _show(self, outline: TableOutline | None) -> None:
        source, parts = self.source, outline.parts if outline else []
        self.name.setText(shorten(Path(source.path or "").name, 50) if source else self._if_none)
        self.remove.setVisible(source is not None)
        self._menus.setVisible(outline is not None)
        self.part.offer([(None, "The likeliest sheet"), *((each, each) for each in parts)], source and source.sheet)
        self.part.setVisible(len(parts) > 1)
        names = outline.columns if outline else []
        self.column.offer([(None, "The likeliest column"), *((each, each) for each in names)], None)

    def _use_part(self, name: str | None) -> None:
        self.use(self.source and Source(path=self.source.path, sheet=name))

    def _ask_for_file(self) -> None:
        if path := files.choose_file(self, "Choose a file to match", files.DATA_FILES):
            self.use(Source(path=str(path)))


class MatchesTab(QWidget):
    def __init__(self, session: WindowSession, project: ProjectFile) -> None:
        super().__init__()
        self._session, self._project = session, project
        self._reply, self._out = Reply(ok=False), Path()
        self._found_with: object = None  # All that the reply depends on.
        self._scale: dict[str, Any] = {}
        self.data = FileChoice(session, "For each row of", "Drop a file here, or choose one.", self.refresh)
        self.against = FileChoice(session, "Find matches in", "The same file, to find its duplicates.", self.refresh)
        self.top = named(QSpinBox(minimum=1, maximum=_MOST_TOP, value=_USUAL_TOP), "Matches for each row")
        self.least, self._least_title = named(QDoubleSpinBox(), "Least score"), label(look="muted", wrap=False)
        self.least.setSpecialValueText("Automatic")
        for box in (self.top, self.least):
            box.valueChanged.connect(self.refresh)
        self.start = button("Find and save…", self._ask_for_destination, "mdi6.play")
        top = label("Matches for each row", "muted", wrap=False), self.top
        options = row(*top, self._least_title, self.least, STRETCH, self.start, spacing=12)

        self.busy, self.cards = JobLine(session, JobQueue.FRESH, self.refresh), Cards(session, limit=2)
        self.outcome, self.preview = label(), ResultTable(sortable=False)
        show = button("Show in folder", lambda: files.show(self._out.parent), "mdi6.open-in-new", "quiet")
        said = row(Icon("mdi6.check-circle-outline", "success"), self.outcome, show, grow=self.outcome)
        self._result = group(column(said, self.preview, grow=self.preview))
        both = row(self.data, self.against, spacing=2 * GRID, grow={self.data: 1, self.against: 1})
        parts = both, options, self.busy, self.cards, self._result, STRETCH
        self.setLayout(column(*parts, spacing=12, grow={self._result: 1000}))

    def refresh(self) -> None:
        if (run := self._session.state.run) and (scale := run.details["scale"]) != self._scale:
            self._scale, (low, high) = scale, sorted((scale["unlike"], scale["alike"]))
            self._least_title.setText("Least probability" if scale["match"] else "Worst score to list")
            self.least.setSingleStep((high - low) / _SCORE_STEPS)
            self.least.setRange(low - self.least.singleStep(), high)  # The lowest value stands for "Automatic".
            self.least.setValue(self.least.minimum())
        self.start.setEnabled(self.data.source is not None and not self.busy.runner.busy)
        is_current = self._found_with == (prediction_key(self._session), self._question())
        self._result.setVisible(is_current and self._reply.ok)
        self.cards.show_diagnostics(self._reply.diagnostics if is_current else [])

    def take(self, path: Path) -> None:
        (self.against if self.data.source else self.data).use(Source(path=str(path)))

    def _question(self) -> dict[str, Any]:
        tables = {"data": self.data.source, "against": self.against.source}
        least = None if self.least.value() == self.least.minimum() else self.least.value()
        columns = {"column": self.data.column.value, "against_column": self.against.column.value}
        options = {"top": self.top.value(), "min_score": least, **columns}
        return {"tables": {name: each for name, each in tables.items() if each}, "options": options}

    def _ask_for_destination(self) -> None:
        path = Path(self.data.source.path or "") if self.data.source else Path()
        name = f"{path.stem} {'matches' if self.against.source else 'duplicates'}{table_ending(path.name)}"
        files.save(self, "Save the matches", name, files.TABLE_FILES, self._find)

    def _find(self, out: Path) -> None:
        def start(saved: bool) -> None:
            self._found_with, question = None, self._question()
            found = partial(self._found, (prediction_key(self._session), question))
            self.busy.run("Starting", "matches.find", found, out=out, **question, **run_args(self._session))
            self.refresh()

        self._project.flush(start)  # A model that was only just chosen must be in the file first.

    def _found(self, key: object, reply: Reply) -> None:
        self._found_with, self._reply = key, reply
        if found := reply.result(MatchesResult):
            self._out = found.out
            self.outcome.setText(f"{found.words} Saved as {found.out.name}.")
            self.preview.show_table(found.preview)
            self._session.announced.emit(f"Saved {found.out.name}")
        self.refresh()
        self.start.setFocus()  # It lost the focus while it was disabled.

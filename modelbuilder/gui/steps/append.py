"""The dialog that adds a file's rows to the data, or replaces rows by a key, and says what that changes."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue.updating import ROWS_ADDED, ROWS_REPEATED
from modelbuilder.gui import files
from modelbuilder.gui.dialogs.question import Dialog
from modelbuilder.gui.fix_targets import FixTarget
from modelbuilder.gui.services import Services
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.steps.append_columns import RenamedColumns
from modelbuilder.gui.steps.join_rows import RelatedRows
from modelbuilder.gui.widgets import (
    GRID,
    STRETCH,
    ElidedLabel,
    add,
    button,
    column,
    group,
    label,
    panel,
    row,
    scrolling,
    without_mnemonic,
)
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.gui.widgets.states import JobLine
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import PartsResult
from modelbuilder.jobs.results.updating import DataChanges, KeysResult, UnmatchedColumns
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.appending import (
    already_listed,
    column_names_in,
    files_left_behind,
    same_table,
    with_column_names,
    with_file_appended,
    with_joins_as_in,
    with_related_rows_as_in,
)
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.steps import Append
from modelbuilder.scenarios.description import list_some

_SAID_IN_SHORT = (ROWS_ADDED.title, ROWS_REPEATED.title)


class _AddedFile(FixTarget):
    """The file in the dialog. A fix changes how it is read, and leaves the project's settings alone."""

    def __init__(self, session: WindowSession, read_as: Callable[[dict[str, object]], object]) -> None:
        super().__init__(session)
        self._read_as = read_as

    def accepts(self, fix: Fix) -> bool:
        return fix.patch is not None and fix.patch.keys() == {"sources"}

    def apply(self, fix: Fix, problem: str) -> None:
        self._read_as(*(fix.patch or {})["sources"].values())


class AppendDialog(Dialog):
    """It edits the step at `place`, or adds one. With `train`, it is an update, and goes on to call that."""

    def __init__(
        self, parent: QWidget, services: Services, place: int | None, train: Callable[[], object] | None = None
    ) -> None:
        super().__init__(parent, "Update with new data" if train else "Add rows", 96 * GRID)
        self._session, self._place, self._train = services.session, place, train
        settings = self._session.state.settings
        step = None if place is None else settings.steps[place]
        self._source = settings.sources[step.table] if isinstance(step, Append) else Source()
        self._key = step.key if isinstance(step, Append) else []
        self._columns: list[str] = []
        state = self._session.state
        self._left = files_left_behind(settings, state.runs, state.run) if train and state.run else []

        self.name = ElidedLabel("strong")
        self.sheets = ValueMenu("Sheet", lambda name: self._read_as({"sheet": name}))
        self.sheets.setMinimumWidth(22 * GRID)
        self.sheets.hide()
        self.adding = QRadioButton("Add its rows. Those that the data has already are skipped.")
        self.replacing = QRadioButton("Add its rows, replacing earlier rows with the same")
        (self.replacing if self._key else self.adding).setChecked(True)
        self.keys = ValueMenu("Key", self._choose_key)
        self.second_key = ValueMenu("Second column of the key", self._choose_second_key)
        for menu in (self.keys, self.second_key):
            menu.setMinimumWidth(22 * GRID)
        names = list_some([Path(source.path or "").name for source, _ in self._left])
        self.earlier_files = QCheckBox(without_mnemonic(shorten(f"Also add what a later run had: {names}", 100)))
        self.related = RelatedRows(settings, place, self._preview)
        self.renamed = RenamedColumns(step.columns if isinstance(step, Append) else {}, self._preview)
        self.progress = JobLine(self._session, JobQueue.QUICK)
        self.changes = label()
        self._outcome = panel(label("What changes in the data", "strong"), self.changes)
        self._outcome.hide()
        self.cards = Cards(self._session, about=_AddedFile(self._session, self._read_as))
        self.proceed = button("Train again" if train else "OK", self._proceed, look="primary")
        self.proceed.setEnabled(False)

        kept = "Your choices are kept, and at the end you choose the old model or the new. " * bool(train)
        chooser = row(
            button("Choose a file…", self.choose_file, "mdi6.file-outline"), self.name, self.sheets, grow=self.name
        )
        ways = group(column(self.adding, row(self.replacing, self.keys, self.second_key, STRETCH), self.earlier_files))
        self.earlier_files.setVisible(bool(self._left))
        results = scrolling(column(self.renamed, self.progress, self._outcome, self.cards, STRETCH))
        add(
            self.body,
            label(kept + "Your files are never changed.", "muted"),
            chooser,
            ways,
            self.related,
            results,
            grow=results,
        )
        add(self.buttons, button("Cancel", self.reject), self.proceed)
        self.resize(self.minimumWidth(), min(80 * GRID, self.screen().availableSize().height() - 6 * GRID))

        self.replacing.toggled.connect(self._preview)
        self.earlier_files.toggled.connect(self._preview)
        self._session.replaced.connect(self.reject)
        self._sheet_lister, self._column_matcher = self._session.runner(self), self._session.runner(self)
        self._session.runner(self).ask("updating.keys", self._offer_keys, settings=settings)
        self._take(self._source)

    def choose_file(self) -> None:
        if path := files.choose_file(self, "Choose the new data", files.DATA_FILES):
            self.renamed.names = {}
            self._take(Source(path=str(path)))

    def _take(self, source: Source) -> None:
        self._source = source
        self.name.show_text(Path(source.path).name if source.path else "No file chosen", source.path or "")
        self.sheets.hide()
        if source.path:
            self._sheet_lister.ask("data.parts", self._offer_sheets, source=source)
            self._read_as({})

    def _offer_sheets(self, reply: Reply) -> None:
        found = reply.result(PartsResult)
        self.related.show_for(found.parts if found else [])
        if found and len(found.parts) > 1:
            self.sheets.offer([(None, "Find the sheet"), *((name, name) for name in found.parts)], self._source.sheet)
            self.sheets.show()

    def _offer_keys(self, reply: Reply) -> None:
        if found := reply.result(KeysResult):
            self._columns, self._key = found.columns, self._key or found.columns[:1]
            self._show_key()
            if self.replacing.isChecked():
                self._preview()

    def _show_key(self) -> None:
        self.keys.offer([(name, name) for name in self._columns], next(iter(self._key), None))
        others = [(name, f"and {name}") for name in self._columns if name not in self._key[:1]]
        self.second_key.offer([(None, "and nothing else"), *others], "+".join(self._key[1:]) or None)

    def _choose_key(self, name: str) -> None:
        self._replace_by([name, *(each for each in self._key[1:] if each != name)])

    def _choose_second_key(self, name: str | None) -> None:
        self._replace_by(self._key[:1] + ([name] if name else []))

    def _replace_by(self, key: list[str]) -> None:
        self._key = key
        self._show_key()
        self.replacing.setChecked(True)
        self._preview()

    def _read_as(self, options: dict[str, object]) -> None:
        if "sheet" in options:
            self.renamed.names = {}
        self._source = self._source.model_copy(update=options)
        self.renamed.ask_about(None)
        args = {"settings": self._session.state.settings, "source": self._source}
        self._column_matcher.ask("updating.unmatched", self._ask_about_columns, **args)
        self._preview()

    def _ask_about_columns(self, reply: Reply) -> None:
        self.renamed.ask_about(reply.result(UnmatchedColumns))

    def _draft(self) -> Settings:
        key = self._key if self.replacing.isChecked() else []
        state = self._session.state
        settings = with_joins_as_in(state.settings, state.run)
        for source, its_key in self._earlier_files():
            settings = with_related_rows_as_in(with_file_appended(settings, source, its_key), source, state.runs)
            settings = with_column_names(settings, source, column_names_in(state.runs, source))
        settings = with_file_appended(settings, self._source, key, self._place)
        if self.renamed.names or self._place is not None:
            settings = with_column_names(settings, self._source, self.renamed.names)
        return self.related.added_to(settings, self._source)

    def _earlier_files(self) -> list[tuple[Source, list[str]]]:
        return self._left if self.earlier_files.isChecked() else []

    def _preview(self) -> None:
        if not self._source.path:
            return
        state, draft = self._session.state, self._draft()
        self.proceed.setEnabled(False)
        self._outcome.hide()
        self.cards.show_diagnostics([])
        added = [step.table for step in draft.steps if isinstance(step, Append)]
        new = [self._source, *(source for source, _ in self._earlier_files())]
        tables = [key for key in added if any(same_table(each, draft.sources[key]) for each in new)]
        args = {"project": state.project, "run": state.run and state.run.id, "tables": tables, "findings": True}
        self.progress.run("Reading the file", "updating.changes", self._show, settings=draft, **args)

    def _show(self, reply: Reply) -> None:
        found, state = reply.result(DataChanges), self._session.state
        listed = already_listed(state.settings, self._source) if self._place is None else []
        self.cards.show_diagnostics(
            [*listed, *(each for each in reply.diagnostics if each.title not in _SAID_IN_SHORT)]
        )
        if found:
            self.changes.setText("\n".join(found.words))
            self._outcome.setVisible(not listed)
            self.proceed.setEnabled(
                state.stale if listed and self._draft() == state.settings else bool(found.added or found.replaced)
            )

    def _proceed(self) -> None:
        self._session.edit(self._draft(), f"Add the rows of {self.name.text()}")
        self.accept()
        if self._train:
            self._train()

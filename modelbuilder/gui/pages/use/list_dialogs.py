"""The dialogs for a list's columns and for its condition. Both look at the file that the list is to be made of."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from modelbuilder.gui.dialogs.question import Dialog
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.steps.formula_dialogs import ConditionDialog, FormulaJobs, Verdict
from modelbuilder.gui.widgets import GRID, add, button, label, named, row
from modelbuilder.gui.widgets.fields import search_box
from modelbuilder.gui.workers import Reply
from modelbuilder.jobs.results import RowsResult
from modelbuilder.jobs.results.formulas import FormulaPreview
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.project.source import Source

_STATES = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


class ColumnsDialog(Dialog):
    """`chosen`, and what `on_done` is given, are empty for all the columns."""

    def __init__(
        self,
        parent: QWidget,
        session: WindowSession,
        source: Source,
        chosen: Sequence[str],
        on_done: Callable[[list[str]], object],
    ) -> None:
        super().__init__(parent, "Columns of the list")
        self.resize(60 * GRID, 72 * GRID)
        self._chosen, self._on_done = chosen, on_done
        self._items: dict[str, QListWidgetItem] = {}
        self.names, self.search = named(QListWidget(), "Columns"), search_box("Search columns", self._narrow)
        self.names.itemChanged.connect(self._count)
        self.status, self.save = label("Reading the file…", "muted"), button("Done", self._finish, look="primary")
        self.save.setEnabled(False)
        every = button("All", lambda: self._tick_shown(True), look="quiet")
        none = button("None", lambda: self._tick_shown(False), look="quiet")
        advice = label("Tick what its readers need. The rank, the prediction and the reasons are added.", "muted")
        add(self.body, advice, row(self.search, every, none), self.names, self.status, grow=self.names)
        add(self.buttons, button("Cancel", self.reject), self.save)
        session.runner(self).ask("data.preview", self._listed, source=source)
        session.replaced.connect(self.reject)

    def _listed(self, reply: Reply) -> None:
        if not (rows := reply.result(RowsResult)):
            self.status.setText(" ".join(f"{each.message} {each.help}" for each in reply.diagnostics[:1]))
            return
        for name in rows.names:
            self._items[name] = item = QListWidgetItem(shorten(name, 100))
            item.setCheckState(_STATES[name in self._chosen or not self._chosen])
            self.names.addItem(item)
        self._count()

    def _ticked(self) -> list[str]:
        return [name for name, item in self._items.items() if item.checkState() == _STATES[True]]

    def _tick_shown(self, ticked: bool) -> None:
        self.names.blockSignals(True)  # Counting after each of thousands of columns would take seconds.
        for item in (item for item in self._items.values() if not item.isHidden()):
            item.setCheckState(_STATES[ticked])
        self.names.blockSignals(False)
        self._count()

    def _narrow(self) -> None:
        for name, item in self._items.items():
            item.setHidden(self.search.text().strip().casefold() not in name.casefold())

    def _count(self) -> None:
        count = len(self._ticked())
        self.status.setText(f"{count:,} of {counted(len(self._items), 'column')}" if count else "Tick at least one.")
        self.save.setEnabled(bool(count))

    def _finish(self) -> None:
        ticked = self._ticked()
        self.accept()
        self._on_done(ticked if len(ticked) < len(self._items) else [])


class WhereDialog(ConditionDialog):
    """`args` name the project, the run and the file, as the jobs of `lists` take them."""

    def __init__(
        self,
        parent: QWidget,
        session: WindowSession,
        args: Mapping[str, Any],
        formula: str,
        on_done: Callable[[str], object],
    ) -> None:
        super().__init__(parent, session, FormulaJobs("lists", args), formula, "Rows that may be on the list")
        self._on_done = on_done
        self.save.setText("Done")

    def _judged(self, preview: FormulaPreview) -> Verdict:
        words = f"{preview.kept:,} of the first {counted(preview.rows, 'row')} may be on the list."
        if preview.failed:
            return "warning", f"{words} It has no result in {counted(preview.failed, 'row')}, and leaves those out."
        return "success" if preview.kept else "warning", words

    def _finish(self) -> None:
        formula = self.formula.strip()
        self.accept()
        self._on_done(formula)

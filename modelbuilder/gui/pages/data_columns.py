"""Change the kind or the role of any number of columns at once."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from modelbuilder.gui.session import Session
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import STRETCH, column, label, row
from modelbuilder.gui.widgets.columns import KINDS, ROLES, Column, ColumnsTable
from modelbuilder.gui.widgets.fields import Menu
from modelbuilder.project.source import ColumnChoice
from modelbuilder.scenarios.wording import counted

_KIND_OPTIONS = [*((kind, words) for kind, (words, _) in KINDS.items()), ("", "Detect again")]
_ROLE_OPTIONS = [("input", ROLES["input"]), ("ignore", ROLES["ignore"]), ("", "Decide for me")]
_UNTOUCHED = ColumnChoice()


class ColumnEditor(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.table = ColumnsTable("Columns", ("Column", "Kind", "Role", "Missing", "Distinct", "Shape", "Values"))
        self.kind = Menu("Kind of the selected columns", lambda kind: self._change("kind", kind or None))
        self.role = Menu("Role of the selected columns", lambda role: self._change("role", role or None))
        self.merge = QCheckBox("Merge spellings")
        self.merge.setToolTip("Treat values that differ only in case or spacing, such as Paris and PARIS, as one")
        self.merge.clicked.connect(lambda: self._change("merge_values", self.merge.isChecked()))
        self._count = label(look="muted", wrap=False)
        for menu, words in ((self.kind, "Kind"), (self.role, "Role")):
            menu.setPlaceholderText(words)
            menu.setMinimumWidth(15 * GRID)
        self.table.search.setMaximumWidth(28 * GRID)
        self.table.selectionModel().selectionChanged.connect(self._show_selection)
        bar = row(self.table.search, STRETCH, self._count, self.kind, self.role, self.merge, spacing=12)
        self.setLayout(column(bar, self.table))

    def refresh(self, columns: list[Column], rows: int) -> None:
        self.table.show_columns(columns, rows, self._session.state.settings.label)
        self._show_selection()

    def _show_selection(self) -> None:
        chosen, choices = self.table.chosen(), self._session.state.settings.columns
        self._count.setText(f"{len(chosen):,} selected" if chosen else "Select columns to change")
        for menu, field, options in ((self.kind, "kind", _KIND_OPTIONS), (self.role, "role", _ROLE_OPTIONS)):
            values = {column[field] for column in chosen}
            menu.offer(options, values.pop() if len(values) == 1 else None)
            menu.setEnabled(bool(chosen))
        self.merge.setEnabled(any(column["kind"] == "category" for column in chosen))
        merged = [choices.get(column["name"], _UNTOUCHED).merge_values is not False for column in chosen]
        self.merge.setChecked(bool(merged) and all(merged))

    def _change(self, field: str, value: Any) -> None:
        settings, names = self._session.state.settings, [column["name"] for column in self.table.chosen()]
        changed = {name: settings.columns.get(name, _UNTOUCHED).model_copy(update={field: value}) for name in names}
        choices = {name: choice for name, choice in (settings.columns | changed).items() if choice != _UNTOUCHED}
        self._session.edit(settings.model_copy(update={"columns": choices}), f"Change {counted(len(names), 'column')}")

"""The Columns tab, which changes the kind or the role of any number of columns at once."""

from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QMenu, QWidget

from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, STRETCH, button, column, label, row
from modelbuilder.gui.widgets.columns import KINDS, ROLES, ColumnsTable, some_names
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.jobs.results import ColumnSummary
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.project.source import ColumnChoice

_KIND_OPTIONS = [*((kind, words) for kind, (words, _) in KINDS.items()), ("", "Detect again")]
# The list shows what the user asked for. "Always use" is more than the usual role: it overrules the safeguards.
_ROLE_OPTIONS = [("", "Decide for me"), ("ignore", ROLES["ignore"]), ("input", "Always use")]
_ALWAYS_USE = '"Always use" also keeps a column that gives the answer away, and lets exports name its private values'
# Each entry sets one field of the choice to one value, and applies to columns of these kinds.
_CELL_OPTIONS: list[tuple[str, str, bool, tuple[str, ...]]] = [
    ("Always merge spellings, such as Paris and PARIS", "merge_values", True, ("category",)),
    ("Never merge spellings", "merge_values", False, ("category",)),
    ('Keep "N/A" and the like as categories', "keep_missing_words", True, ("category",)),
    (
        "Read cells as written: mend no slips, and keep codes such as -999",
        "as_written",
        True,
        ("number", "date", "category"),
    ),
]
_UNTOUCHED = ColumnChoice()


class ColumnEditor(QWidget):
    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self.table = ColumnsTable("Columns", ("Column", "Kind", "Role", "Missing", "Distinct", "Shape", "Values"))
        self.kind = ValueMenu("Kind of the selected columns", lambda kind: self._change("kind", kind or None))
        self.role = ValueMenu("Role of the selected columns", lambda role: self._change("role", role or None))
        self.role.setToolTip(_ALWAYS_USE)
        self.cells = button("Cells", lambda: None, "mdi6.tune-variant")
        self.cells.setToolTip("Overrule how the cells of the selected columns are tidied")
        options = QMenu(self.cells)
        for words, field, value, _ in _CELL_OPTIONS:
            action = options.addAction(words)
            action.setCheckable(True)
            action.toggled.connect(partial(self._toggle, field, value))
        self.cells.setMenu(options)
        self.leaks = label(look="muted")
        self._count = label(look="muted", wrap=False)
        for menu, words, width in ((self.kind, "Kind", 15), (self.role, "Role", 18)):
            menu.setPlaceholderText(words)
            menu.setMinimumWidth(width * GRID)
        self.table.search.setMaximumWidth(28 * GRID)
        self.table.selectionModel().selectionChanged.connect(self._show_selection)
        bar = row(self.table.search, STRETCH, self._count, self.kind, self.role, self.cells, spacing=12)
        self.setLayout(column(bar, self.leaks, self.table))

    def refresh(self, columns: list[ColumnSummary], rows: int, leaks: list[str]) -> None:
        self.leaks.setText(f'Left out for giving the answer away: {some_names(leaks)}. "Always use" overrules this.')
        self.leaks.setVisible(bool(leaks))
        self.table.show_columns(columns, rows, self._session.state.settings.label)
        self._show_selection()

    def _show_selection(self) -> None:
        chosen, choices = self.table.chosen(), self._session.state.settings.columns
        self._count.setText(f"{len(chosen):,} selected" if chosen else "Select columns to change")
        kinds = {column.kind for column in chosen}
        roles = {choices.get(column.name, _UNTOUCHED).role or "" for column in chosen}
        for menu, values, options in ((self.kind, kinds, _KIND_OPTIONS), (self.role, roles, _ROLE_OPTIONS)):
            menu.offer(options, min(values) if len(values) == 1 else None)
            menu.setEnabled(bool(chosen))
        self.cells.setEnabled(bool(chosen))
        for action, (_, field, value, fitting) in zip(self.cells.menu().actions(), _CELL_OPTIONS, strict=True):
            ticks = [getattr(choices.get(column.name, _UNTOUCHED), field) is value for column in chosen]
            action.setEnabled(any(ticks) or not kinds.isdisjoint(fitting))
            with QSignalBlocker(action):
                action.setChecked(bool(ticks) and all(ticks))

    def _toggle(self, field: str, value: bool, ticked: bool) -> None:
        self._change(field, value if ticked else getattr(_UNTOUCHED, field))

    def _change(self, field: str, value: Any) -> None:
        settings, names = self._session.state.settings, [column.name for column in self.table.chosen()]
        changed = {name: settings.columns.get(name, _UNTOUCHED).model_copy(update={field: value}) for name in names}
        choices = {name: choice for name, choice in (settings.columns | changed).items() if choice != _UNTOUCHED}
        which = f'the column "{shorten(names[0], 24)}"' if len(names) == 1 else counted(len(names), "column")
        self._session.edit(settings.model_copy(update={"columns": choices}), f"Change {which}")

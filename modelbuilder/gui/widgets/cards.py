"""A diagnostic as a card: what happened, where, what to do, and a button that does it."""

import re
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.gui.fix_targets import FixTarget, ProjectData
from modelbuilder.gui.session import Session
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import STRETCH, Glyph, button, clear, column, label, row
from modelbuilder.gui.widgets.rows import RowsTable
from modelbuilder.gui.widgets.tables import ROW_HEIGHT
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.worker.logs import details

_ICONS = {"error": "mdi6.alert-octagon-outline", "warning": "mdi6.alert-outline", "note": "mdi6.information-outline"}
_ROWS_NAMED = 8
_COMMAND_LINE_OPTION = re.compile(r" \(--[a-z-]+\)")


def _advice(diagnostic: Diagnostic) -> str:
    """Its help, without the asides that are meant for the command line."""
    return _COMMAND_LINE_OPTION.sub("", diagnostic.help)


def _where(diagnostic: Diagnostic) -> str:
    places = [] if diagnostic.column is None else [f"Column {shorten(diagnostic.column, 40)}"]
    if rows := diagnostic.rows:
        listed = ", ".join(map(str, rows[:_ROWS_NAMED])) + (", …" if len(rows) > _ROWS_NAMED else "")
        places.append(f"{'Row' if len(rows) == 1 else 'Rows'} {listed}")
    return "  ·  ".join(places)


class Card(QFrame):
    def __init__(self, session: Session, diagnostic: Diagnostic, target: FixTarget) -> None:
        super().__init__()
        self.diagnostic = diagnostic
        self.table: RowsTable | None = None
        self._session = session
        self.setProperty("look", "card")
        self.setProperty("severity", diagnostic.severity)
        self.setAccessibleName(f"{diagnostic.severity}: {diagnostic.title}")
        self.setAccessibleDescription(f"{diagnostic.message} {_advice(diagnostic)}")

        message = label(diagnostic.message)
        message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.heading = row(label(diagnostic.title, "strong", wrap=False), STRETCH)
        self.heading.addWidget(label(diagnostic.code, "small", wrap=False))
        self.heading.addWidget(button("Copy details", self._copy, look="link"))
        self._words = column(self.heading, message, label(_advice(diagnostic), "muted"), spacing=GRID // 2)

        actions = row()
        problem = diagnostic.title + ("" if diagnostic.column is None else f" ({shorten(diagnostic.column, 40)})")
        for fix in filter(target.takes, diagnostic.fixes):
            actions.addWidget(button(shorten(fix.label, 48), partial(target.apply, fix, problem)))
        if diagnostic.rows and target.has_rows(diagnostic):
            self._rows_button = button("Show rows", self._toggle_rows, "mdi6.table-eye", "quiet")
            actions.addWidget(self._rows_button)
        if actions.count() or diagnostic.rows:
            actions.addWidget(label(_where(diagnostic), "small"), 1)
            actions.setContentsMargins(0, GRID // 2, 0, 0)
            self._words.addLayout(actions)

        layout = row(column(Glyph(_ICONS[diagnostic.severity], diagnostic.severity), STRETCH), spacing=12)
        layout.addLayout(self._words, 1)
        layout.setContentsMargins(2 * GRID, 12, 2 * GRID, 12)
        self.setLayout(layout)

    def _copy(self) -> None:
        QApplication.clipboard().setText(details(self.diagnostic.code, self.diagnostic.log))
        self._session.announced.emit("Details copied")

    def _toggle_rows(self) -> None:
        if self.table is None:
            rows = self.diagnostic.rows or []
            self.table = RowsTable(self._session, f"Rows behind: {self.diagnostic.title}")
            self.table.show_rows(rows, self.diagnostic.column)
            self.table.setFixedHeight((min(len(rows), 6) + 1) * ROW_HEIGHT + 2 * GRID)
            self.table.failed.connect(self._session.troubled)
            self._words.addSpacing(GRID // 2)
            self._words.addWidget(self.table)
            self.table.show()
        else:
            self.table.setVisible(self.table.isHidden())
        self._rows_button.setText("Show rows" if self.table.isHidden() else "Hide rows")


class Cards(QWidget):
    """Diagnostics, worst first. Hidden while there are none; past `limit`, the rest wait behind a button."""

    def __init__(self, session: Session, limit: int = 12, about: FixTarget | None = None) -> None:
        """`about` is what the findings were made on. By default it is the project's data, as it is set up now."""
        super().__init__()
        self.diagnostics: list[Diagnostic] = []
        self.limit = limit
        self._session, self._target = session, about or ProjectData(session)
        self._offered: object = None
        self._list = column()
        self.setLayout(self._list)
        self.hide()
        session.changed.connect(self._follow_target)

    def show_diagnostics(self, diagnostics: Sequence[Diagnostic]) -> None:
        unique = {(each.code, each.message): each for each in diagnostics}
        ordered = sorted(unique.values(), key=lambda each: list(_ICONS).index(each.severity))
        if ordered != self.diagnostics:
            self.diagnostics = ordered
            self._fill(self.limit)

    def _follow_target(self) -> None:
        """Buttons go once the data that they are about has been replaced, and come back with it."""
        if self.diagnostics and self._offers() != self._offered:
            self._fill(self.limit)

    def _offers(self) -> object:
        return [(self._target.has_rows(each), *map(self._target.takes, each.fixes)) for each in self.diagnostics]

    def _fill(self, limit: int) -> None:
        self._offered = self._offers()
        clear(self._list)
        for diagnostic in self.diagnostics[:limit]:
            self._list.addWidget(Card(self._session, diagnostic, self._target))
        if (left := len(self.diagnostics) - limit) > 0:
            more = partial(self._fill, limit + 12)
            self._list.addWidget(button(f"Show {counted(left, 'more finding')}", more, "mdi6.chevron-down", "quiet"))
        self.setVisible(bool(self.diagnostics))

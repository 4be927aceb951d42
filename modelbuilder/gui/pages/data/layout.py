"""The Layout tab, which shows the file's rows as they are written and lets the user mark the table among them."""

from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QAbstractItemView, QTableView, QWidget

from modelbuilder.gui import theme
from modelbuilder.gui.data_watcher import LiveQuery
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, RIGHT, ElidedLabel, button, column, row, tooltip
from modelbuilder.gui.widgets.tables import DISPLAY, TOOLTIP, Index, ItemRole, ListModel, set_up_table
from modelbuilder.jobs.results import LayoutResult
from modelbuilder.presentation.wording import counted

NO_MARKS = dict.fromkeys(("header_row", "header_rows", "last_row", "table_columns", "row_names"))
_PARTS = {"header": "Header", "data": "Data", "other": "Not read"}
_FONT, _FOREGROUND = int(ItemRole.FontRole), int(ItemRole.ForegroundRole)
_MOST_HEADER_ROWS = 100


class _Line(NamedTuple):
    number: int | None  # None for a line that stands for the rows that are not shown.
    part: str
    cells: list[str]


class _RawRows(ListModel[_Line]):
    """Its first column says how each row is read."""

    columns_read = range(0)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role == DISPLAY and orientation == Qt.Orientation.Vertical:
            return str(self.lines[section].number or "⋮")
        return super().headerData(section, orientation, role)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        line, place = self.lines[index.row()], index.column() - 1
        text = _PARTS.get(line.part, "") if place < 0 else line.cells[place] if place < len(line.cells) else ""
        read = line.part in ("header", "data") and (place < 0 or place in self.columns_read)
        if role in (DISPLAY, TOOLTIP):
            return text if role == DISPLAY else tooltip(text)
        if role == _FONT and read and line.part == "header":
            font = QFont()
            font.setBold(True)
            return font
        return theme.colour("muted") if role == _FOREGROUND and (place < 0 or not read) else None


class LayoutEditor(QWidget):
    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session, self._query = session, LiveQuery(session, "data.layout", LayoutResult, self)
        self._shown: LayoutResult | None = None
        self.table = QTableView()
        self.rows = _RawRows(self.table)
        set_up_table(self.table, "Rows of the file", self.rows)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ContiguousSelection)
        self.table.horizontalHeader().setDefaultSectionSize(21 * GRID)
        self.table.verticalHeader().setDefaultAlignment(RIGHT)
        self.table.verticalHeader().setHighlightSections(False)
        self.table.verticalHeader().show()
        self.table.selectionModel().selectionChanged.connect(self._show_selection)
        self.summary = ElidedLabel("muted")
        self._header = button("Mark as header", self._mark_header)
        self._last = button("Mark as last row", self._mark_last_row)
        self._columns = button("Use only these columns", self._mark_columns)
        self._detect = button("Detect again", lambda: self._mark("Detect the layout", **NO_MARKS))
        bar = row(self.summary, self._header, self._last, self._columns, self._detect, grow={self.summary: 1})
        self.setLayout(column(bar, self.table))

    def refresh(self, in_view: bool, data_hash: str | None) -> None:
        """Ask for the rows only while they are in view, since that reads the whole file again."""
        source = self._session.state.settings.source
        self._query.follow((source, data_hash), in_view, source=source)
        self._detect.setEnabled(any(getattr(source, name, None) is not None for name in NO_MARKS))
        if (result := self._query.result) is not self._shown:
            self._shown = result
            self._show(result)
        self._show_selection()

    def _show(self, result: LayoutResult | None) -> None:
        lines: list[_Line] = []
        for number, part, cells in zip(result.row_numbers, result.parts, result.cells, strict=True) if result else ():
            if lines and (hidden := number - (lines[-1].number or 0) - 1):
                lines.append(_Line(None, "", [counted(hidden, "more row")]))
            lines.append(_Line(number, part, cells))
        names, place = result.names if result else [], self.table.verticalScrollBar().value()
        first, _, last = (result.table_columns if result else "").partition(":")
        start = names.index(first) if first in names else 0
        self.rows.columns_read = range(start, names.index(last) + 1 if last in names else len(names))
        self.rows.show_lines(lines, ["Read as", *names])
        self.table.setColumnWidth(0, 11 * GRID)
        self.table.doItemsLayout()
        self.table.verticalScrollBar().setValue(place)
        data = [line.number for line in lines if line.part == "data"]
        found = f"The data is in rows {data[0]} to {data[-1]}. " if data else ""
        self.summary.show_text(f"{found}Select rows to correct it." if result else "Reading the rows…")

    def _selected(self) -> tuple[list[int | None], list[str]]:
        """Return the numbers of the selected rows, and the letters of the selected columns."""
        if not (selection := self.table.selectionModel().selection()):
            return [], []
        area = selection.first()
        numbers = [line.number for line in self.rows.lines[area.top() : area.bottom() + 1]]
        return numbers, list(self.rows.headings[max(area.left(), 1) : area.right() + 1])

    def _show_selection(self) -> None:
        numbers, letters = self._selected()
        some_rows = bool(numbers) and None not in numbers and len(numbers) < self.rows.rowCount()
        header_row = next((line.number for line in self.rows.lines if line.part == "header"), 0) or 0
        self._header.setEnabled(some_rows and len(numbers) <= _MOST_HEADER_ROWS)
        self._last.setEnabled(some_rows and (numbers[-1] or 0) > header_row)
        self._columns.setEnabled(1 < len(letters) < len(self.rows.headings) - 1)

    def _mark_header(self) -> None:
        numbers, source = self._selected()[0], self._session.state.settings.source
        last_row = source.last_row if source and (source.last_row or 0) > (numbers[-1] or 0) else None
        self._mark("Mark the header", header_row=numbers[0], header_rows=len(numbers), last_row=last_row)

    def _mark_last_row(self) -> None:
        self._mark("Mark the last row", last_row=self._selected()[0][-1])

    def _mark_columns(self) -> None:
        letters = self._selected()[1]
        self._mark("Choose the table's columns", table_columns=f"{letters[0]}:{letters[-1]}")

    def _mark(self, title: str, **marks: Any) -> None:
        self._session.edit({"source": marks}, title)

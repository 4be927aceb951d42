"""A table of the user's rows. It fetches only what is in view, so it scrolls as fast with millions."""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelectionRange, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QTableView

from modelbuilder.gui import theme
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, RIGHT, tooltip
from modelbuilder.gui.widgets.tables import DISPLAY, ROOT, TOOLTIP, Index, ItemRole, copy_cells, set_up_table
from modelbuilder.gui.workers import Reply
from modelbuilder.jobs.results import RowsResult
from modelbuilder.presentation.wording import counted, shorten

_BACKGROUND = int(ItemRole.BackgroundRole)
_CELLS_PER_BLOCK = 20_000
_BLOCKS_KEPT = 40
_LONGEST_CELL = 300
_MOST_COLUMNS_FITTED = 150
_MOST_CELLS_COPIED = 100_000


class RowsModel(QAbstractTableModel):
    def __init__(self, session: WindowSession, parent: QTableView) -> None:
        super().__init__(parent)
        self._session, self._settings = session, session.state.settings
        self.count = 0
        self.names: list[str] = []
        self.row_numbers: Sequence[int] | None = None  # None: all rows, in order.
        self.marked: str | None = None  # The column that is picked out.
        self._block_rows = 20
        self._rows: dict[int, tuple[int, list[str]]] = {}  # By place: the spreadsheet's row number, and the cells.
        self._wanted: int | None = None  # The row to fetch next.
        self._asked: set[int] = set()  # The blocks that were asked for.
        self._runner = session.runner(self)

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.count

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.names)

    def holds(self, row: int) -> bool:
        return row in self._rows

    def cell(self, row: int, section: int) -> str:
        """Return a cell, which is blank until its row has been fetched."""
        if row not in self._rows:
            self.want(row)
            return ""
        return self._rows[row][1][section]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemRole.DisplayRole) -> Any:
        if role not in (DISPLAY, TOOLTIP):
            return None
        if orientation == Qt.Orientation.Horizontal:
            return self.names[section] if role == DISPLAY else tooltip(self.names[section])
        if self.row_numbers is not None:
            return str(self.row_numbers[section])
        return str(self._rows[section][0]) if section in self._rows else ""

    def data(self, index: Index, role: int = ItemRole.DisplayRole) -> Any:
        if role == DISPLAY:
            return shorten(self.cell(index.row(), index.column()), _LONGEST_CELL)
        if role == _BACKGROUND:
            return theme.colour("accent_wash") if self.names[index.column()] == self.marked else None
        if role == TOOLTIP:
            return tooltip(self.cell(index.row(), index.column()))
        return None

    def take(self, start: int, block: RowsResult) -> None:
        """Keep the rows of a `data.rows` or `data.preview` result."""
        asked = self._block_rows
        renamed = block.names != self.names
        if renamed:
            self.beginResetModel()
            self.names = block.names
            self._block_rows = max(20, min(200, _CELLS_PER_BLOCK // max(len(self.names), 1)))
        if renamed or len(self._rows) > _BLOCKS_KEPT * self._block_rows:
            self._rows.clear()
            self._asked.clear()
        found = list(zip(block.row_numbers, block.cells, strict=True))
        if self.row_numbers is not None:  # A row that the data no longer has is left out of the answer.
            cells, blank = dict(found), [""] * len(self.names)
            found = [(number, cells.get(number, blank)) for number in self.row_numbers[start : start + asked]]
        self._rows.update(enumerate(found, start))
        if renamed:
            self.endResetModel()
        elif found:
            last = min(start + len(found), self.count) - 1
            self.dataChanged.emit(self.index(start, 0), self.index(last, self.columnCount() - 1))
            self.headerDataChanged.emit(Qt.Orientation.Vertical, start, last)

    def want(self, row: int) -> None:
        """Fetch this row's block next, in place of any that was waiting, so that dragging builds no queue."""
        if row // self._block_rows not in self._asked:
            if self._wanted is None:
                QTimer.singleShot(0, self, self._fetch)
            self._wanted = row

    def _fetch(self) -> None:
        if self._runner.busy or self._wanted is None:
            return
        block, self._wanted = self._wanted // self._block_rows, None
        self._asked.add(block)
        start = block * self._block_rows
        which: dict[str, Any] = {"start": start, "count": self._block_rows}
        if self.row_numbers is not None:
            which = {"row_numbers": [int(each) for each in self.row_numbers[start : start + self._block_rows]]}
        self._runner.ask("data.rows", partial(self._arrived, start), settings=self._settings, **which)

    def _arrived(self, start: int, reply: Reply) -> None:
        if block := reply.result(RowsResult):
            self.take(start, block)
            self._fetch()
        elif self.row_numbers is not None:  # The Data page, which shows all rows, has its own cards for this.
            self._session.problems_found.emit(reply.diagnostics)


class RowsTable(QTableView):
    def __init__(self, session: WindowSession, name: str = "Rows") -> None:
        super().__init__()
        self._session = session
        self.rows = RowsModel(session, self)
        self.narrowest = 0
        set_up_table(self, name, self.rows)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)
        self.horizontalHeader().setDefaultSectionSize(15 * GRID)
        self.verticalHeader().setDefaultAlignment(RIGHT)
        self.verticalHeader().setHighlightSections(False)
        self.verticalHeader().show()
        self.setMinimumHeight(20 * GRID)

    def show_rows(self, row_numbers: Sequence[int], column: str | None) -> None:
        """Show the rows with these spreadsheet numbers, with one column picked out."""
        rows = RowsModel(self._session, self)
        rows.count, rows.row_numbers, rows.marked = len(row_numbers), row_numbers, column
        self._adopt(rows, max(row_numbers, default=0))
        if rows.count:
            rows.want(0)

    def show_all(self, count: int, first: RowsResult) -> None:
        """Show every row of the data, of which the first are at hand."""
        rows = RowsModel(self._session, self)
        rows.count = count
        rows.take(0, first)
        self._adopt(rows, count)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and (selection := self.selectionModel().selection()):
            self._copy(selection.first())
        else:
            super().keyPressEvent(event)

    def _copy(self, area: QItemSelectionRange) -> None:
        """Copy the area as far as its rows have been fetched. The others would come out blank."""
        wanted = range(area.top(), area.bottom() + 1)[: max(1, _MOST_CELLS_COPIED // area.width())]
        rows, sections = list(takewhile(self.rows.holds, wanted)), range(area.left(), area.right() + 1)
        copy_cells([self.rows.cell(row, section) for section in sections] for row in rows)
        if len(rows) < area.height():
            self._session.announced.emit(f"Copied only the first {counted(len(rows), 'row')}")

    def _adopt(self, rows: RowsModel, highest_number: int) -> None:
        old, selection, self.rows = self.rows, self.selectionModel(), rows
        self.setModel(rows)
        old.blockSignals(True)
        old.deleteLater()
        selection.deleteLater()
        rows.modelReset.connect(self._fit_columns)
        self.verticalHeader().setFixedWidth(self.fontMetrics().horizontalAdvance(f"{highest_number}0") + 3 * GRID)
        self._fit_columns()

    def _fit_columns(self) -> None:
        rows, measure = self.rows, self.fontMetrics().horizontalAdvance
        widest = 60 * GRID if rows.columnCount() <= 5 else 32 * GRID
        few = rows.columnCount() <= _MOST_COLUMNS_FITTED  # Each change of width makes Qt visit every column.
        self.horizontalHeader().setStretchLastSection(False)
        for section in range(rows.columnCount() if few else 0):
            texts = [rows.names[section] + "  ", *(rows.cell(row, section) for row in range(min(rows.count, 20)))]
            width = max(measure(text[:100]) for text in sorted(texts, key=len)[-3:])
            self.setColumnWidth(section, max(self.narrowest, min(width + 4 * GRID, widest)))
        self.horizontalHeader().setStretchLastSection(few)
        QTimer.singleShot(0, self, self._show_marked)

    def _show_marked(self) -> None:
        if self.rows.marked in self.rows.names:
            self.scrollTo(self.rows.index(0, self.rows.names.index(self.rows.marked)))

"""The data's columns at a glance: as a searchable table, and as the heading over its rows."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRect, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from modelbuilder.gui import theme
from modelbuilder.gui.widgets import GRID, tooltip
from modelbuilder.gui.widgets.fields import search_box
from modelbuilder.gui.widgets.rows import RowsTable
from modelbuilder.gui.widgets.tables import DISPLAY, TOOLTIP, Index, ItemRole, ListModel, set_up_table
from modelbuilder.jobs.results import ColumnSummary
from modelbuilder.presentation.wording import shorten, show_cell_number

KINDS = {
    "number": ("Number", "mdi6.pound"),
    "category": ("Category", "mdi6.tag-outline"),
    "text": ("Text", "mdi6.text"),
    "date": ("Date", "mdi6.calendar-blank-outline"),
    "id": ("Id", "mdi6.key-outline"),
}
ROLES = {"input": "Input", "ignore": "Left out", "label": "To predict"}
_ROLES_ANSWERED = {DISPLAY, TOOLTIP, int(ItemRole.DecorationRole), int(ItemRole.ForegroundRole)}
_Select = QItemSelectionModel.SelectionFlag
_NAMES_LISTED = 6
_WIDTHS = {"Column": 22, "Kind": 14, "Role": 13, "Missing": 11, "Distinct": 11, "Shape": 14, "Values": 9}


def some_names(names: Sequence[str]) -> str:
    listed = ", ".join(shorten(name, 30) for name in names[:_NAMES_LISTED])
    return listed + (f" and {len(names) - _NAMES_LISTED:,} more" if len(names) > _NAMES_LISTED else "")


def missing_share(column: ColumnSummary, rows: int) -> str:
    share = column.missing / max(rows, 1)
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def values_in_brief(column: ColumnSummary) -> str:
    if column.min is not None and column.max is not None:
        low, high = column.min, column.max
        if isinstance(low, str) or isinstance(high, str):
            return f"{low:.10} to {high:.10}"
        return f"{show_cell_number(low, high - low)} to {show_cell_number(high, high - low)}"
    values = column.top[:6]
    return ", ".join(shorten(value, 30 if len(values) > 1 else 200) for value in values)


def paint_histogram(painter: QPainter, area: QRect, column: ColumnSummary) -> None:
    counts = column.histogram
    if not any(counts):
        return
    colour = theme.colour("faint" if column.role == "ignore" else "accent")
    colour.setAlphaF(0.75)
    pitch, tallest = min(area.width() / len(counts), 2 * GRID), max(counts)
    for place, count in enumerate(counts):
        height = max(area.height() * count / tallest, 1 if count else 0)
        painter.fillRect(QRectF(area.left() + place * pitch, area.bottom() + 1 - height, pitch - 1, height), colour)


class ColumnsModel(ListModel[ColumnSummary]):
    rows = 0  # In the data.
    label: str | None = None

    def data(self, index: Index, role: int = ItemRole.DisplayRole) -> Any:
        if role not in _ROLES_ANSWERED:
            return None
        column, heading = self.lines[index.row()], self.headings[index.column()]
        if role == DISPLAY:
            return self._words(column, heading)
        if role == TOOLTIP and heading in ("Column", "Values"):
            return tooltip(self._words(column, heading))
        if role == ItemRole.DecorationRole and heading == "Kind":
            return theme.icon(KINDS[column.kind][1])
        if role == ItemRole.ForegroundRole and (heading == "Values" or self._role(column) == "ignore"):
            return theme.colour("muted")
        return None

    def _role(self, column: ColumnSummary) -> str:
        return "label" if column.name == self.label else column.role

    def _words(self, column: ColumnSummary, heading: str) -> str:
        words = {
            "Column": lambda: " ".join(column.name.splitlines()),
            "Kind": lambda: KINDS[column.kind][0],
            "Role": lambda: ROLES[self._role(column)],
            "Missing": lambda: missing_share(column, self.rows),
            "Distinct": lambda: f"{column.distinct:,}",
            "Values": lambda: values_in_brief(column),
        }
        return words[heading]() if heading in words else ""


class _HistogramDelegate(QStyledItemDelegate):
    def __init__(self, columns: ColumnsModel) -> None:
        super().__init__(columns)
        self._columns = columns

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        paint_histogram(painter, option.rect.adjusted(GRID, 7, -GRID, -7), self._columns.lines[index.row()])


class ColumnsTable(QTableView):
    """A table with a row for each column of the data. Its owner places `search`, which narrows it."""

    def __init__(self, name: str, headings: Sequence[str]) -> None:
        super().__init__()
        self._all: list[ColumnSummary] = []
        self.listed = ColumnsModel(self, headings)
        set_up_table(self, name, self.listed)
        self.setMinimumHeight(20 * GRID)
        for section, heading in enumerate(headings):
            self.setColumnWidth(section, _WIDTHS[heading] * GRID)
            if heading == "Shape":
                self.setItemDelegateForColumn(section, _HistogramDelegate(self.listed))
        self.search = search_box("Search columns", self._apply_search)

    def show_columns(self, columns: list[ColumnSummary], rows: int, label: str | None) -> None:
        self.listed.rows, self.listed.label = rows, label
        if columns is not self._all and (columns or self._all):
            self._all = columns
            self._apply_search()
        self.viewport().update()

    def chosen(self) -> list[ColumnSummary]:
        selection = self.selectionModel().selection()
        areas = (selection.at(place) for place in range(selection.size()))
        places = {place for area in areas for place in range(area.top(), area.bottom() + 1)}
        return [self.listed.lines[place] for place in sorted(places)]

    def choose(self, names: set[str]) -> None:
        selection, listed = QItemSelection(), self.listed
        # Neighbours are selected as one range, because Qt is slow with thousands of ranges.
        for wanted, stretch in groupby(range(listed.rowCount()), lambda place: listed.lines[place].name in names):
            if wanted and (places := list(stretch)):
                selection.select(listed.index(places[0], 0), listed.index(places[-1], listed.columnCount() - 1))
        self.selectionModel().select(selection, _Select.ClearAndSelect)

    def point_at(self, name: str | None) -> None:
        """Select just this column, and scroll it to the middle once the table has been laid out."""
        names = [column.name for column in self.listed.lines]
        if name not in names:
            self.clearSelection()
        elif [column.name for column in self.chosen()] != [name]:
            index = self.listed.index(names.index(name), 0)
            self.selectionModel().setCurrentIndex(index, _Select.ClearAndSelect | _Select.Rows)
            QTimer.singleShot(0, self, lambda: self.scrollTo(self.currentIndex(), self.ScrollHint.PositionAtCenter))

    def _apply_search(self) -> None:
        sought, chosen = self.search.text().strip().casefold(), {column.name for column in self.chosen()}
        scrolled = self.verticalScrollBar().value()
        self.listed.show_lines([column for column in self._all if sought in column.name.casefold()])
        self.choose(chosen)
        self.verticalScrollBar().setValue(scrolled)


class ProfileHeader(QHeaderView):
    """The heading of the data's rows, which gives each column's name, kind, share missing and histogram."""

    def __init__(self, table: RowsTable) -> None:
        super().__init__(Qt.Orientation.Horizontal, table)
        self._table = table
        self._by_name: dict[str, ColumnSummary] = {}
        self._rows = 0
        self.setSectionsClickable(True)
        self.setDefaultSectionSize(19 * GRID)

    def show_columns(self, columns: list[ColumnSummary], rows: int) -> None:
        self._by_name, self._rows = {column.name: column for column in columns}, rows
        self.viewport().update()

    def sizeHint(self) -> QSize:
        return QSize(0, 10 * GRID)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        name = self._table.rows.names[section]
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, theme.colour("line"))
        area = rect.adjusted(9, GRID, -GRID, -GRID)
        strong, small = QFont(self.font()), QFont(self.font())
        strong.setWeight(QFont.Weight.DemiBold)
        small.setPixelSize(11)
        _write(painter, area, " ".join(name.splitlines()), strong, "text")
        if column := self._by_name.get(name):
            facts = [KINDS[column.kind][0]]
            if column.role == "ignore":
                facts.append("left out")
            elif column.missing:
                facts.append(f"{missing_share(column, self._rows)} missing")
            _write(painter, area.adjusted(0, 20, 0, 0), " · ".join(facts), small, "muted")
            paint_histogram(painter, QRect(area.left(), area.bottom() - 21, min(area.width(), 15 * GRID), 22), column)


def _write(painter: QPainter, area: QRect, text: str, font: QFont, tone: str) -> None:
    painter.setFont(font)
    painter.setPen(theme.colour(tone))
    painter.drawText(area, 0, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width()))

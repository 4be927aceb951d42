"""What all our tables share: their look, their keys, and how cells are copied out of them."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QTableView

from modelbuilder.gui.widgets import GRID, LEFT

Line = TypeVar("Line")
Index = QModelIndex | QPersistentModelIndex
ItemRole = Qt.ItemDataRole
ROOT = QModelIndex()
ROW_HEIGHT = 4 * GRID
# Plain numbers, because `data` runs for every role of every cell that is painted, and enums are slow.
DISPLAY, TOOLTIP = int(ItemRole.DisplayRole), int(ItemRole.ToolTipRole)


class ListModel(QAbstractTableModel, Generic[Line]):
    """A table with a row for each of `lines`. A subclass says what its cells show."""

    def __init__(self, parent: QTableView, headings: Sequence[str] = ()) -> None:
        super().__init__(parent)
        self.headings = headings
        self.lines: Sequence[Line] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        return self.headings[section] if role == DISPLAY and orientation == Qt.Orientation.Horizontal else None

    def show_lines(self, lines: Sequence[Line], headings: Sequence[str] = ()) -> None:
        self.beginResetModel()
        self.lines, self.headings = lines, headings or self.headings
        self.endResetModel()


def set_up_table(table: QTableView, name: str, model: QAbstractTableModel) -> None:
    table.setModel(model)
    table.setAccessibleName(name)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setCornerButtonEnabled(False)
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    table.horizontalHeader().setDefaultAlignment(LEFT)
    table.horizontalHeader().setHighlightSections(False)
    table.horizontalHeader().setStretchLastSection(True)
    table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    table.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
    table.verticalHeader().hide()


def copy_cells(lines: Iterable[Sequence[str]]) -> None:
    """Copy the cells so that, pasted into a spreadsheet, each stays one cell and none runs as a formula."""
    from modelbuilder.runtime.output import guarded  # It loads numpy, which the start page does without.

    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(guarded, line) for line in lines)
    QApplication.clipboard().setText(text.getvalue().removesuffix("\n"))

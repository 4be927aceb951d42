"""A small table of ready-made text, such as a list of trials or runs."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import tooltip
from modelbuilder.gui.widgets.tables import ROOT, Index, ItemRole, style_table


class _TextModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.headings: Sequence[str] = ()
        self.lines: Sequence[Sequence[str]] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemRole.DisplayRole) -> Any:
        return (
            self.headings[section]
            if role == ItemRole.DisplayRole and orientation == Qt.Orientation.Horizontal
            else None
        )

    def data(self, index: Index, role: int = ItemRole.DisplayRole) -> Any:
        if role == ItemRole.DisplayRole:
            return self.lines[index.row()][index.column()]
        return tooltip(self.lines[index.row()][index.column()]) if role == ItemRole.ToolTipRole else None


class TextTable(QTableView):
    """A table whose first column takes the room that the others leave, unless all share it evenly."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.cells = _TextModel(self)
        self.setModel(self.cells)
        style_table(self, name)
        self.horizontalHeader().setStretchLastSection(False)
        self.horizontalHeader().setMinimumSectionSize(7 * GRID)

    def show_lines(self, headings: Sequence[str], lines: Sequence[Sequence[str]], evenly: bool = False) -> None:
        if (headings, lines) == (self.cells.headings, self.cells.lines):
            return
        scrolled = self.verticalScrollBar().value()
        self.cells.beginResetModel()
        self.cells.headings, self.cells.lines = headings, lines
        self.cells.endResetModel()
        for section in range(len(headings)):
            if evenly or section == 0:
                self.horizontalHeader().setSectionResizeMode(section, QHeaderView.ResizeMode.Stretch)
                continue
            longest = max((line[section] for line in lines), key=len, default="")
            width = max(map(self.fontMetrics().horizontalAdvance, (longest, headings[section] + "  ")))
            self.setColumnWidth(section, min(width + 3 * GRID + 4, 32 * GRID))
        self.verticalScrollBar().setValue(scrolled)

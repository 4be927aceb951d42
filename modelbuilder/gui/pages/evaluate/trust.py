"""The lines that answer "Can I trust this?", each beside its topic."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout

from modelbuilder.gui.theme import SEVERITY_ICONS
from modelbuilder.gui.widgets import GRID, Icon, label, panel
from modelbuilder.presentation.trust import TrustLine

_TOP = Qt.AlignmentFlag.AlignTop


def trust_panel(lines: Sequence[TrustLine]) -> QFrame:
    grid = QGridLayout()
    grid.setHorizontalSpacing(GRID)
    grid.setVerticalSpacing(GRID)
    grid.setColumnStretch(2, 1)
    for place, line in enumerate(lines):
        if not place or line.topic != lines[place - 1].topic:
            grid.addWidget(label(line.topic, "strong", wrap=False), place, 0, _TOP)
        if line.caution:
            grid.addWidget(Icon(SEVERITY_ICONS["warning"], "warning", 2 * GRID), place, 1, _TOP)
        grid.addWidget(label(line.text), place, 2)
    grid.setColumnMinimumWidth(1, 2 * GRID)
    return panel(grid)

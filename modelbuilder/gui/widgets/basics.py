"""Labels, buttons and layouts in the house style. Users' text stays text in all of them."""

import html
from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from modelbuilder.gui import theme
from modelbuilder.gui.theme import GRID
from modelbuilder.locations import resource

STRETCH = None
Part = QWidget | QLayout | None
Margins = tuple[int, int, int, int]  # Left, top, right and bottom.
PADDING: Margins = (2 * GRID, 2 * GRID, 2 * GRID, 2 * GRID)
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LONGEST_TOOLTIP = 1000


def label(text: str = "", look: str = "", wrap: bool = True) -> QLabel:
    """Return a plain-text label. Its look may be "title", "verdict", "heading", "strong", "muted" or "small"."""
    made = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setText(text)
    made.setProperty("look", look)
    if wrap:
        made.setMinimumWidth(GRID * 6)  # Else one long word, such as a path, widens the whole page.
    return made


def button(text: str, action: Callable[[], object], icon: str | None = None, look: str = "") -> QPushButton:
    """Return a button. Its look may be "primary" (one to a page or dialog), "large", "quiet" or "link"."""
    made = QPushButton(without_mnemonic(text), autoDefault=True)  # Enter then presses the button that has the focus.
    made.setProperty("look", look)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    made.clicked.connect(lambda: action())
    if icon:
        made.setIconSize(QSize(22, 16))  # Wider than the icon, which is Qt's only way to space it from the text.
        theme.set_icon(made, icon, {"primary": "on_accent", "quiet": "accent"}.get(look, "muted"))
    return made


def line_edit(name: str, placeholder: str = "", text: str = "") -> QLineEdit:
    made = QLineEdit(text, placeholderText=placeholder)
    made.setAccessibleName(name)
    return made


def scrolling(layout: QLayout) -> QScrollArea:
    made = QScrollArea(widgetResizable=True)
    made.setFrameShape(QFrame.Shape.NoFrame)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setWidget(group(layout))
    return made


def without_mnemonic(text: str) -> str:
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """Return HTML that shows the text as it is. Qt would render a tooltip that happens to look like HTML."""
    shown = text if len(text) <= _LONGEST_TOOLTIP else text[:_LONGEST_TOOLTIP] + "…"
    return f'<p style="white-space: pre-wrap">{html.escape(shown)}</p>'


def row(*parts: Part, spacing: int = GRID, grow: Part = None, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    """Lay the parts out side by side. The part `grow` takes the spare room."""
    return _filled(QHBoxLayout(), parts, spacing, grow, margins)


def column(*parts: Part, spacing: int = GRID, grow: Part = None, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, grow, margins)


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int, grow: Part, margins: Margins) -> QBoxLayout:
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, part is grow)
        else:
            layout.addWidget(part, part is grow)
    return layout


def group(layout: QLayout) -> QWidget:
    """Return a bare widget around the layout, so that its parts can be shown and hidden as one."""
    made = QWidget()
    made.setLayout(layout)
    return made


def frame(layout: QLayout, look: str) -> QFrame:
    """Return a frame around the layout. Its look is "panel", "drop" or "footer"."""
    made = QFrame()
    made.setProperty("look", look)
    made.setLayout(layout)
    return made


def panel(*parts: Part, spacing: int = GRID) -> QFrame:
    """Return a raised surface with the parts one above the other."""
    return frame(column(*parts, spacing=spacing, margins=PADDING), "panel")


def tab_bar(name: str, *titles: str) -> QTabBar:
    made = QTabBar(expanding=False)
    made.setAccessibleName(name)
    for title in titles:
        made.addTab(title)
    return made


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


class Icon(QWidget):
    """An icon on its own. It is painted afresh, so it follows the theme and the screen's scale."""

    def __init__(self, name: str, tone: str = "muted", size: int = 20) -> None:
        super().__init__()
        self._name, self._tone = name, tone
        self.setFixedSize(size, size)

    def change(self, name: str, tone: str) -> None:
        self._name, self._tone = name, tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            theme.icon(self._name, self._tone).paint(painter, self.rect())


class Logo(QWidget):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self._icon = QIcon(str(resource("icon.png")))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class ElidedLabel(QLabel):
    """One line for a name or a path, shortened in the middle if need be. The tooltip has the whole."""

    def __init__(self, look: str = "", text: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("look", look)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.show_text(text)

    def show_text(self, text: str) -> None:
        self.setText(" ".join(text.splitlines()))
        self.setToolTip(tooltip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, shown)

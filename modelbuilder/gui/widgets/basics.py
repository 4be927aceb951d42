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
    QVBoxLayout,
    QWidget,
)

from modelbuilder.gui import theme
from modelbuilder.gui.theme import GRID
from modelbuilder.locations import resource

STRETCH = None
Part = QWidget | QLayout | None
_LONGEST_TOOLTIP = 1000


def label(text: str = "", look: str = "", wrap: bool = True) -> QLabel:
    """Looks: "title", "verdict", "heading", "strong", "muted", "small"."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("look", look)
    made.setWordWrap(wrap)
    if wrap:
        made.setMinimumWidth(GRID * 6)  # Else one long word, such as a path, widens the whole page.
    return made


def button(text: str, action: Callable[[], object], icon: str | None = None, look: str = "") -> QPushButton:
    """Looks: "primary" (one to a page or dialog), "quiet" (no frame)."""
    made = QPushButton(without_mnemonic(text))
    made.setProperty("look", look)
    made.setAutoDefault(True)  # So that Enter presses the button that has the focus.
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
    """Qt takes any tooltip that looks like HTML for HTML, so make it HTML that shows the text as it is."""
    shown = text if len(text) <= _LONGEST_TOOLTIP else text[:_LONGEST_TOOLTIP] + "…"
    return f'<p style="white-space: pre-wrap">{html.escape(shown)}</p>'


def row(*parts: Part, spacing: int = GRID) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing)


def column(*parts: Part, spacing: int = GRID) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing)


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def group(layout: QLayout) -> QWidget:
    """A bare widget around a layout, so that it can be shown and hidden as one."""
    made = QWidget()
    made.setLayout(layout)
    return made


def panel(*parts: Part, spacing: int = GRID) -> QFrame:
    """A raised surface with its parts one above the other."""
    made = QFrame()
    made.setProperty("look", "panel")
    layout = column(*parts, spacing=spacing)
    layout.setContentsMargins(2 * GRID, 2 * GRID, 2 * GRID, 2 * GRID)
    made.setLayout(layout)
    return made


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


class Glyph(QWidget):
    """An icon on its own. It is painted afresh, so it follows the theme and the screen's scale."""

    def __init__(self, name: str, tone: str = "muted", size: int = 20) -> None:
        super().__init__()
        self._name, self._tone = name, tone
        self.setFixedSize(QSize(size, size))

    def change(self, name: str, tone: str) -> None:
        self._name, self._tone = name, tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            theme.icon(self._name, self._tone).paint(painter, self.rect())


class Logo(QWidget):
    def __init__(self, size: int) -> None:
        super().__init__()
        self._icon = QIcon(str(resource("icon.png")))
        self.setFixedSize(QSize(size, size))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class ElidedLabel(QLabel):
    """One line that gives way in the middle, for names and paths. The tooltip has the whole."""

    def __init__(self, look: str = "", text: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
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

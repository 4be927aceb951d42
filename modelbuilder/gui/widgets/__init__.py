"""The parts that pages are made of. Here are labels, buttons and layouts, in which users' text stays text."""

import html
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, QSize, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QLayout, QPushButton, QScrollArea, QSizePolicy, QWidget

from modelbuilder.gui import theme

GRID = 8  # Sizes and gaps are multiples of this many pixels.
STRETCH = None
Part = QWidget | QLayout | None
Growing = Part | dict[Part, int]  # The part that takes the spare room, or each part's share of it.
SomeWidget = TypeVar("SomeWidget", bound=QWidget)
Margins = tuple[int, int, int, int]  # Left, top, right and bottom.
PADDING: Margins = (2 * GRID, 2 * GRID, 2 * GRID, 2 * GRID)
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
Action = Callable[[], object]
_LONGEST_TOOLTIP = 1000


class Label(QLabel):
    def show_or_hide(self, text: str) -> None:
        """Set the text, and hide while that is empty so as to leave no gap."""
        self.setText(text)
        self.setVisible(bool(text))


def label(text: str = "", look: str = "", wrap: bool = True) -> Label:
    """Return a plain-text label. Its look may be "title", "verdict", "heading", "strong", "muted" or "small"."""
    made = Label(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setText(text)
    made.setProperty("look", look)
    if wrap:
        made.setMinimumWidth(GRID * 6)  # Else one long word, such as a path, widens the whole page.
    return made


def button(text: str, action: Action, icon: str | None = None, look: str = "", toggles: bool = False) -> QPushButton:
    """Return a button. Its look may be "primary" (one to a page or dialog), "large", "quiet" or "link"."""
    made = QPushButton(without_mnemonic(text), autoDefault=True)  # Enter then presses the button that has the focus.
    made.setProperty("look", look)
    made.setCheckable(toggles)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    made.clicked.connect(lambda: action())
    if icon:
        made.setIconSize(QSize(22, 16))  # Wider than the icon, which is Qt's only way to space it from the text.
        theme.set_icon(made, icon, {"primary": "on_accent", "quiet": "accent"}.get(look, "muted"))
    return made


def named(widget: SomeWidget, name: str) -> SomeWidget:
    """Give the widget the name that screen readers say, and return it."""
    widget.setAccessibleName(name)
    return widget


def single_shot(owner: QObject, milliseconds: int, action: Action) -> QTimer:
    """Return a timer that calls `action` once, this long after it was last started."""
    timer = QTimer(owner, singleShot=True, interval=milliseconds)
    timer.timeout.connect(action)
    return timer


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


def row(*parts: Part, spacing: int = GRID, grow: Growing = None, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    add(layout, *parts, grow=grow)
    return layout


def column(*parts: Part, spacing: int = GRID, grow: Growing = None, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    layout = row(*parts, spacing=spacing, grow=grow, margins=margins)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout


def add(layout: QBoxLayout, *parts: Part, grow: Growing = None) -> None:
    shares = grow if isinstance(grow, dict) else {grow: 1}
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, shares.get(part, 0))
        else:
            layout.addWidget(part, shares.get(part, 0))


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


class ElidedLabel(QLabel):
    """One line for a name or a path, shortened in the middle if need be. The tooltip has the whole."""

    def __init__(self, look: str = "", text: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("look", look)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.show_text(text)

    def show_text(self, text: str, whole: str = "") -> None:
        self.setText(" ".join(text.splitlines()))
        self.setToolTip(tooltip(whole or text))

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, shown)

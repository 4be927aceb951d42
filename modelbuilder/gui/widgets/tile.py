"""A large button with an icon, a name and a few words: a sample, a scenario or an export format."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import PADDING, STRETCH, Icon, column, label, row


class Tile(QPushButton):
    def __init__(self, icon: str, title: str, words: str, action: Callable[[], object], footnote: str = "") -> None:
        super().__init__(autoDefault=True)
        self.setProperty("look", "tile")
        self.setAccessibleName(title)
        self.setAccessibleDescription(words)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda: action())
        self.badge = label(look="badge", wrap=False)
        self.badge.hide()
        heading = row(label(title, "strong", wrap=False), STRETCH, self.badge)
        text = column(heading, label(words, "muted"), STRETCH, spacing=GRID // 2)
        if footnote:
            text.addWidget(label(footnote, "small"))
        self._layout = row(column(Icon(icon, "accent", 28), STRETCH), text, spacing=12, margins=PADDING)
        self.setLayout(self._layout)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        for part in self.findChildren(QWidget):
            part.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def show_badge(self, text: str) -> None:
        self.badge.setText(text)
        self.badge.setVisible(bool(text))

    # A button measures its own text, and ignores its layout.
    def sizeHint(self) -> QSize:
        return self._layout.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._layout.minimumSize()

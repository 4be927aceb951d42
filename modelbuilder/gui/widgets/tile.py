"""A large button with an icon, a name and a few words: a sample, a scenario or an export format."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from modelbuilder.gui.widgets import GRID, PADDING, STRETCH, Action, Icon, column, label, row


class Tile(QPushButton):
    def __init__(
        self,
        icon: str,
        title: str,
        words: str,
        action: Action,
        small: bool = False,
        faint: bool = False,
    ) -> None:
        """Make a tile. A `small` one has less room around its words, and a `faint` one does not invite a click."""
        super().__init__(autoDefault=True)
        self.setCheckable(True)
        self.setProperty("look", "tile")
        self.setAccessibleName(title)
        self.setAccessibleDescription(words)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda: action())
        self.badge = label(look="badge", wrap=False)
        self.badge.hide()
        self.heading, self.words = label(title, "strong", wrap=small), label(words, "muted")
        sign = column(Icon(icon, "faint" if faint else "accent", 22 if small else 28), STRETCH)
        if small:
            text = column(
                self.heading, row(self.words, column(self.badge, STRETCH), grow=self.words), STRETCH, spacing=2
            )
        else:
            text = column(row(self.heading, STRETCH, self.badge), self.words, STRETCH, spacing=GRID // 2)
        self._layout = row(sign, text, spacing=12, grow=text, margins=(12, GRID) * 2 if small else PADDING)
        self.setLayout(self._layout)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        for part in self.findChildren(QWidget):
            part.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def say(self, heading: str, words: str) -> None:
        """Change what it shows. Its name for screen readers stays."""
        self.heading.setText(heading)
        self.words.setText(words)
        self.setAccessibleDescription(f"{heading} {words}")

    # A button measures its own text, and ignores its layout.
    def sizeHint(self) -> QSize:
        return self._layout.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._layout.minimumSize()

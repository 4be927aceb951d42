"""The base of all dialogs, and simple questions. They block the window but not the event loop, so jobs go on."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QWidget

from modelbuilder.gui.tab_order import tab_in_reading_order
from modelbuilder.gui.widgets import GRID, STRETCH, Action, button, column, label, row


class Dialog(QDialog):
    """A heading, a body, and a row of buttons. It deletes itself when closed."""

    def __init__(self, parent: QWidget, title: str, width: int = 60 * GRID) -> None:
        super().__init__(parent.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.body = column(label(title, "heading"), spacing=12)
        self.buttons = row(STRETCH)
        margins = 3 * GRID, 3 * GRID, 3 * GRID, 2 * GRID
        self.setLayout(column(self.body, self.buttons, spacing=3 * GRID, grow=self.body, margins=margins))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Let Enter in a field end the edit without pressing a button."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        tab_in_reading_order(self)
        return super().focusNextPrevChild(forwards)


def ask(parent: QWidget, title: str, text: str, answers: Mapping[str, Action], cancel: str = "Cancel") -> None:
    """Open a question. The first answer has the focus, but a lone answer confirms a loss, so Cancel has it."""
    dialog = Dialog(parent, title)
    dialog.body.addWidget(label(text), 1, Qt.AlignmentFlag.AlignTop)
    focused = button(cancel, dialog.reject)
    dialog.buttons.addWidget(focused)

    def answer(action: Action) -> None:
        dialog.accept()
        action()

    for place, (words, action) in reversed(list(enumerate(answers.items()))):
        choice = button(words, partial(answer, action), look="" if place else "primary")
        dialog.buttons.addWidget(choice)
        if len(answers) > 1:
            focused = choice
    focused.setFocus()
    dialog.open()

"""The notices that show on every page: the banner, problems that belong to no page, and brief confirmations."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.gui.fix_targets import FixTarget
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, STRETCH, Icon, button, clear, column, label, row, scrolling, single_shot
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.presentation.wording import shorten

_TOAST_MILLISECONDS = 3000
_MOST_PROBLEMS = 12


class Banner(QFrame):
    """One line about the project as a whole, with the buttons that settle it."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._fixes: list[Fix] = []
        self.words = label()
        self._buttons = row()
        self.setObjectName("banner")
        parts = Icon("mdi6.alert-outline", "warning"), self.words, self._buttons
        self.setLayout(row(*parts, spacing=12, grow=self.words, margins=(4 * GRID, GRID, 4 * GRID, GRID)))
        self.hide()

    def show_notice(self, text: str, fixes: list[Fix]) -> None:
        self.words.setText(shorten(text, 400))
        if fixes != self._fixes:
            self._fixes = fixes
            clear(self._buttons)
            for fix in fixes:
                self._buttons.addWidget(button(fix.label, partial(self._session.apply_fix, fix)))
        self.setVisible(bool(text))


class ProblemPanel(QFrame):
    """Cards for problems that belong to no page. They stay until dismissed."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self.cards = Cards(session, about=FixTarget(session))
        self._scroller = scrolling(column(self.cards))
        dismiss = column(button("Dismiss", self.dismiss, "mdi6.close", "quiet"), STRETCH)
        self.setLayout(row(self._scroller, dismiss, margins=(4 * GRID, 2 * GRID, 3 * GRID, 0)))
        self.hide()

    def add(self, diagnostics: list[Diagnostic]) -> None:
        if diagnostics:
            self.cards.show_diagnostics([*diagnostics, *self.cards.diagnostics][:_MOST_PROBLEMS])
            self.show()
            QTimer.singleShot(0, self, self._fit)

    def dismiss(self) -> None:
        self.cards.show_diagnostics([])
        self.hide()

    def _fit(self) -> None:
        self._scroller.setFixedHeight(min(max(self.cards.heightForWidth(self._scroller.width()), 0), 26 * GRID))


class Toast(QLabel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, textFormat=Qt.TextFormat.PlainText)
        self._over = parent
        self.setObjectName("toast")
        self._timer = single_shot(self, _TOAST_MILLISECONDS, self.hide)
        self.hide()

    def announce(self, text: str) -> None:
        self.setText(shorten(text, 120))
        self.adjustSize()
        self.move((self._over.width() - self.width()) // 2, self._over.height() - self.height() - 10 * GRID)
        self.raise_()
        self.show()
        self._timer.start()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

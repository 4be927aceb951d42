"""The box in which a formula is typed. It completes names, explains the function at the cursor, and marks a mistake."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QCompleter, QListView, QPlainTextEdit, QTextEdit, QWidget

from modelbuilder.formulas.syntax import column_reference
from modelbuilder.formulas.typing_aids import completions, open_function
from modelbuilder.gui import theme
from modelbuilder.gui.widgets import GRID, ElidedLabel, column, row
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.runtime.formulas.formula import FUNCTIONS

_Key = Qt.Key
_KEYS_OF_THE_LIST = (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Tab, _Key.Key_Backtab, _Key.Key_Escape)


class _Offers(QListView):
    closed = Signal()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.closed.emit()


class FormulaBox(QPlainTextEdit):
    def __init__(self, formula: str, example: str) -> None:
        super().__init__(formula, tabChangesFocus=True, placeholderText=example)
        self.setAccessibleName("Formula")
        self.moveCursor(QTextCursor.MoveOperation.End)
        self.columns: Sequence[str] = ()
        self.offers = QStringListModel(self)
        self.completer = QCompleter(self.offers, self)
        self.completer.setWidget(self)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.popup = _Offers()
        self.completer.setPopup(self.popup)
        self.completer.activated.connect(self._complete)

    @property
    def before_cursor(self) -> str:
        return self.toPlainText().encode("utf-16-le")[: 2 * self.textCursor().position()].decode("utf-16-le", "ignore")

    def _position(self, place: int) -> int:
        """Return Qt's position for a place in the text. Qt counts a character such as an emoji twice."""
        return len(self.toPlainText()[:place].encode("utf-16-le")) // 2

    def mark(self, start: int = 0, end: int = 0) -> None:
        """Underline the text between these places, and no other."""
        cursor, look = self.textCursor(), QTextCharFormat()
        cursor.setPosition(self._position(start))
        cursor.setPosition(self._position(end), QTextCursor.MoveMode.KeepAnchor)
        look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        look.setUnderlineColor(theme.colour("error"))
        look.setForeground(theme.colour("error"))
        look.setBackground(theme.colour("error_wash"))
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = cursor, look
        self.setExtraSelections([selection] if end > start else [])

    def insert(self, text: str) -> None:
        self.insertPlainText(text)
        self.setFocus()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Let Tab take an offer, as it does in Excel."""
        return not self.popup.isVisible() and super().focusNextPrevChild(forwards)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.popup.isVisible() and event.key() in _KEYS_OF_THE_LIST:
            event.ignore()  # The completer then takes the key.
            return
        super().keyPressEvent(event)
        is_typed = event.text().isprintable() or event.key() == _Key.Key_Backspace
        if event.modifiers() and not event.text():  # Shift alone changes nothing.
            return
        offers = completions(self.before_cursor, self.columns).offers if event.text() and is_typed else []
        self.offers.setStringList(offers)
        if not offers:
            self.popup.hide()
            return
        place = self.cursorRect().translated(self.viewport().pos())
        place.setWidth(min(self.popup.sizeHintForColumn(0) + 6 * GRID, self.width()))
        self.completer.complete(place)
        self.popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _complete(self, offer: str) -> None:
        before, cursor = self.before_cursor, self.textCursor()
        start = completions(before, self.columns).start
        # Inside a name or before a bracket that is there already, the offer takes the place of the rest too.
        rest = re.match(
            r"[^\[\]]*\]" if before[start:].startswith("[") else r"\w*\(?", self.toPlainText()[len(before) :]
        )
        cursor.setPosition(self._position(start))
        cursor.setPosition(self._position(len(before) + (rest.end() if rest else 0)), QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(offer)
        self.setTextCursor(cursor)


class FormulaEditor(QWidget):
    """The box, with lists of what can go into it and a line of help."""

    def __init__(self, formula: str, example: str) -> None:
        super().__init__()
        self.box = FormulaBox(formula, example)
        self.help = ElidedLabel("muted")
        self.column_menu = ValueMenu("Insert a column", self._insert)
        self.function_menu = ValueMenu("Insert a function", self._insert)
        for menu in (self.column_menu, self.function_menu):
            menu.setPlaceholderText(menu.accessibleName())
        functions = sorted(FUNCTIONS.items())
        self.function_menu.offer([(f"{name}(", f"{name}: {each.summary}") for name, each in functions], None)
        menus = row(self.column_menu, self.function_menu, grow={self.column_menu: 1, self.function_menu: 2})
        self.setLayout(column(self.box, self.help, menus, grow=self.box))
        self.setFixedHeight(19 * GRID)
        self.setAccessibleName("Formula")
        self.setFocusProxy(self.box)
        self.box.cursorPositionChanged.connect(self._explain)
        self._explain()

    def offer_columns(self, names: Sequence[str]) -> None:
        self.box.columns = names
        self.column_menu.offer([(column_reference(name), name) for name in names], None)

    def _insert(self, text: str) -> None:
        self.box.insert(text)
        self.column_menu.setCurrentIndex(-1)
        self.function_menu.setCurrentIndex(-1)

    def _explain(self) -> None:
        if (name := open_function(self.box.before_cursor)) is None:
            self.help.show_text("Write it as in Excel. Type [ for a column.")
        else:
            self.help.show_text(f"{name}({FUNCTIONS[name].signature})   {FUNCTIONS[name].summary}.")

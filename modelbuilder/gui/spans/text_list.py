"""Several marked texts, one below the other. They share a document, so that a hundred cost no more widgets than one."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QMouseEvent, QTextBlockFormat, QTextCharFormat, QTextCursor

from modelbuilder.gui import theme
from modelbuilder.gui.spans.places import QtPlaces
from modelbuilder.gui.spans.text import Highlight, SpanText
from modelbuilder.gui.widgets import GRID
from modelbuilder.presentation.spans import MarkedText
from modelbuilder.presentation.wording import shorten


class TextList(SpanText):
    followed = Signal(int)  # The link of the row with this number was clicked.

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.texts: Sequence[MarkedText] = ()
        self._link = ""
        self.setMinimumHeight(16 * GRID)

    def show_texts(self, texts: Sequence[MarkedText], link: str = "") -> None:
        """Show the texts. Each that is a row of the data gets a link with these words, if there are any."""
        self.texts, self._link = texts, link
        self.clear()
        self.kinds[:] = sorted({span.kind for each in texts for span in each.spans})
        cursor, highlights = QTextCursor(self.document()), list[Highlight]()
        cursor.beginEditBlock()
        for each in texts:
            self._write_heading(cursor, each)
            cursor.insertBlock(self.spaced(), QTextCharFormat())
            places = QtPlaces(each.text)
            highlights += [self.highlight(span, places, cursor.position()) for span in each.spans]
            cursor.insertText(places.shown)
        cursor.endEditBlock()
        self.show_highlights(highlights)
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def _write_heading(self, cursor: QTextCursor, text: MarkedText) -> None:
        if cursor.position():
            apart = QTextBlockFormat()
            apart.setTopMargin(3 * GRID)
            cursor.insertBlock(apart)
        muted, strong, link = QTextCharFormat(), QTextCharFormat(), QTextCharFormat()
        muted.setForeground(theme.colour("muted"))
        strong.setFontWeight(600)
        link.setForeground(theme.colour("accent"))
        link.setAnchor(True)
        link.setAnchorHref(str(text.row))
        number, action = ("", "") if text.row is None else (f"Row {text.row:,}", self._link)
        for words, look in ((number, muted), (text.title, strong), (text.remark, muted), (action, link)):
            if words:
                cursor.insertText(QtPlaces(" ".join(shorten(words, 300).split())).shown, look)
                cursor.insertText("    ", muted)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.isVisible():  # The headings hold the theme's colours.
            self.show_texts(self.texts, self._link)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        on_link = self.anchorAt(event.position().toPoint())
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if on_link else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if row := self.anchorAt(event.position().toPoint()):
            self.followed.emit(int(row))

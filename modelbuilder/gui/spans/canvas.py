"""A text in which whole words are selected, with the mouse or the keyboard."""

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from modelbuilder.gui.spans.text import Highlight, SpanText
from modelbuilder.gui.spans.words import Words
from modelbuilder.project.marks import Stretch

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier


class SpanCanvas(SpanText):
    swept = Signal()  # Words were selected by a drag or a double click.
    selected = Signal()

    def __init__(self) -> None:
        super().__init__("Text to mark")
        self.selection: Stretch | None = None  # In code points.
        self._words = Words("")
        self._was_double = False
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)

    def show_text(self, text: str) -> None:
        super().show_text(text)
        self._words = Words(text)
        self.select(None)

    def select(self, stretch: Stretch | None) -> None:
        self.selection = stretch
        ends = map(self.places.to_qt, stretch) if stretch else [self.textCursor().position()] * 2
        self.setTextCursor(self.selecting(*ends))
        self.selected.emit()

    def select_next_span(self, step: int) -> None:
        if stretches := [self._stretch_of(each) for each in self.highlights][::step]:
            ahead = (each for each in stretches if self.selection is None or (each[0] - self.selection[0]) * step > 0)
            self.select(next(ahead, stretches[0]))

    def _stretch_of(self, highlight: Highlight) -> Stretch:
        return self.places.from_qt(highlight.start), self.places.from_qt(highlight.end)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setTextCursor(self.selecting(*[self.textCursor().anchor()] * 2))  # Else Qt would drag the selected words.
        self._was_double = False
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._was_double = True

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        cursor = self.textCursor()
        super().mouseReleaseEvent(event)
        start, end = self.places.from_qt(cursor.selectionStart()), self.places.from_qt(cursor.selectionEnd())
        if start == end or self._was_double:
            self.select(self._under(event.position()))
        else:
            self.select((start, end) if event.modifiers() & _Modifier.AltModifier else self._words.touched(start, end))
        if self.selection and (start < end or self._was_double):
            self.swept.emit()

    def _under(self, point: QPointF) -> Stretch | None:
        """Return the span at this point, or else the word."""
        place = self.places.from_qt(self.cursorForPosition(point.toPoint()).position())
        words = self._words.touched(place, place + 1), self._words.touched(place - 1, place)
        beside = [
            Highlight(self.places.to_qt(start), self.places.to_qt(end), "", 0, False)
            for start, end in filter(None, words)
        ]
        point = point + QPointF(0, self.verticalScrollBar().value())
        hit = (
            each for each in (*self.highlights, *beside) if any(rect.contains(point) for rect in self.rects_of(each))
        )
        return next(map(self._stretch_of, hit), None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, extends = event.key(), event.modifiers() & _Modifier.ShiftModifier
        start, end = self.selection or (0, 0)
        if key in (_Key.Key_Up, _Key.Key_Down):
            line = self.cursorRect(self.selecting(*[self.places.to_qt(start)] * 2)).center()
            line.setY(line.y() + round(self.spaced().lineHeight()) * (1 if key == _Key.Key_Down else -1))
            place = self.places.from_qt(self.cursorForPosition(line).position())
            self.select(self._words.touched(place, place + 1) or self._words.after(place) or self.selection)
        elif key not in (_Key.Key_Left, _Key.Key_Right):
            event.ignore()
        elif (key == _Key.Key_Left) == (self.textCursor().block().textDirection() == Qt.LayoutDirection.RightToLeft):
            if word := self._words.after(end):
                self.select((start, word[1]) if extends and self.selection else word)
        elif not extends:
            self.select(self._words.before(start) or self.selection)
        elif self.selection:  # It lets go of its last word or, if it has only one, takes in the word before.
            word = self._words.before(end - 1)
            self.select((start, word[1]) if word and word[1] > start else ((word or self.selection)[0], end))

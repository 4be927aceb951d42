"""A text whose spans are highlighted. A tag above each says what it is, so that nothing rests on colour alone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QMarginsF, QPoint, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QPainter,
    QPaintEvent,
    QPen,
    QTextBlockFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QTextEdit

from modelbuilder.gui import theme
from modelbuilder.gui.spans.places import QtPlaces
from modelbuilder.presentation.figures import DARK_TONES, LIGHT_TONES
from modelbuilder.presentation.spans import Span
from modelbuilder.presentation.wording import shorten

_LINE_HEIGHT = 2.3  # In lines of plain text. The tags go in the room above each line.
_TAG_PIXELS, _MOST_SPOKEN = 11, 30
_FILL = 60  # Of 255, which keeps the words on it easy to read.
_OUTCOME_TONES = {"found": 0, "false": 1, "missed": 4}
_ANSWER_TAGS = {"found": "right answer", "missed": "true answer", "false": "model's answer", None: "answer"}


class Highlight(NamedTuple):
    """A span as it is drawn. Its ends are Qt's positions."""

    start: int
    end: int
    tag: str
    tone: int
    hollow: bool  # It has a dashed line around it, and no fill.


def tag_of(span: Span) -> str:
    return f"{span.outcome or ''} {shorten(span.kind, 24)}".strip() if span.kind else _ANSWER_TAGS[span.outcome]


class SpanText(QTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True, acceptRichText=False, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.kinds: list[str] = []  # A kind's place here gives its colour. New ones are added as they are met.
        self.highlights: list[Highlight] = []
        self.places = QtPlaces("")

    def spaced(self) -> QTextBlockFormat:
        """Return the format of a paragraph that has room for tags."""
        self.ensurePolished()
        made, fixed = QTextBlockFormat(), QTextBlockFormat.LineHeightTypes.FixedHeight
        made.setLineHeight(_LINE_HEIGHT * self.fontMetrics().height(), fixed.value)
        return made

    def show_text(self, text: str) -> None:
        self.highlights, self.places = [], QtPlaces(text)
        self.setPlainText(self.places.shown)
        everything = QTextCursor(self.document())
        everything.select(QTextCursor.SelectionType.Document)
        everything.mergeBlockFormat(self.spaced())
        self.document().clearUndoRedoStacks()

    def show_spans(self, spans: Sequence[Span], suggested: Sequence[Span] = ()) -> None:
        unsure = [self.highlight(span, self.places) for span in suggested]
        unsure = [each._replace(tag=f"{each.tag}?", hollow=True) for each in unsure]
        self.show_highlights([*(self.highlight(span, self.places) for span in spans), *unsure])

    def highlight(self, span: Span, places: QtPlaces, after: int = 0) -> Highlight:
        """Return how to draw a span of a text that starts at the position `after`."""
        if span.kind not in self.kinds:
            self.kinds.append(span.kind)
        tone = _OUTCOME_TONES[span.outcome] if span.outcome else self.kinds.index(span.kind)
        ends = after + places.to_qt(span.start), after + places.to_qt(span.end)
        return Highlight(*ends, tag_of(span), tone, span.outcome == "missed")

    def show_highlights(self, highlights: Sequence[Highlight]) -> None:
        self.highlights = sorted(highlights)
        spoken = (f"{each.tag}: {shorten(self.words_of(each), 60)}" for each in self.highlights[:_MOST_SPOKEN])
        self.setAccessibleDescription("; ".join(spoken))
        self.viewport().update()

    def words_of(self, highlight: Highlight) -> str:
        return self.selecting(highlight.start, highlight.end).selection().toPlainText()

    def selecting(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def paintEvent(self, event: QPaintEvent) -> None:
        view = self.viewport()
        # A line may run from right to left, so both of its ends are looked at.
        corners = [QPoint(x, y) for x in (0, view.width()) for y in (-view.height() // 8, view.height() * 9 // 8)]
        positions = [self.cursorForPosition(corner).position() for corner in corners]
        first, last = min(positions), max(positions)
        with QPainter(view) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(-self.horizontalScrollBar().value(), -self.verticalScrollBar().value())
            font = painter.font()
            font.setPixelSize(_TAG_PIXELS)
            painter.setFont(font)
            tags: list[tuple[QRectF, Highlight]] = []
            for each in self.highlights:
                if each.end >= first and each.start <= last and (rects := list(self.rects_of(each))):
                    _paint_span(painter, rects, each)
                    tags.append((rects[0], each))
            _paint_tags(painter, tags, view.width())
        super().paintEvent(event)

    def rects_of(self, highlight: Highlight) -> Iterator[QRectF]:
        """Yield where a span lies in the document. It has a part for each line, and for each turn of direction."""
        block, height = self.document().findBlock(highlight.start), QFontMetricsF(self.font()).height()
        while block.isValid() and block.position() < highlight.end:
            self.document().documentLayout().blockBoundingRect(block)  # This lays it out.
            layout, start = block.layout(), max(highlight.start - block.position(), 0)
            end = min(highlight.end - block.position(), block.length() - 1)
            while start < end and (line := layout.lineForTextPosition(start)).isValid():
                stop = min(end, line.textStart() + line.textLength())
                top = line.y() + line.ascent() - QFontMetricsF(self.font()).ascent()
                runs = [run.boundingRect() for run in line.glyphRuns(start, stop - start)]
                for left, right in _joined([(run.left(), run.right()) for run in runs]):
                    yield QRectF(left, top, right - left, height).translated(layout.position())
                start = max(stop, start + 1)
            block = block.next()


def _joined(stretches: list[tuple[float, float]]) -> list[tuple[float, float]]:
    joined: list[tuple[float, float]] = []
    for left, right in sorted(stretches):
        if joined and left <= joined[-1][1] + 2:
            left, right = joined[-1][0], max(right, joined.pop()[1])
        joined.append((left, right))
    return joined


def _colour(highlight: Highlight, alpha: int = 255) -> QColor:
    tones = DARK_TONES if theme.is_dark() else LIGHT_TONES
    colour = QColor(tones[highlight.tone % len(tones)])
    colour.setAlpha(alpha)
    return colour


def _paint_span(painter: QPainter, rects: list[QRectF], highlight: Highlight) -> None:
    hollow = highlight.hollow
    painter.setBrush(_colour(highlight, 0 if hollow else _FILL))
    painter.setPen(QPen(_colour(highlight), 1.6, Qt.PenStyle.DashLine) if hollow else QPen(_colour(highlight), 1))
    for rect in rects:
        painter.drawRoundedRect(rect + QMarginsF(1, hollow, 1, hollow), 3, 3)


def _paint_tags(painter: QPainter, tags: list[tuple[QRectF, Highlight]], width: int) -> None:
    """Put each tag above its span, or as near to it as its neighbours and the edge allow."""
    painter.setPen(theme.colour("text"))
    measure = QFontMetricsF(painter.font()).horizontalAdvance
    for top in {rect.top() for rect, _ in tags}:
        line = sorted((rect.left() - 1, measure(each.tag) + 6, each) for rect, each in tags if rect.top() == top)
        needed, free = sum(wide + 2 for _, wide, _ in line), 0.0
        for left, wide, each in line:
            rect = QRectF(max(min(left, width - needed), free), top - _TAG_PIXELS - 4, wide, _TAG_PIXELS + 2)
            painter.fillRect(rect, _colour(each, _FILL))
            painter.drawText(rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, each.tag)
            needed, free = needed - wide - 2, rect.right() + 2

"""The answer beside the try-it form: the prediction, the likeliest classes, and the reasons."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from modelbuilder.gui import theme
from modelbuilder.gui.widgets import GRID, LEFT, PADDING, RIGHT, STRETCH, column, label
from modelbuilder.presentation.figures import DARK_TONES, LIGHT_TONES
from modelbuilder.presentation.try_it import Answer, Reason
from modelbuilder.presentation.wording import shorten

LINE_HEIGHT = 24
BAR_WIDTH, FIGURE_WIDTH = 10 * GRID, 9 * GRID


class Bar(NamedTuple):
    name: str
    share: float  # Of the bar's room. With `signed`, from -1 to 1.
    figure: str


class BarList(QWidget):
    """A few named bars. They are painted, so that a keystroke makes no widgets."""

    def __init__(self, name: str, signed: bool) -> None:
        super().__init__()
        self.lines: Sequence[Bar] = ()
        self._signed = signed
        self.setAccessibleName(name)

    def show_lines(self, lines: Sequence[Bar]) -> None:
        self.lines = lines
        self.setFixedHeight(len(lines) * LINE_HEIGHT)
        self.setAccessibleDescription("; ".join(f"{line.name} {line.figure}" for line in lines))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        tones = DARK_TONES if theme.is_dark() else LIGHT_TONES
        left = self.width() - FIGURE_WIDTH - BAR_WIDTH
        start, room = (left + BAR_WIDTH / 2, BAR_WIDTH / 2) if self._signed else (left, BAR_WIDTH)
        with QPainter(self) as painter:
            painter.setPen(QApplication.palette().text().color())
            for place, line in enumerate(self.lines):
                top = place * LINE_HEIGHT
                name = self.fontMetrics().elidedText(shorten(line.name, 100), Qt.TextElideMode.ElideRight, left - GRID)
                painter.drawText(QRectF(0, top, left, LINE_HEIGHT), LEFT, name)
                painter.drawText(QRectF(0, top, self.width(), LINE_HEIGHT), RIGHT, line.figure)
                painter.fillRect(QRectF(left, top + GRID, BAR_WIDTH, GRID), theme.colour("raised"))
                painter.fillRect(QRectF(start, top + GRID, room * line.share, GRID).normalized(), tones[line.share < 0])


def _show_probability(probability: float) -> str:
    return "over 99%" if probability > 0.995 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


class AnswerPanel(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.subject, self.prediction, self.detail = label(look="muted"), label("…", "title"), label()
        self.classes, self.reasons = BarList("Likeliest classes", signed=False), BarList("Reasons", signed=True)
        self._why, self._how = label("Why", "strong"), label(look="small")
        self._why.setContentsMargins(0, GRID, 0, 0)
        self.caution = label(look="small")
        answer = self.subject, self.prediction, self.detail, self.classes, self.caution
        self._parts = column(*answer, self._why, self._how, self.reasons, STRETCH, spacing=4, margins=PADDING)
        self.setLayout(self._parts)
        self.setProperty("look", "panel")
        self.setFixedWidth(50 * GRID)

    def show_answer(self, answer: Answer, subject: str) -> None:
        self.subject.setText(f"Predicted {shorten(subject, 50)}")
        self.prediction.setText(shorten(answer.prediction, 80))
        self.setAccessibleName(f"{self.subject.text()}: {answer.prediction}. {answer.detail} {answer.caution}".strip())
        self.caution.show_or_hide(answer.caution)
        self.detail.show_or_hide(answer.detail)
        self.classes.show_lines([Bar(name, share, _show_probability(share)) for name, share in answer.classes])

    def explain_with(self, part: QWidget) -> None:
        self._parts.insertWidget(self._parts.indexOf(self._how), part)

    def say_how(self, how: str) -> None:
        self._how.setText(how)

    def show_reasons(self, reasons: list[Reason], how: str) -> None:
        largest = max((abs(reason.effect) for reason in reasons), default=1.0)
        self.reasons.show_lines([Bar(each.cause, each.effect / largest, each.shown) for each in reasons])
        self._why.setVisible(bool(how))
        self._how.setText(how if reasons or not how else "No single input moves this prediction.")

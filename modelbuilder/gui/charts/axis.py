"""An axis that shows numbers, shares, dates or as many names as there is room for."""

import html
import math

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFont, QFontMetrics

from modelbuilder.gui.charts.colours import GRID_LINE, INK, MUTED, grey
from modelbuilder.presentation.figures import Axis
from modelbuilder.presentation.ticks import short_labels, tick_text, tick_values
from modelbuilder.presentation.wording import shorten

PIXELS_PER_TICK = {"left": 48, "bottom": 96}


class TitledAxis(pg.AxisItem):
    def __init__(self, orientation: str) -> None:
        super().__init__(orientation)
        self._axis = Axis(title="")
        self._names: list[str] = []
        self._label_room = 1
        self.enableAutoSIPrefix(False)
        self.setStyle(tickLength=0, tickTextOffset=6, tickAlpha=255, hideOverlappingLabels=False)

    def describe(self, axis: Axis, font: QFont, grid: bool) -> None:
        self._axis, self._names = axis, short_labels(axis)
        metrics = QFontMetrics(font)
        self.setTickFont(font)
        self.setPen(grey(GRID_LINE))
        self.setTickPen(grey(GRID_LINE) if grid else pg.mkPen(None))
        self.setZValue(-1000)  # The grid lies under the marks.
        self.setTextPen(grey(INK if axis.labels else MUTED))
        self.setGrid(255 if grid else False)
        self.label.setFont(font)
        self.setLabel(html.escape(shorten(axis.title, 60)), color=grey(MUTED).name())
        widest = max(map(metrics.horizontalAdvance, self._names), default=0)
        if self.orientation == "left":
            self._label_room = metrics.height() - 3
            self.setWidth((widest or metrics.horizontalAdvance("000,000")) + metrics.height() + 18)
        else:
            self._label_room = widest + 6
            self.setHeight(2 * metrics.height() + 14)

    def boundingRect(self) -> QRectF:
        """Leave room for the labels at the axis' two ends, which would otherwise be dropped."""
        reach = (0, 10) if self.orientation == "left" else (20, 0)
        return super().boundingRect().adjusted(-reach[0], -reach[1], *reach)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        if self._axis.labels is None:
            values = tick_values(self._axis, low, high, max(2, round(size / PIXELS_PER_TICK[self.orientation])))
            return [(values[1] - values[0] if len(values) > 1 else high - low, values)]
        step = max(1, math.ceil((high - low) * self._label_room / max(size, 1)))
        places = range(max(0, math.ceil(low)), min(len(self._axis.labels) - 1, math.floor(high)) + 1)
        return [(step, [place for place in places if place % step == 0])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._axis.labels is None:
            return [tick_text(self._axis, value, spacing) for value in values]
        return [self._names[int(value)] for value in values]

"""Turns a figure's series into pyqtgraph items."""

from collections.abc import Iterator

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QImage, QPainter
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from modelbuilder.gui.charts.colours import Colours, mix
from modelbuilder.scenarios.figures import BAR_THICKNESS, CROWD, Matrix, Series


def series_items(series: Series, horizontal: bool, colours: Colours) -> Iterator[QGraphicsItem]:
    x, y = np.array(series.x, float), np.array(series.y, float)
    if not len(x):
        return
    colour = colours.tone(series.tone)
    if series.kind == "band":
        edges = [pg.PlotCurveItem(x, np.array(edge, float)) for edge in (series.low, series.high)]
        yield pg.FillBetweenItem(*edges, brush=colours.tone(series.tone, 0.16))
        return
    if series.kind == "points":
        crowded = len(x) > CROWD
        brush = colours.tone(series.tone, 0.4 if crowded else 0.95)
        yield pg.ScatterPlotItem(x, y, size=series.size or (5 if crowded else 8), pen=None, brush=brush, antialias=True)
    elif series.kind == "bars":
        thickness = series.size or BAR_THICKNESS
        shape = {"x0": 0, "x1": x, "y": y, "height": thickness}
        if not horizontal:
            shape = {"y0": 0, "y1": y, "x": x, "width": thickness * 0.92}
        yield pg.BarGraphItem(**shape, brush=colour, pen=pg.mkPen(None))
    else:
        if series.kind == "steps":
            x, y = np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1]
        style = Qt.PenStyle.DashLine if series.dashed else Qt.PenStyle.SolidLine
        pen = pg.mkPen(colour, width=1.2 if series.dashed else 2, style=style)
        yield pg.PlotCurveItem(x, y, pen=pen, antialias=True, connect="finite")
    if series.low and series.high:
        ends = np.column_stack([series.low, series.high]).ravel()
        places = np.repeat(y if horizontal else x, 2)
        whiskers = (ends, places) if horizontal else (places, ends)
        yield pg.PlotCurveItem(*whiskers, connect="pairs", pen=pg.mkPen(colours.muted, width=1.2))


class MatrixItem(pg.GraphicsObject):
    """One image, so that 1,000 classes draw as fast as two. Counts appear once the cells are large enough."""

    def __init__(self, matrix: Matrix, colours: Colours, font: QFont) -> None:
        super().__init__()
        self._matrix, self._colours, self._font = matrix, colours, font
        size = len(matrix.names)
        self._image = QImage(size, size, QImage.Format.Format_RGB32)
        self._image.fill(mix(colours.paper, colours.ink, 0.03))
        right, wrong = colours.tone(0), colours.tone(1)
        for row, column, count in matrix.cells:
            colour = mix(colours.paper, right if row == column else wrong, matrix.strength(row, count))
            self._image.setPixelColor(column, row, colour)

    def boundingRect(self) -> QRectF:
        return QRectF(-0.5, -0.5, self._image.width(), self._image.height())

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        painter.drawImage(self.boundingRect(), self._image)
        to_pixels, visible = painter.transform(), self.viewRect()
        painter.resetTransform()
        scale = painter.transform().inverted()[0]  # What is left is the screen's own scaling.
        to_pixels *= scale
        painter.setFont(self._font)
        metrics, cell = painter.fontMetrics(), to_pixels.mapRect(QRectF(0, 0, 1, 1))
        if visible is None or cell.height() < metrics.height() - 4:
            return
        for row, column, count in self._matrix.cells:
            if visible.contains(QPointF(column, row)) and metrics.horizontalAdvance(f"{count:,}") < cell.width():
                strong = self._matrix.strength(row, count) > 0.62
                painter.setPen(self._colours.paper if strong else self._colours.ink)
                box = to_pixels.mapRect(QRectF(column - 0.5, row - 0.5, 1, 1))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{count:,}")

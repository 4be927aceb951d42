"""Draws a row of the report's figures as vectors. Qt's SVG knows little CSS, so classes become attributes."""

from xml.etree.ElementTree import Element, tostring

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter
from PySide6.QtSvg import QSvgRenderer

from modelbuilder.presentation.figures import LIGHT_TONES

INK, MUTED, LINE, WASH = "#1b2130", "#586174", "#d5d9e0", "#f1f3f6"
_TONES = {f"tone-{place}": tone for place, tone in enumerate(LIGHT_TONES)} | {"tone-muted": "#8b93a3"}
_LOOKS = {
    "middle": {"text-anchor": "middle"},
    "end": {"text-anchor": "end"},
    "ink": {"fill": INK},
    "on-tone": {"fill": "#ffffff"},
    "crowd": {"fill-opacity": "0.4"},
    "empty": {"fill": WASH},
    "dashed": {"stroke-width": "1.2", "stroke-dasharray": "5 4"},
    "grid": {"stroke": LINE},
    "whisker": {"stroke": INK, "stroke-width": "1.2"},
}
_TO_BASELINE = 4  # From the middle of a label, which is where the SVG puts it.
_CAPTION, _LEGEND, _GAP = 30, 20, 20


class FigureRow:
    """Figures side by side, each under its caption and legend."""

    def __init__(self, figures: list[Element], font: QFont, width: float, tallest: float) -> None:
        self._figures, self._font = figures, font
        self._charts = [_renderer(next(each.iter("svg")), font) for each in figures]
        self._width = (width - _GAP * (len(figures) - 1)) / len(figures)
        self._top = _CAPTION + _LEGEND * any(each.find("p/span") is not None for each in figures)
        boxes = [chart.viewBoxF() for chart in self._charts]
        self._scale = min(1.0, *(min(self._width / box.width(), (tallest - self._top) / box.height()) for box in boxes))
        self.height = self._top + self._scale * max(box.height() for box in boxes)

    def draw(self, painter: QPainter, top: float) -> None:
        for place, (figure, chart) in enumerate(zip(self._figures, self._charts, strict=True)):
            left, box = place * (self._width + _GAP), chart.viewBoxF()
            self._write(painter, figure.findtext("figcaption", ""), left, top + 22, self._width, bold=True)
            self._draw_legend(painter, figure.findall("p/span"), left, top + _CAPTION + 12)
            chart.render(painter, QRectF(left, top + self._top, self._scale * box.width(), self._scale * box.height()))

    def _draw_legend(self, painter: QPainter, entries: list[Element], left: float, baseline: float) -> None:
        right = left + self._width
        for place, entry in enumerate(entries):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(_TONES.get(entry[0].get("class", ""), MUTED)))
            painter.drawEllipse(QRectF(left, baseline - 9, 9, 9))
            room = (right - left) / (len(entries) - place) - 14
            left += 30 + self._write(painter, "".join(entry.itertext()), left + 14, baseline, room)

    def _write(self, painter: QPainter, text: str, x: float, y: float, room: float, bold: bool = False) -> float:
        """Write one line, shortened to fit, and return its width."""
        font = QFont(self._font)
        font.setPixelSize(13 if bold else 12)
        font.setBold(bold)
        metrics = QFontMetricsF(font)
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
        painter.setFont(font)
        painter.setPen(QColor(INK if bold else MUTED))
        painter.drawText(round(x), round(y), text)
        return metrics.horizontalAdvance(text)


def _renderer(svg: Element, font: QFont) -> QSvgRenderer:
    svg.attrib |= {
        "xmlns": "http://www.w3.org/2000/svg",
        "font-size": "12",
        "font-weight": "normal",
        "font-family": font.family(),
    }
    _give_looks(svg, MUTED)
    return QSvgRenderer(tostring(svg, encoding="utf-8"))


def _give_looks(element: Element, colour: str) -> None:
    names = element.attrib.pop("class", "").split()
    colour = next((_TONES[name] for name in names if name in _TONES), colour)
    is_line = element.tag == "polyline"
    element.attrib |= {"fill": "none", "stroke": colour, "stroke-width": "2"} if is_line else {"fill": colour}
    for name in names:
        element.attrib |= _LOOKS.get(name, {})
    if element.tag == "text":
        element.set("y", str(float(element.attrib["y"]) + _TO_BASELINE))
    for child in element:
        _give_looks(child, colour)

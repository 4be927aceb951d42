"""A chart's colours, taken from the widget's palette so that charts follow the theme."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QPalette

from modelbuilder.presentation.figures import DARK_TONES, LIGHT_TONES, Tone


@dataclass(frozen=True)
class ChartColours:
    paper: QColor
    ink: QColor
    muted: QColor
    tones: tuple[str, ...]

    @classmethod
    def of(cls, palette: QPalette) -> "ChartColours":
        paper, ink = palette.color(QPalette.ColorRole.Base), palette.color(QPalette.ColorRole.Text)
        return cls(paper, ink, mix(paper, ink, 0.68), DARK_TONES if paper.lightness() < 128 else LIGHT_TONES)

    @property
    def grid(self) -> QColor:
        return mix(self.paper, self.ink, 0.1)

    def tone(self, tone: Tone, opacity: float = 1.0) -> QColor:
        colour = mix(self.paper, self.ink, 0.45) if tone == "muted" else QColor(self.tones[tone % len(self.tones)])
        colour.setAlphaF(opacity)
        return colour


def mix(start: QColor, end: QColor, share: float) -> QColor:
    return QColor.fromRgbF(
        start.redF() + (end.redF() - start.redF()) * share,
        start.greenF() + (end.greenF() - start.greenF()) * share,
        start.blueF() + (end.blueF() - start.blueF()) * share,
    )

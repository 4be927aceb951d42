"""A chart's colours, which follow the theme."""

from dataclasses import dataclass

from PySide6.QtGui import QColor

from modelbuilder.gui import theme
from modelbuilder.presentation.figures import DARK_TONES, LIGHT_TONES, Tone


@dataclass(frozen=True)
class ChartColours:
    paper: QColor
    ink: QColor
    muted: QColor
    tones: tuple[str, ...]

    @classmethod
    def current(cls) -> "ChartColours":
        paper, ink = theme.colour("surface"), theme.colour("text")
        return cls(paper, ink, mix(paper, ink, 0.68), DARK_TONES if paper.lightness() < 128 else LIGHT_TONES)

    @property
    def grid(self) -> QColor:
        return mix(self.paper, self.ink, 0.1)

    def tone(self, tone: Tone, opacity: float = 1.0) -> QColor:
        colour = mix(self.paper, self.ink, 0.45) if tone == "muted" else QColor(self.tones[tone % len(self.tones)])
        colour.setAlphaF(opacity)
        return colour


def mix(start: QColor, end: QColor, share: float) -> QColor:
    ends = ((colour.redF(), colour.greenF(), colour.blueF()) for colour in (start, end))
    return QColor.fromRgbF(*(low + (high - low) * share for low, high in zip(*ends, strict=True)))

"""A chart's colours in the current theme."""

from PySide6.QtGui import QColor

from modelbuilder.gui import theme
from modelbuilder.presentation.figures import DARK_TONES, LIGHT_TONES, Tone

PAPER, GRID_LINE, MUTED, INK = 0.0, 0.1, 0.68, 1.0  # Strengths for `grey`.


def grey(strength: float) -> QColor:
    """Return a colour between the background's, at 0, and the text's, at 1."""
    return mix(theme.colour("surface"), theme.colour("text"), strength)


def tone_colour(tone: Tone, opacity: float = 1.0) -> QColor:
    tones = DARK_TONES if theme.is_dark() else LIGHT_TONES
    colour = grey(0.45) if tone == "muted" else QColor(tones[tone % len(tones)])
    colour.setAlphaF(opacity)
    return colour


def mix(start: QColor, end: QColor, share: float) -> QColor:
    ends = ((colour.redF(), colour.greenF(), colour.blueF()) for colour in (start, end))
    return QColor.fromRgbF(*(low + (high - low) * share for low, high in zip(*ends, strict=True)))

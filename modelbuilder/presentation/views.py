"""What a view holds once it is computed: words, then pictures, then tables."""

from pydantic import BaseModel

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.presentation.boxes import JudgedBoxes
from modelbuilder.presentation.figures import Figure, Table
from modelbuilder.presentation.pictures import Picture
from modelbuilder.presentation.scorecard import Scorecard
from modelbuilder.presentation.spans import MarkedText
from modelbuilder.presentation.trust import TrustLine


class ViewSubject(BaseModel, frozen=True):
    """What the view is about (a column, a class), and what else it could be about."""

    title: str
    options: list[str]
    current: int  # A place among the options, or -1 while none is chosen.


class Thresholds(BaseModel, frozen=True):
    """What each threshold from 0% to 100% would do, so that a slider needs no round trip."""

    flagged_class: str
    positives: float  # Rows count by their weights.
    negatives: float
    percents: list[float]  # Each whole percent, and then any finer threshold that is in use or on offer.
    found: list[float]
    false_alarms: list[float]
    current: float
    balanced: int  # Where the F1 score peaks.
    automatic: float | None = None

    def recall(self, percent: float) -> float:
        return self._flagged(percent)[0] / (self.positives or 1)

    def precision(self, percent: float) -> float:
        found, false_alarms = self._flagged(percent)
        return found / (found + false_alarms) if found + false_alarms else 1.0

    def false_alarm_rate(self, percent: float) -> float:
        return self._flagged(percent)[1] / (self.negatives or 1)

    def in_words(self, percent: float) -> str:
        found, false_alarms = self._flagged(percent)
        if not found + false_alarms:
            return f'At {percent:.4g}%, the model never answers "{self.flagged_class}".'
        return (
            f'At {percent:.4g}%, the model finds {self.recall(percent):.0%} of the "{self.flagged_class}" rows, and is '
            f"right about {self.precision(percent):.0%} of those it flags ({false_alarms:,.0f} false "
            f"alarms, {self.positives - found:,.0f} missed)."
        )

    def _flagged(self, percent: float) -> tuple[float, float]:
        """Return the rows found and the false alarms, at the nearest threshold that was worked out."""
        place = min(range(len(self.percents)), key=lambda place: abs(self.percents[place] - percent))
        return self.found[place], self.false_alarms[place]


class Ranking(BaseModel, frozen=True):
    """A model's columns from the most important down, of which the user may keep the top few."""

    names: list[str]
    worth_keeping: int


class View(BaseModel, frozen=True):
    words: str
    note: str = ""  # How to read it, and which rows it rests on.
    lines: list[TrustLine] = []
    figures: list[Figure] = []
    scorecard: Scorecard | None = None
    table: Table | None = None
    pictures: list[Picture] = []  # The window shows them in place of the table. A report never does.
    texts: list[MarkedText] = []  # Likewise.
    boxes: JudgedBoxes | None = None  # With these, the window draws the view again for any confidence.
    ranking: Ranking | None = None
    choice: ViewSubject | None = None
    filters: list[ViewSubject] = []  # Several choices at once. The option counts them, with the last going fastest.
    reviewable: list[str] = []  # The answers that the user may choose always to review.
    thresholds: Thresholds | None = None
    diagnostics: list[Diagnostic] = []

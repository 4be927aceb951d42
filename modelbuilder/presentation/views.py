"""What a view holds once it is computed: words, then pictures, then tables."""

from pydantic import BaseModel

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.presentation.figures import Figure, Table


class ViewSubject(BaseModel, frozen=True):
    """What the view is about (a column, a class), and what else it could be about."""

    title: str
    options: list[str]
    current: int


class Thresholds(BaseModel, frozen=True):
    """What each threshold from 0% to 100% would do, so that a slider needs no round trip."""

    classes: list[str]
    flagged_class: str
    positives: float  # Rows count by their weights.
    negatives: float
    found: list[float]
    false_alarms: list[float]
    current: int
    balanced: int  # Where the F1 score peaks.

    def recall(self, percent: int) -> float:
        return self.found[percent] / (self.positives or 1)

    def precision(self, percent: int) -> float:
        flagged = self.found[percent] + self.false_alarms[percent]
        return self.found[percent] / flagged if flagged else 1.0

    def false_alarm_rate(self, percent: int) -> float:
        return self.false_alarms[percent] / (self.negatives or 1)

    def in_words(self, percent: int) -> str:
        if not self.found[percent] + self.false_alarms[percent]:
            return f'At {percent}%, the model never answers "{self.flagged_class}".'
        return (
            f'At {percent}%, the model finds {self.recall(percent):.0%} of the "{self.flagged_class}" rows, and is '
            f"right about {self.precision(percent):.0%} of those it flags ({self.false_alarms[percent]:,.0f} false "
            f"alarms, {self.positives - self.found[percent]:,.0f} missed)."
        )


class View(BaseModel, frozen=True):
    words: str
    note: str = ""  # How to read it, and which rows it rests on.
    figures: list[Figure] = []
    table: Table | None = None
    choice: ViewSubject | None = None
    thresholds: Thresholds | None = None
    diagnostics: list[Diagnostic] = []

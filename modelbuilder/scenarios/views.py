"""The views that a scenario can name, and what one holds once computed: words, then pictures, then tables."""

from dataclasses import dataclass

from pydantic import BaseModel

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.scenarios import SCENARIOS
from modelbuilder.scenarios.figures import Figure, Table


@dataclass(frozen=True)
class ViewKind:
    name: str
    title: str
    slow: bool = False  # It runs the model again and again, on the data file's rows.
    savable: bool = False  # Its rows can be saved as a file.
    sets_threshold: bool = False  # Which takes a label with two classes.
    clickable: bool = True  # Its marks have rows behind them.
    min_inputs: int = 1


SUMMARY = ViewKind("summary", "Summary", clickable=False)
VIEWS = {
    kind.name: kind
    for kind in (
        ViewKind("predicted-actual", "Predicted vs actual"),
        ViewKind("residuals", "Errors"),
        ViewKind("segments", "Error by segment"),
        ViewKind("worst-rows", "Worst rows", savable=True, clickable=False),
        ViewKind("confusion", "Mix-ups"),
        ViewKind("per-class", "Each class"),
        ViewKind("threshold", "Threshold", sets_threshold=True),
        ViewKind("calibration", "Confidence"),
        ViewKind("mislabelled", "Doubtful labels", savable=True, clickable=False),
        ViewKind("importance", "What matters", slow=True, clickable=False, min_inputs=2),
        ViewKind("dependence", "Column effect", slow=True),
        ViewKind("words", "Telling words", slow=True),
    )
}


def views_for(scenario: str, classes: list[str] | None, inputs: int) -> list[ViewKind]:
    """The scenario's views that have something to say about this data."""
    kinds = [VIEWS[name] for name in SCENARIOS[scenario].views]
    return [k for k in kinds if inputs >= k.min_inputs and (len(classes or ()) == 2 or not k.sets_threshold)]


class Choice(BaseModel, frozen=True):
    """What the view is about (a column, a class), and what else it could be about."""

    title: str
    options: list[str]
    current: int


class Thresholds(BaseModel, frozen=True):
    """What each threshold from 0% to 100% would do, so that a slider needs no round trip."""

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
    choice: Choice | None = None
    thresholds: Thresholds | None = None
    diagnostics: list[Diagnostic] = []

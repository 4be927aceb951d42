"""The rule by which a row goes through alone or to a person, and what that rule gives with one model."""

import math
from collections.abc import Sequence

from pydantic import BaseModel

from modelbuilder.presentation.figures import Heading, Table
from modelbuilder.presentation.wording import shorten

AUTOMATIC, REVIEW = "automatic", "review"
_NAMES_LISTED = 3
_HEADINGS = [
    Heading(title="Predicted as"),
    Heading(title="Automatic", style="percent", explanation="The share of these rows that go through alone."),
    Heading(title="Right", style="percent", explanation="How often the automatic ones are right."),
    Heading(title="To review", style="count", explanation="How many of these rows a person has to look at."),
    Heading(title="Missed", style="count", explanation="Rows of this class that go through alone as another class."),
]


class ReviewRule(BaseModel, frozen=True):
    """What the user asks for. It has either a target accuracy or a least confidence."""

    target_accuracy: float | None = None
    least_confidence: float | None = None
    always_review: tuple[str, ...] = ()  # A row that is predicted as one of these classes is never automatic.

    @property
    def in_words(self) -> str:
        if self.target_accuracy is not None:
            return f"a target accuracy of {percent(self.target_accuracy)}"
        return f"a least confidence of {percent(self.least_confidence or 0)}"


USUAL_RULE = ReviewRule(target_accuracy=0.95)


class Automation(BaseModel, frozen=True):
    """What a rule does with a model's held-out rows."""

    cut: float | None  # The confidence from which a row is automatic. None: no row is.
    share: float = 0.0  # Of all rows.
    accuracy: float | None = None  # Among the automatic rows.
    promised: float | None = None  # With 95% confidence, new automatic rows are right at least this often.
    within_reach: float | None = None  # If the target is not: the highest whole percent that can be promised.

    @property
    def shown_share(self) -> str:
        return "Under 1%" if self.share < 0.01 else "Over 99%" if 0.99 < self.share < 1 else f"{self.share:.0%}"

    def outcome_in_words(self, rule: ReviewRule) -> str:
        if self.cut is None:
            return f"{rule.in_words.capitalize()} cannot be promised, so every row goes to review."
        if self.accuracy is None:
            return f"With {rule.in_words}, none of the held-out rows goes through alone."
        promised = percent(self.promised or 0)
        return f"{self.shown_share} of rows go through alone, and are right at least {promised} of the time."

    def rule_in_words(self, rule: ReviewRule) -> str:
        """Say which rows are automatic. Return nothing if none is."""
        if self.cut is None:
            return ""
        names = [f'"{shorten(name, 40)}"' for name in rule.always_review[:_NAMES_LISTED]]
        more = len(rule.always_review) - len(names)
        unless = f", unless it is predicted as {' or '.join(names + [f'one of {more:,} more'] * bool(more))}"
        return f"A row is automatic from a confidence of {percent(self.cut)}{unless if names else ''}."

    def in_words(self, rule: ReviewRule) -> str:
        return f"{self.outcome_in_words(rule)} {self.rule_in_words(rule)}".strip()


class ClassWorkload(BaseModel, frozen=True):
    """What becomes of the held-out rows that are predicted as one class. Rows count by their weights."""

    name: str
    automatic: float | None  # Their share.
    accuracy: float | None  # Among the automatic ones.
    to_review: int
    missed: int  # The rows that truly are of this class, and go through alone as another.


def workload_table(classes: Sequence[ClassWorkload]) -> Table:
    rows = [[each.name, each.automatic, each.accuracy, each.to_review, each.missed] for each in classes]
    return Table.model_validate({"title": "Each class, the most work first", "headings": _HEADINGS, "rows": rows})


def percent(share: float) -> str:
    """Write a share with up to two decimals, and never round it up."""
    return f"{math.floor(round(share * 10_000, 6)) / 100:g}%"

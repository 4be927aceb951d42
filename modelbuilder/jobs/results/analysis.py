"""What the jobs that evaluate or use a model return."""

from modelbuilder.jobs.results import JobResult, WrittenFile
from modelbuilder.presentation.figures import Table
from modelbuilder.presentation.try_it import Reason


class LeaderboardRemark(JobResult):
    words: str | None
    model: str | None = None  # The model that the words offer, if any.


class SpeedsResult(JobResult):
    speeds: dict[str, float]  # Rows a second, by the model's id.


class ReasonsResult(JobResult):
    reasons: list[Reason]
    how: str


class LabelledScore(JobResult):
    """The model's score on the labels of a scored file. A figure that is not finite arrives as None."""

    metric: str
    score: float | None
    interval: list[float | None]
    rows: int
    baseline: float | None
    run: int
    words: str


class DecisionCounts(JobResult):
    automatic: int
    review: int
    words: str


class ScoringResult(WrittenFile):
    model: str
    unscored: int  # The rows that got no prediction.
    run: int
    labelled: LabelledScore | None
    decisions: DecisionCounts | None = None  # If the run has a rule of review.
    listed: str = ""  # For a list: which rows it has.
    preview: Table | None = None

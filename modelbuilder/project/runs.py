"""What a run leaves behind: its trials, and the models made of them."""

from bisect import bisect
from itertools import accumulate
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.project.dependence import Dependence, Suspect
from modelbuilder.project.directions import DirectionRule
from modelbuilder.project.joins import JoinOutcome
from modelbuilder.project.label_style import LabelStyle
from modelbuilder.project.learning_curve import LearningCurve
from modelbuilder.project.money import MoneyRule
from modelbuilder.project.review import Automation, ReviewRule
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios.metrics import PROFIT, Metric
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.scenarios.simple import MOST_CLASSES, SIMPLE_TRAINER


class TrialRecord(BaseModel):
    id: int
    trainer: str
    name: str
    settings: dict[str, Any]
    status: Literal["done", "failed", "stopped"]
    seconds: float
    finished_at: float  # Seconds into the run.
    score: float | None = None
    loss: float | None = None  # What the search minimises, whatever the metric.
    first_fold_loss: float | None = None
    folds: list[int] = []  # Those that it was validated on.
    kept_folds: list[int] = []  # Those whose own model is stored.
    rows: int = 0  # Trained on, in each fold.
    misses_rows: bool = False  # It was cut short before any of its models had seen the held-out rows.
    stands_in: bool = False  # It had a sample of a long table, and serves until a model on all rows does as well.
    size_bytes: int = 0
    has_weights: bool = False
    info: dict[str, Any] = {}  # From the trainer: "device", "gap", "encoder", "licence", ...

    @property
    def builds_on(self) -> int | None:
        """The trial that holds the rest of its weights, if it stored only those that differ."""
        return self.info.get("builds_on")


class ScorePart(BaseModel):
    score: float
    interval: tuple[float, float]


class ModelRecord(BaseModel):
    """A weighted sum of the scores of one or more trials."""

    id: str  # "blend", or "trial-N".
    name: str
    members: dict[int, float]  # Trial id to weight. For classes the sum of the weights is the calibration.
    crossfit: list[dict[int, float]] = []  # For each part of the held-out rows, the weights chosen without it.
    score: float
    interval: tuple[float, float]
    baseline: float
    seconds: float
    size_bytes: int
    automation: Automation | None = None  # What the run's rule of review gives with this model.
    test_score: float | None = None
    test_score_at_half: float | None = None  # All that format 1 kept of a test: its score at a threshold of 50%.
    test_lacks_gains: bool = False  # It was tested before the gain column was chosen, so for now it has no test score.
    test_coverage: float | None = None  # The share of the test rows whose label lies in their 90% range.
    headline: str = ""  # With `parts`, as in `Score`.
    parts: dict[str, ScorePart] = {}
    automatic_rule: dict[str, float] = {}  # How it decides unless the user has set a rule: a threshold by class.
    # While the run decides by money, it holds the model's cut for the class of interest instead.

    def in_words(self, metric: Metric) -> str:
        return self.headline or metric.in_words(self.score, self.baseline)


class DataDescription(BaseModel):
    """What a task found when it checked the data. A field that means nothing to a task keeps its default."""

    scenario: str
    rows_used: int
    data_hash: str
    data_columns: list[str] = []
    data_format: dict[str, Any] = {}
    columns: list[dict[str, Any]] = []  # The runtime's ColumnRule of each input.
    steps: list[dict[str, Any]] = []  # Those that make derived inputs or the label, as the runtime replays them.
    joins: list[JoinOutcome] = []
    label: str = ""
    label_rule: dict[str, Any] = {}
    label_style: LabelStyle = LabelStyle()
    classes: list[str] | None = None
    positive: str | None = None  # The class of interest.
    floor: float | None = None  # No prediction and no range goes below this.
    directions: list[DirectionRule] = Field(default=[], exclude_if=lambda rules: not rules)  # Every model keeps them.
    dependence: list[Dependence] = []
    cleared: list[Suspect] = []  # The ways of depending that were measured, and made no clear difference.
    time_column: str | None = None  # Named by the user, or found because the label drifts along it.
    by_time: bool = False  # The held-out rows are later than those that their models trained on.
    details: dict[str, Any] = {}  # Whatever else the task needs to keep, as JSON.
    findings: list[Diagnostic] = []

    @property
    def source_names(self) -> list[str]:
        """The columns that new rows must have, for the steps to make the other inputs from."""
        names = [rule["name"] for rule in self.columns]
        for step in reversed(self.steps):
            if set(names).intersection(step["makes"]):
                names = [name for name in names if name not in step["makes"]] + [rule["name"] for rule in step["reads"]]
        return list(dict.fromkeys(names))

    @property
    def number_inputs(self) -> list[str]:
        return [rule["name"] for rule in self.columns if rule.get("kind") == "number"]

    @field_validator("steps")
    @classmethod
    def _check_steps(cls, steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if steps:
            from modelbuilder.runtime.steps import check_steps  # Late, since it loads numpy.

            check_steps(steps)
        return steps


class RunRecord(DataDescription):
    id: int
    name: str
    started: str  # ISO, UTC.
    status: Literal["running", "done", "stopped"]  # A run that was killed stays "running".
    settings: Settings
    metric: str
    validation: str  # In words: which rows the scores come from.
    seconds: float = 0.0
    trials: list[TrialRecord] = []
    models: list[ModelRecord] = []  # Best first.
    learning_curve: LearningCurve | None = None
    winner: str | None = None
    chosen: str | None = None  # The user's choice, in place of the winner.
    review: ReviewRule | None = None  # Which rows go through alone, and which to a person.
    positive_named: bool = False  # The user chose the class of interest, so the threshold is about it.
    threshold: float | None = None  # Two classes: the probability from which `threshold_class` is predicted.
    # Where a row may have several labels: the thresholds that the user has set, by label.
    label_thresholds: dict[str, float] = Field(default={}, exclude_if=lambda chosen: not chosen)
    decides_automatically: bool = False  # Each model is given its `automatic_rule`.
    scores_ignore_threshold: bool = False  # Format 1 stored the scores at 50%, whatever the threshold.
    money: MoneyRule | None = None  # It is about the class of interest, and any threshold rests while it holds.

    @property
    def measure(self) -> str:
        """The name of what the run's scores are in."""
        return PROFIT.name if self.money else self.metric

    @property
    def gain_column(self) -> str | None:
        return self.money.gain_column if self.money else None

    @property
    def has_label_sets(self) -> bool:
        """Whether a row may have any number of the `classes`, which an answer then joins by a mark."""
        return "mark" in self.details

    @property
    def threshold_class(self) -> str | None:
        """The class that a threshold is about: the class of interest if it was named, and otherwise the second."""
        if self.classes is None or len(self.classes) != 2 or self.has_label_sets:
            return None
        return self.positive if self.positive_named else self.classes[1]

    @property
    def scores_outdated(self) -> bool:
        """Whether `open_run` has to work the scores out. A run that was killed never made its blend."""
        return bool(self.models) and (self.status == "running" or self.scores_ignore_threshold)

    def thresholds(self, model: ModelRecord | None = None) -> dict[str, float]:
        """Return the probability from which a model predicts each class that has a threshold."""
        if self.money and (self.gain_column or self.settings.training.balance_classes):
            return {}  # Its cut is not one on the probability.
        if self.threshold is not None and self.threshold_class is not None and not self.money:
            return {self.threshold_class: self.threshold}
        return (model.automatic_rule if (model := model or self.model()) else {}) | self.label_thresholds

    def threshold_in_use(self, model: ModelRecord | None = None) -> float | None:
        """Return a model's threshold between two classes, told from the side of `threshold_class`."""
        for name, threshold in self.thresholds(model).items() if self.threshold_class is not None else ():
            return threshold if name == self.threshold_class else round(1 - threshold, 12)
        return None

    def threshold_fields(self, model: ModelRecord | None = None) -> dict[str, Any]:
        """Return a model's thresholds as `schema.json` and the command line's JSON give them."""
        fields: dict[str, Any] = {"threshold": self.threshold_in_use(model), "threshold_class": self.threshold_class}
        fields |= {"costs": self.money.model_dump()} if self.money else {}
        fields |= {"label_mark": self.details["mark"]} if self.has_label_sets else {}
        several = self.threshold_class is None and self.thresholds(model)
        return fields | {"thresholds": several} if several else fields

    @property
    def rule_in_words(self) -> str:
        if self.money:
            return f'"{self.positive}" where acting pays ({self.money.in_words()})'
        thresholds = self.label_thresholds if self.has_label_sets else self.thresholds()  # Labels may be hundreds.
        return ", ".join(f'"{name}" from {100 * each:.4g}% up' for name, each in thresholds.items())

    def review_fields(self, model: ModelRecord | None = None) -> dict[str, Any]:
        """Return the rule of review and what it gives, as `schema.json` and the command line's JSON have them."""
        automation = model.automation if (model := model or self.model()) else None
        return {"review": self.review.model_dump() | automation.model_dump()} if automation and self.review else {}

    @property
    def review_in_words(self) -> str:
        automation = model.automation if (model := self.model()) else None
        return automation.in_words(self.review) if automation and self.review else ""

    def classes_under(self, later: Settings) -> list[str]:
        """Return what the run's classes are called after the renamings that `later` has gained."""
        classes = self.classes or []
        for step in later.renamings:
            classes = classes if step in self.settings.renamings else [step.names.get(name, name) for name in classes]
        return classes

    def asks_the_same_as(self, other: "RunRecord") -> bool:
        """Return whether both runs predict the same thing, so that one's rule of decision fits the other."""
        return (self.label, self.classes) == (other.label, other.classes)

    @property
    def rows_noun(self) -> str:
        """What users call several rows of its data."""
        return f"{SCENARIOS[self.scenario].row_noun}s"

    def declared_metric(self, name: str | None = None) -> Metric:
        """Return a metric as the run's scenario declares it, by default the measure of the run's scores."""
        if self.money and name in (None, PROFIT.name):
            return self.money.metric
        return SCENARIOS[self.scenario].metric(name or self.metric)

    def model(self, model_id: str | None = None) -> ModelRecord | None:
        """Return the model with this id, by default the one in use."""
        wanted = model_id or self.chosen or self.winner
        return next((model for model in self.models if model.id == wanted), None)

    def has_weights(self, model: ModelRecord) -> bool:
        """Return whether the model can predict. Its weights may have been dropped to make the project smaller."""
        return all(self.trial(member).has_weights for member in model.members)

    def rows_trained_on(self, model: ModelRecord) -> int:
        """Return the most training rows that members with over half of the model's weight have seen."""
        members = sorted(model.members, key=lambda member: -self.trial(member).rows)
        weights = list(accumulate(abs(model.members[member]) for member in members))
        return self.trial(members[bisect(weights[:-1], weights[-1] / 2)]).rows

    def is_simple(self, model: ModelRecord | None = None) -> bool:
        """Return whether a model, by default the one in use, fits on a page."""
        model = model or self.model()
        return model is not None and all(self.trial(member).trainer == SIMPLE_TRAINER for member in model.members)

    @property
    def may_have_simple_model(self) -> bool:
        return SCENARIOS[self.scenario].offers_simple and len(self.classes or ()) <= MOST_CLASSES

    @property
    def simple_model(self) -> ModelRecord | None:
        """The simple model that is in use, or else the best that can be."""
        if self.is_simple():
            return self.model()
        usable = [model for model in self.models if self.is_simple(model) and self.has_weights(model)]
        trials = [self.trial(member) for model in usable for member in model.members]
        best = min(trials, key=lambda trial: (-len(trial.folds), trial.loss), default=None)
        return self.model(f"trial-{best.id}") if best else None

    @property
    def best_of_any_size(self) -> ModelRecord | None:
        """The model that a simple one is measured against, if the run has any other."""
        others = [model for model in self.models if not self.is_simple(model) and self.has_weights(model)]
        return min(others, key=lambda model: model.id != self.winner, default=None)

    def trial(self, trial_id: int) -> TrialRecord:
        return next(trial for trial in self.trials if trial.id == trial_id)

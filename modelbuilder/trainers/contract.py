"""What the engine and a trainer promise each other.

A trainer is a light spec, which plans trials in the worker and may write their ONNX, and a heavy back end, a module
with `warm_up() -> None` and `fit(trial, arrays, control) -> TrialResult` that runs in a process of its own.

Under the shared objectives, scores are float32 [rows, outputs]: the label itself, one logit for each class, or,
where a row may have several labels, one logit for each of those.

The model that ships has seen every row. Under cross-validation it is the mean of the folds' models. Where that would
miss rows, a trial gets one more fold, `ALL_ROWS`, which follows the others' schedule, is never scored, and ships alone.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import BaseModel

from modelbuilder.diagnostics import Diagnostic

if TYPE_CHECKING:
    from modelbuilder.features.feature_graph import FeatureGraph
    from modelbuilder.features.weights import Weights
    from modelbuilder.project.runs import TrialRecord
    from modelbuilder.project.settings import TrainingSettings
    from modelbuilder.trainers.ragged import PerRow
    from modelbuilder.worker.job import Job

SQUARED_ERROR, ABSOLUTE_ERROR, SOFTMAX = "squared-error", "absolute-error", "softmax"
EACH_LABEL = "each-label"  # A yes or no for each label, whatever the others are.
SHARED_OBJECTIVES = (SQUARED_ERROR, ABSOLUTE_ERROR, SOFTMAX, EACH_LABEL)
ALL_ROWS = 1000  # The number of the fold that trains on every row, and has no validation rows.

# Several times what an ordinary machine takes. A first trial is short by design, and gives back what it does not need.
_SET_UP_ROWS, _SET_UP_SECONDS_A_CELL = 5000, 1e-6


class DataSummary(BaseModel, frozen=True):
    """The size and column counts of the training data, which trainers plan with."""

    rows: int
    folds: int
    objective: str  # What the scores are to minimise. A task with its own trainers may name its own.
    details: dict[str, Any] = {}  # Whatever else a task tells its own trainers.
    classes: int = 0  # Under `EACH_LABEL`, the labels.
    numbers: int = 0
    cardinalities: list[int] = []  # Of each category column, counting code 0.
    ngrams: int = 0  # The width of the n-gram matrix.
    ngram_entries: int = 0
    text_columns: list[str] = []
    text_length: float = 0.0  # Mean characters in a row.
    text_first: bool = False  # The scenario is about its text; other columns are extras.
    skewed_label: bool = False  # Never negative, with a long upper tail, as prices and counts are.
    text_summaries: int = 0  # The last so many numbers summarise the n-grams, for trainers that cannot take those.
    has_all_rows: bool = False  # The arrays have the fold `ALL_ROWS`, and the task's trainers can fit it.
    is_long: bool = False  # A table of so many rows that one fold judges, and the time allows only a few trials.
    by_time: bool = False  # Each fold is judged on rows that are later than those it trains on.
    copied_rows: int = 0  # The last so many rows repeat the others, as single folds are to see them.
    # By a number's place: 1 if the last score must never fall as that number rises, and -1 if it must never rise.
    directions: dict[int, int] = {}

    @property
    def own_rows(self) -> int:
        return self.rows - self.copied_rows

    @property
    def columns(self) -> int:
        return self.numbers + len(self.cardinalities)

    @property
    def own_numbers(self) -> int:
        """The count of numbers before the text summaries."""
        return self.numbers - self.text_summaries

    @property
    def outputs(self) -> int:
        return self.classes or 1

    def folds_to_fit(self, most: int | None = None, sampled: bool = False) -> list[int]:
        """Return the first `most` folds, with `ALL_ROWS` in second place if their models would miss some rows.

        A random sample misses rows in any case, but must still have its share of the latest ones.
        """
        first, *others = range(self.folds)[:most]
        misses_rows = self.by_time or not (others or sampled)
        return [first, ALL_ROWS, *others] if self.has_all_rows and misses_rows else [first, *others]


def shipped_folds(fitted: Collection[int]) -> list[int]:
    """Return the folds whose mean is the model that ships."""
    return [ALL_ROWS] if ALL_ROWS in fitted else list(fitted)


class Trial(BaseModel, frozen=True):
    """A proposal that the engine has accepted, as the back end receives it."""

    id: int
    trainer: str
    settings: dict[str, Any]
    seed: int
    folds: list[int]
    arrays: str  # The folder of the run's arrays. A trainer may cache files there, but they may be gone.
    deadline: float  # time.time() by which `fit` must have returned. Later, its process is killed.
    paced: bool = True  # False in a fixed plan: the clock may cut the work short, but must not shape it.
    row_limit: int | None = None
    threads: int = 1


@dataclass
class TrialResult:
    """What a trial hands in. The default is the empty result of one that stopped before it had a model."""

    scores: dict[int, PerRow] = field(default_factory=dict)  # For each finished fold, of its validation rows.
    weights: Weights = field(default_factory=dict)
    kept_folds: list[int] = field(default_factory=list)  # Those that `emit` can give on their own; at least the first.
    info: dict[str, Any] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    fitted_all_rows: bool = False  # It finished the fold `ALL_ROWS`, or has no need of it.


class TrialControl(Protocol):
    """Lets a running trial talk to the engine. Every call is cheap enough for each batch."""

    def should_stop(self) -> bool:
        """Return whether to hand in what is usable, within half a second. A trial that stops asking is hung."""

    def threads(self) -> int:
        """Return how many cores the trial may use now. That grows when others fall idle."""

    def report(self, **values: Any) -> None:
        """Tell the Train page `fraction`, `activity`, `device`, `gap`, or `downloaded` and `total` bytes."""


class Stopped(Exception):
    """Ends a trial that has nothing to hand in yet. Its process then hands in the empty result."""


def check_stop(control: TrialControl) -> None:
    if control.should_stop():
        raise Stopped


@dataclass(frozen=True)
class SearchState:
    """What a spec sees when asked for its next trial."""

    summary: DataSummary
    training: TrainingSettings
    trials: list[TrialRecord]  # This trainer's ended trials.
    running: list[dict[str, Any]]  # The settings of those under way.
    best_loss: float | None  # Among all trainers.
    seconds_left: float | None  # None in a fixed plan, which must not depend on any timing.
    cores: int
    seed: int
    row_limit: int | None = None  # The sample that the next trial will train on, if not every row.
    share: float = 0.0  # How much of the winner this trainer's models make up. A fixed plan is not told.
    spare: bool = False  # Nothing else wants the time, so a trial that is less likely to help is welcome.

    @property
    def done(self) -> list[TrialRecord]:
        """The trials that gave a model."""
        return [trial for trial in self.trials if trial.status == "done"]

    @property
    def begun(self) -> list[dict[str, Any]]:
        """The settings of every trial so far, ended or under way."""
        return [trial.settings for trial in self.trials] + self.running

    @property
    def rows(self) -> int:
        """About how many rows each fold of the next trial will train on."""
        rows, folds = self.summary.own_rows, self.summary.folds
        return self.row_limit or rows - rows // (folds if folds > 2 else 10)

    @property
    def fits(self) -> int:
        """How many models the next trial will fit, if it gets every fold."""
        return len(self.summary.folds_to_fit(sampled=self.row_limit is not None))

    def first_trial_seconds(self, least: float, share: float) -> float | None:
        """Return a share of the time left, and at least what a wide table's columns take before any model."""
        if self.seconds_left is None:
            return None
        cells = self.summary.columns * min(self.rows, _SET_UP_ROWS) * self.fits
        return max(least, share * self.seconds_left, _SET_UP_SECONDS_A_CELL * cells)


@dataclass(frozen=True)
class TrialProposal:
    name: str
    settings: dict[str, Any]
    seconds: float | None = None  # The time it should get. None: whatever is left.
    folds: int | None = None  # Only the first so many.
    whole_machine: bool = False  # Start nothing else while it runs.
    scout: bool = False  # Only its loss is wanted, to decide whether the settings earn a full trial.


class TrainerSpec(ABC):
    name: str
    title: str
    library: str = "numpy"  # What its back end needs, as pip names it.
    backend: str  # The module.
    objectives: tuple[str, ...] = SHARED_OBJECTIVES  # Those that it can fit.
    load_seconds: float = 1.5  # About what its process takes to start.
    parallel_trials: bool = True  # Whether a second process of it is worth its memory.
    portable: bool = True  # It reads only the arrays and the models that `prepare` requires, so a cluster can run it.
    trains_on_samples: bool = True  # Whether a trial may get only some rows, when time or memory is short.
    quick_first_trial: bool = False  # Its first trial needs no clock to end, so it can measure a learning curve.
    takes_spare_cores: bool = False  # A running trial gets faster when it is lent more of them.
    least_share: float = 0.1  # Of the blend, for more than a first trial on a long table.
    one_in_a_blend: bool = False  # Its models are so slow to run that a blend takes only one of them.
    only_a_start: bool = False  # Its models are so rough that a blend takes them only while there are no others.
    needs_text_summaries: bool = False  # It can use text only as numbers.
    keeps_directions: bool = False  # Its models obey `DataSummary.directions` exactly.
    # Its models are read as they are, so none is blended or calibrated, or has a trend put around it.
    stands_alone: bool = False

    def suits(self, summary: DataSummary) -> bool:
        """Return whether it can train on such data at all."""
        return True

    def is_named(self, training: TrainingSettings) -> bool:
        """Return whether the user asked for it, which guarantees it a trial."""
        return self.name in training.named_trainers

    def by_default(self, summary: DataSummary, seconds: float) -> bool:
        """Return whether it earns its time when the user names no trainers."""
        return True

    def prepare(self, summary: DataSummary, training: TrainingSettings, texts: dict[str, list[str]], job: Job) -> float:
        """Fetch what trials will need. Return the seconds spent downloading, which the budget does not count."""
        return 0.0

    @abstractmethod
    def propose(self, search: SearchState) -> TrialProposal | None:
        """Return the next trial, or None if there is nothing worth doing now. The first one should be quick."""

    def least_seconds(self, trial: TrialRecord) -> float:
        """Estimate the shortest trial worth making on a long table, if it had as many rows as this finished one."""
        return 4 * trial.seconds

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Return the settings for a retry after a crash, a divergence or a lack of memory."""
        return settings

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        """Estimate what a trial on so many rows adds to its process."""
        return 0

    def findings(self, trial: TrialRecord) -> list[Diagnostic]:
        """Return what is worth saying of a trial's model only if it is part of the winner."""
        return []


class OnnxTrainerSpec(TrainerSpec):
    """A trainer whose models read a table's features, and become part of an ONNX graph."""

    @abstractmethod
    def emit(self, graph: FeatureGraph, weights: Weights, fold: int | None) -> str:
        """Add the model to the graph and return its scores: the model to ship, or one fold's own."""

"""What the engine and a trainer promise each other.

A trainer is a light spec, which plans trials in the worker and may write their ONNX, and a heavy back end, a module
with `warm_up() -> None` and `fit(trial, arrays, control) -> TrialResult` that runs in a process of its own.

Under the shared objectives, scores are float32 [rows, outputs]: the label itself, or one logit for each class.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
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
SHARED_OBJECTIVES = (SQUARED_ERROR, ABSOLUTE_ERROR, SOFTMAX)

# Several times what an ordinary machine takes. A first trial is short by design, and gives back what it does not need.
_SET_UP_ROWS, _SET_UP_SECONDS_A_CELL = 5000, 1e-6


class DataSummary(BaseModel, frozen=True):
    """The size and column counts of the training data, which trainers plan with."""

    rows: int
    folds: int
    objective: str  # What the scores are to minimise. A task with its own trainers may name its own.
    details: dict[str, Any] = {}  # Whatever else a task tells its own trainers.
    classes: int = 0
    numbers: int = 0
    cardinalities: list[int] = []  # Of each category column, counting code 0.
    ngrams: int = 0  # The width of the n-gram matrix.
    ngram_entries: int = 0
    text_columns: list[str] = []
    text_length: float = 0.0  # Mean characters in a row.
    text_first: bool = False  # The scenario is about its text; other columns are extras.
    skewed_label: bool = False  # Never negative, with a long upper tail, as prices and counts are.
    text_summaries: int = 0  # The last so many numbers summarise the n-grams, for trainers that cannot take those.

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


class Trial(BaseModel, frozen=True):
    """A proposal that the engine has accepted, as the back end receives it."""

    id: int
    trainer: str
    settings: dict[str, Any]
    seed: int
    folds: list[int]
    arrays: str  # The folder of the run's arrays. A trainer may cache files there.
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
        rows, folds = self.summary.rows, self.summary.folds
        return self.row_limit or rows - rows // (folds if folds > 2 else 10)

    def first_trial_seconds(self, least: float, share: float) -> float | None:
        """Return a share of the time left, and at least what a wide table's columns take before any model."""
        if self.seconds_left is None:
            return None
        cells = self.summary.columns * min(self.rows, _SET_UP_ROWS) * self.summary.folds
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
    trains_on_samples: bool = True  # Whether a trial may get only some rows, when time or memory is short.
    one_in_a_blend: bool = False  # Its models are so slow to run that a blend takes only one of them.
    needs_text_summaries: bool = False  # It can use text only as numbers.

    def suits(self, summary: DataSummary) -> bool:
        """Return whether it can train on such data at all."""
        return True

    def by_default(self, summary: DataSummary, seconds: float) -> bool:
        """Return whether it earns its time when the user names no trainers."""
        return True

    def prepare(self, summary: DataSummary, training: TrainingSettings, texts: dict[str, list[str]], job: Job) -> float:
        """Fetch what trials will need. Return the seconds spent downloading, which the budget does not count."""
        return 0.0

    @abstractmethod
    def propose(self, search: SearchState) -> TrialProposal | None:
        """Return the next trial, or None if there is nothing worth doing now. The first one should be quick."""

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Return the settings for a retry after a crash, a divergence or a lack of memory."""
        return settings

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        """Estimate what a trial on so many rows adds to its process."""
        return 0


class OnnxTrainerSpec(TrainerSpec):
    """A trainer whose models read a table's features, and become part of an ONNX graph."""

    @abstractmethod
    def emit(self, graph: FeatureGraph, weights: Weights, fold: int | None) -> str:
        """Add the model to the graph and return its scores: the model to ship, or one fold's own."""

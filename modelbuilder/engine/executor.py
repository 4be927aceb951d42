"""What a search needs of whatever runs its trials: this machine's pool, or the pools of a cluster."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.trainers.contract import Trial, TrialResult

Files = Mapping[str, Path]  # Each file, by the relative path that its copy is to have.


@dataclass(frozen=True)
class Progress:
    trial_id: int
    values: dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """How a trial ended. With neither `fitted` nor `failure`, its time ran out or it was stopped."""

    trial_id: int
    fitted: TrialResult | None
    seconds: float  # Not counting the wait for its process to load.
    failure: Diagnostic | None


@dataclass(frozen=True)
class Unavailable:
    """A process failed to load while no trial was waiting for it."""

    trainer: str
    diagnostic: Diagnostic


Update = Progress | Outcome | Unavailable


@dataclass(frozen=True)
class RunNeeds:
    """What a run's trials read, and the cores that they may use."""

    arrays: Path
    pretrained: Mapping[str, Files]  # For every trainer that takes part.
    cores_here: int
    most_cores: int | None  # On any one machine, if the user has set a limit.


class Executor(Protocol):
    """Runs trials, for one thread at a time. Only `poll` watches them, so call it often."""

    def begin(self, needs: RunNeeds) -> None:
        """Get ready for a run, whose arrays no longer change."""

    def cores(self, here: int, trainer: str | None = None) -> int:
        """Return the cores for all trials, or for one of this trainer's. This machine may use `here`."""

    def free_memory(self, trainer: str) -> int:
        """Return the bytes that are free where its next trial would run."""

    def has_room(self, trainer: str) -> bool:
        """Return whether this trainer could use a core that is free."""

    def warm(self, trainer: str, count: int = 1) -> None:
        """Start processes for this trainer until it has `count` of them."""

    def idle(self, trainer: str) -> int:
        """Count its processes that could begin a trial at once."""

    def starting(self, trainer: str) -> int:
        """Count its processes that are still loading, with no trial waiting for them."""

    def start(self, trial: Trial, memory_limit: int | None = None) -> None:
        """Hand the trial to a process of its trainer, which may use `memory_limit` bytes in all."""

    def poll(self, timeout: float) -> list[Update]:
        """Return what has happened, as soon as there is an update or a process becomes ready."""

    def stop(self, trial_id: int) -> None:
        """Ask a trial to hand in what it has."""

    def set_threads(self, trial_id: int, count: int) -> None:
        """Tell a trial how many cores it may use now."""

    def retire(self, trainer: str) -> None:
        """End its processes that have no trial."""

    def abandon(self) -> None:
        """Drop every trial at once. They give no outcome."""

"""The time, cores and memory that a run may use, and when more time has stopped helping."""

import time
from dataclasses import dataclass, field

from modelbuilder.project.settings import TrainingSettings
from modelbuilder.runtime.side_by_side import usable_cores

CLOSING_SECONDS = 0.35  # To fit the ranges, save, and leave.
MEANINGFUL_GAIN = 0.001
PLATEAU_TRIALS = 12
# Someone who gives more time wants a longer search, unless trials are so quick that many have been tried by then.
PLATEAU_SHARE, MANY_TRIALS = 0.5, 48


@dataclass
class Budget:
    started_at: float
    seconds: float
    cores: int
    memory_bytes: int | None  # For any one trainer process.
    closing_seconds: float = CLOSING_SECONDS

    @classmethod
    def of(cls, training: TrainingSettings, started_at: float, default_seconds: float) -> "Budget":
        available = usable_cores()
        cores = min(training.cores or available, available)
        memory = None if training.memory_limit_mb is None else training.memory_limit_mb << 20
        return cls(started_at, training.seconds or default_seconds, cores, memory)

    def last_call(self) -> float:
        """Return the clock time after which no result can be taken in."""
        return self.started_at + self.seconds - self.closing_seconds

    def seconds_left(self, entry_seconds: float) -> float:
        """Return the time left for trials, given how long it has taken to blend and save one."""
        return self.last_call() - 0.1 - 0.005 * self.seconds - 1.5 * entry_seconds - time.time()

    def fraction(self) -> float:
        return min(1.0, (time.time() - self.started_at) / self.seconds)

    def memory_for_a_trial(self, free_bytes: int) -> int:
        free = int(0.8 * free_bytes)
        return min(self.memory_bytes or free, free)


@dataclass
class PlateauDetector:
    """Notices when many trials, and half of the time so far, have brought next to nothing."""

    rows: int  # The fewer rows are held out, the larger a gain must be to be more than luck.
    seconds: float  # The whole budget.
    began: float = field(default_factory=time.time)
    loss: float = float("inf")
    gained_at: float = 0.0
    trials_since: int = 0

    def note(self, loss: float | None) -> None:
        self.trials_since += 1
        if loss is not None and loss < self.loss * (1 - max(MEANINGFUL_GAIN, 0.2 / self.rows**0.5)):
            self.loss, self.gained_at, self.trials_since = loss, time.time(), 0

    def reached(self) -> bool:
        waited = time.time() - self.gained_at
        long_enough = waited > PLATEAU_SHARE * self.seconds or self.trials_since >= MANY_TRIALS
        return self.trials_since >= PLATEAU_TRIALS and waited > self.gained_at - self.began and long_enough

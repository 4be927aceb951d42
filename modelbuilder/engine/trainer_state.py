"""One trainer's part in a run: what it has done, what it is to do next, and on how many rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from modelbuilder.diagnostics.catalogue.cluster import WORKER_LOST
from modelbuilder.project.runs import TrialRecord
from modelbuilder.trainers.contract import DataSummary, TrainerSpec, TrialProposal

FIRST_SAMPLE_ROWS = (10_000, 100_000)  # Within these, as many as make so many cells.
FIRST_SAMPLE_CELLS = 2_000_000
MIN_SAMPLE_ROWS = 500
GROWTH = 8
PROCESS_BYTES = 250 * 2**20  # Its libraries, before any data.


@dataclass
class TrainerState:
    spec: TrainerSpec
    summary: DataSummary
    all_rows: int  # The most that a fold can train on.
    named: bool  # The user asked for it, so it is guaranteed a trial.
    trials: list[TrialRecord] = field(default_factory=list)
    committed_seconds: float = 0.0
    retry: TrialProposal | None = None
    failures: int = 0
    closed: bool = False
    row_cap: int | None = None  # Set when memory is short.
    least_seconds: float = 0.0  # For its first model. It grows each time that a trial ends with nothing.
    share_on_samples: float = 0.0  # Of a long table's blend, until it has had its turn on all rows.

    @property
    def has_model(self) -> bool:
        return any(trial.status == "done" for trial in self.trials)

    def sample_rows(self, seconds_left: float | None) -> int:
        """Return how many rows to train on. Large data starts on a sample, which grows as far as the time allows."""
        rows = self.all_rows
        if seconds_left is not None and self.spec.trains_on_samples:
            done = [trial for trial in self.trials if trial.status == "done"]
            reached = max((trial.rows for trial in done), default=0)
            if done and self.summary.is_long:  # There is no time for samples in between.
                rows = max(reached, int(done[-1].rows * seconds_left / max(self.spec.least_seconds(done[-1]), 0.01)))
            elif done:
                affordable = int(done[0].rows * 0.25 * seconds_left / max(done[0].seconds, 0.01))
                rows = max(reached, min(reached * GROWTH, affordable))
            else:
                columns = self.summary.numbers + len(self.summary.cardinalities)
                rows = max(FIRST_SAMPLE_ROWS[0], min(FIRST_SAMPLE_ROWS[1], FIRST_SAMPLE_CELLS // max(1, columns)))
        rows = self.all_rows if rows > 0.8 * self.all_rows else rows
        return min(rows, self.row_cap or rows)

    def earns_more_time(self, shares: Mapping[str, float], rivals: Sequence["TrainerState"]) -> bool:
        """Whether it should get a further trial on a long table, where that takes a core for much of the run."""
        if not self.spec.least_share:
            return True
        # Its share says nothing until those that always go on have had their say.
        judged = all(each.has_model or each.closed for each in rivals if not each.spec.least_share)
        return judged and max(shares.get(self.spec.name, 0.0), self.share_on_samples) >= self.spec.least_share

    def worth_loading(self, seconds_left: float, processes: int) -> bool:
        """Whether a new process would have the time to repay its start. A further one must have much more."""
        return seconds_left > (6 if processes else 1.5) * self.spec.load_seconds

    def rows_that_fit(self, settings: dict[str, Any], rows: int, memory_bytes: int) -> int:
        while (
            self.spec.trains_on_samples
            and rows > MIN_SAMPLE_ROWS
            and PROCESS_BYTES + self.spec.memory_bytes(self.summary, settings, rows) > memory_bytes
        ):
            rows = max(MIN_SAMPLE_ROWS, rows // 2)
        return rows

    def note_failure(self, code: str, proposal: TrialProposal | None, rows: int) -> None:
        """Allow one retry with safer settings. After that, the run goes on without this trainer."""
        if code == WORKER_LOST.code:  # The trainer is not to blame, so the same trial is tried elsewhere.
            self.retry = proposal
            return
        self.failures += 1
        # A high learning rate is one trial's fault, and memory may take several halvings.
        allowed = {"training-diverged": 3, "out-of-memory": 3, "trainer-unavailable": 0}.get(code, 1)
        self.closed = self.failures > allowed
        if code == "out-of-memory" and rows and self.spec.trains_on_samples:
            self.row_cap = max(MIN_SAMPLE_ROWS, rows // 2)
        if proposal is not None:
            safer = self.spec.safer(proposal.settings)
            self.retry = replace(proposal, settings=safer)

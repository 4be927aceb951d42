"""Keeps the record of a run under way. Each trial is in the project file before anyone hears of it."""

import time
from functools import lru_cache

from modelbuilder.engine.held_out import FoldScores
from modelbuilder.engine.selector import ModelSelector
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.task import ArrayGroups
from modelbuilder.project.runs import TrialRecord
from modelbuilder.trainers.contract import TrialResult
from modelbuilder.trainers.ragged import to_plain_arrays
from modelbuilder.worker.job import Job

_CACHED_SCORE_BYTES = 400 * 2**20


class RunRecorder:
    def __init__(self, job: Job, run: StoredRun, outputs: int, started_at: float, blends: bool = True) -> None:
        """Unless it `blends`, new trials leave the blend and the winner as they are."""
        self._blends = blends
        self.job, self.run, self.record = job, run, run.record
        self._clock_zero = started_at - run.record.seconds
        self._unsaved: dict[int, FoldScores] = {}
        saved = lru_cache(max(4, _CACHED_SCORE_BYTES // (4 * len(run.held.rows) * outputs)))(run.scores)
        # A trial is blended before it is saved.
        run.selector = ModelSelector(run.target, lambda trial: self._unsaved.get(trial) or saved(trial))
        self.best_loss: float | None = None
        self.slowest_entry_seconds = 0.0

    def elapsed(self) -> float:
        return time.time() - self._clock_zero

    def enter(self, trial: TrialRecord, result: TrialResult | None = None, scout: bool = False) -> None:
        """Record an ended trial. A scout, or one without scores, does not become a model."""
        began, arrays, selector = time.time(), {}, self.run.selector
        self.record.trials = sorted([*self.record.trials, trial], key=lambda each: each.id)
        if result is not None:
            scores = result.scores
            self._unsaved = {trial.id: scores}
            trial.folds, trial.info = sorted(scores), result.info
            if scout:
                selector.rate(trial)
            else:
                trial.kept_folds = result.kept_folds
                trial.size_bytes, trial.has_weights = sum(array.nbytes for array in result.weights.values()), True
                if trial.builds_on:  # Its model is that one with some weights replaced.
                    trial.size_bytes = self.record.trial(trial.builds_on).size_bytes
                selector.enter(trial)
                self.best_loss = selector.blend() if self._blends else None
                arrays = {f"scores/{trial.id}": to_plain_arrays(scores), f"weights/{trial.id}": result.weights}
        self.save(arrays)
        self.slowest_entry_seconds = max(self.slowest_entry_seconds, time.time() - began)

    def save(self, arrays: ArrayGroups) -> None:
        self.record.seconds = self.elapsed()
        self.run.project.save_run(self.record, arrays)
        self.job.emit("run", run=self.record)

    def trainer_shares(self) -> dict[str, float]:
        """Return how much of the winner each trainer makes up."""
        winner, shares = self.record.model(self.record.winner), dict[str, float]()
        for member, weight in winner.members.items() if winner else ():
            own = self.record.model(f"trial-{member}")
            trainer = self.record.trial(member).trainer
            shares[trainer] = shares.get(trainer, 0.0) + weight / (own.members[member] if own else 1.0)
        return shares

"""The books of a run under way. Each trial is in the project file before anyone hears of it."""

import time
from functools import lru_cache

import numpy as np

from modelbuilder.engine.held_rows import FoldScores, HeldOutRows
from modelbuilder.engine.models import stored_scores
from modelbuilder.engine.selector import ModelSelector
from modelbuilder.project.runs import RunRecord, TrialRecord
from modelbuilder.project.store import ProjectStore
from modelbuilder.trainers.contract import TrialResult
from modelbuilder.worker.job import Job

_CACHED_SCORE_BYTES = 400 * 2**20


class RunRecorder:
    def __init__(
        self, job: Job, project: ProjectStore, record: RunRecord, held: HeldOutRows, started_at: float
    ) -> None:
        self.job, self.project, self.record = job, project, record
        self._clock_zero = started_at - record.seconds
        self._unsaved: dict[int, FoldScores] = {}
        cached = max(4, _CACHED_SCORE_BYTES // (4 * len(held.rows) * len(held.guess)))
        self._saved = lru_cache(cached)(lambda trial: stored_scores(project, record.id, trial))
        self.selector = ModelSelector(record, held, lambda trial: self._unsaved.get(trial) or self._saved(trial))
        self.loss: float | None = None  # The winner's.
        self.slowest_entry_seconds = 0.0

    def elapsed(self) -> float:
        return time.time() - self._clock_zero

    def enter(self, trial: TrialRecord, fitted: TrialResult | None = None, scout: bool = False) -> None:
        """Record an ended trial. A scout, or one without scores, does not become a model."""
        began, arrays = time.time(), {}
        self.record.trials = sorted([*self.record.trials, trial], key=lambda each: each.id)
        if fitted is not None:
            scores = {fold: each for fold, each in fitted.scores.items() if fold < self.selector.held.fold_count}
            self._unsaved = {trial.id: scores}
            trial.folds, trial.info = sorted(scores), fitted.info
            if scout:
                self.selector.rate(trial)
            else:
                trial.kept_folds = [fold for fold in fitted.kept_folds if fold in scores]
                trial.size_bytes, trial.has_weights = sum(array.nbytes for array in fitted.weights.values()), True
                self.selector.enter(trial)
                self.loss = self.selector.blend()
                arrays[f"scores/{trial.id}"] = {
                    str(fold): np.asarray(each, np.float32) for fold, each in scores.items()
                }
                arrays[f"weights/{trial.id}"] = fitted.weights
        self.save(arrays)
        self.slowest_entry_seconds = max(self.slowest_entry_seconds, time.time() - began)

    def save(self, arrays: dict[str, dict[str, np.ndarray]] | None = None) -> None:
        self.record.seconds = self.elapsed()
        self.project.save_run(self.record, arrays)
        self.job.emit("run", run=self.record)

    def shares(self) -> dict[str, float]:
        """How much of the winner each trainer makes up."""
        winner, shares = self.record.model(self.record.winner), dict[str, float]()
        for member, weight in winner.members.items() if winner else ():
            own = self.record.model(f"trial-{member}")
            trainer = self.record.trial(member).trainer
            shares[trainer] = shares.get(trainer, 0.0) + weight / (own.members[member] if own else 1.0)
        return shares

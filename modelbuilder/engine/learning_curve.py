"""Measures whether more rows would help, by fitting a quick first trial again on parts of its rows.

The fits run between the search's trials. They are no trials of the run, and nothing is kept of them but their scores.
"""

import math
import time
from dataclasses import dataclass, field

import numpy as np

from modelbuilder.engine.budget import Budget
from modelbuilder.engine.executor import Executor, Outcome
from modelbuilder.engine.held_out import FoldScores
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.trainer_state import TrainerState
from modelbuilder.project.learning_curve import CurvePoint, LearningCurve
from modelbuilder.project.runs import TrialRecord
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Trial

FIT_ID = 0  # Trials count from 1.
_DIVISORS = (8, 4, 2, 1)
_FEWEST_ROWS, _FEWEST_POINTS = 10, 3
_ENOUGH_JUDGES = 3_000
# The fits cost about twice the trial that they repeat. A longer one is repeated on fewer folds, and then on fewer rows.
_SHARE_OF_THE_TIME = 0.025
_LEAST_SECONDS = 0.5
_PATIENCE = 4
_TELLING_SHARE = 0.25  # A smaller sample of a long table cannot say whether it needs still more rows.
_LEAST_LOSS = 1e-300  # Losses are compared by their ratio.


@dataclass
class CurveFitter:
    pool: Executor
    run: StoredRun
    trainers: list[TrainerState]
    arrays: TrainingArrays
    budget: Budget
    _waiting: list[Trial] | None = None  # None until the fits are planned.
    _points: list[CurvePoint] = field(default_factory=list)
    running: Trial | None = None

    @property
    def _seconds(self) -> float:
        if self.run.record.settings.training.max_trials:  # A fixed plan must depend on no timing.
            return math.inf
        return max(_LEAST_SECONDS, _SHARE_OF_THE_TIME * self.budget.seconds * self.budget.cores)

    def start_next(self, seconds_left: float, waited_enough: bool) -> None:
        """Start the next fit, if one is due. Call it only while a core is free."""
        if self._waiting is None and (first := self._best_first_trial(waited_enough)):
            self._waiting = [] if self.run.record.learning_curve else self._plan(first)
        if self._waiting and not self.running and seconds_left > 0 and self.pool.has_room(self._waiting[0].trainer):
            deadline = time.time() + min(seconds_left, _PATIENCE * self._seconds)
            self.running = self._waiting.pop(0).model_copy(update={"deadline": deadline})
            self.pool.start(self.running, self.budget.memory_bytes)

    def receive(self, outcome: Outcome) -> None:
        """Take in a fit. One that failed or was cut short would mislead, so it ends the curve."""
        fit, self.running = self.running, None
        assert fit and fit.row_limit
        scores = outcome.fitted.scores if outcome.fitted else {}
        if sorted(scores) != fit.folds or time.time() > fit.deadline - _LEAST_SECONDS / 2:
            self._waiting = []
            return
        self._points.append(self._point(fit.row_limit, scores))
        if len(self._points) >= _FEWEST_POINTS:
            self.run.record.learning_curve = LearningCurve(metric=self.run.record.metric, points=self._points)

    def _best_first_trial(self, waited_enough: bool) -> TrialRecord | None:
        """Return the best of the quick first trials, once all are in or it is too late to wait for them."""
        quick = [each for each in self.trainers if each.spec.quick_first_trial and not each.closed]
        done = [trainer for trainer in quick if trainer.has_model]
        if len(done) < len(quick) and not waited_enough:
            return None
        firsts = [next(trial for trial in trainer.trials if trial.status == "done") for trainer in done]
        return min(firsts, key=lambda trial: trial.first_fold_loss or 0.0, default=None)

    def _plan(self, first: TrialRecord) -> list[Trial]:
        held, summary = self.run.held, self.arrays.summary
        judges = np.cumsum(np.bincount(held.folds))
        count = 1 if summary.by_time else min(len(judges), int(np.searchsorted(judges, _ENOUGH_JUDGES)) + 1)
        rows = min(first.rows, *(len(self.arrays.shuffled(fold)) for fold in range(count)))
        if summary.is_long and rows < _TELLING_SHARE * summary.own_rows:
            return []
        affordable_folds = self._seconds * len(first.folds) / (2 * max(first.seconds, 0.01))
        count, rows = int(np.clip(affordable_folds, 1, count)), int(rows * min(1.0, affordable_folds))
        sizes = [rows // divisor for divisor in _DIVISORS if rows // divisor >= _FEWEST_ROWS]
        fit = Trial(
            id=FIT_ID,
            trainer=first.trainer,
            settings=first.settings,
            seed=self.run.record.settings.training.seed,
            folds=list(range(count)),
            arrays=str(self.arrays.folder),
            deadline=0.0,
            paced=False,
        )
        return [fit.model_copy(update={"row_limit": size}) for size in sizes] if len(sizes) >= _FEWEST_POINTS else []

    def _point(self, rows: int, scores: FoldScores) -> CurvePoint:
        # The curve outlasts any costs, so it is in the run's own metric.
        plain = StoredRun(
            self.run.project, self.run.record.model_copy(update={"money": None, "review": None}), self.run.held
        )
        target, held = plain.target, plain.held
        gathered, positions = held.gather(self.arrays.with_trend(scores), scores), held.positions(scores)
        calibrated = target.combine([(gathered, [target.calibration(gathered, positions)])], positions)
        judged = plain.selector.judged(calibrated, scores)
        loss = max(target.loss(calibrated, positions), _LEAST_LOSS)
        return CurvePoint(rows=rows, score=judged["score"], interval=judged["interval"], loss=loss)

"""The trials under way: each is started in the pool, reported on while it runs, and recorded when it ends."""

import time
from dataclasses import dataclass

import numpy as np

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.general import WRITE_FAILED
from modelbuilder.diagnostics.catalogue.training import MEMORY_SHORT, TRAINING_DIVERGED
from modelbuilder.engine.budget import Budget
from modelbuilder.engine.executor import Executor, Outcome, Progress
from modelbuilder.engine.learning_curve import FIT_ID, CurveFitter
from modelbuilder.engine.recorder import RunRecorder
from modelbuilder.engine.trainer_state import TrainerState
from modelbuilder.project.runs import TrialRecord
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ALL_ROWS, Trial, TrialProposal, TrialResult
from modelbuilder.trainers.ragged import to_plain_arrays

POLL_SECONDS = 0.05
STOP_GRACE_SECONDS = 0.8
CORES_FOR_A_LONG_TRIAL = 4
LEAST_LONG_TRIAL = 0.1  # Of the run's time.
LONG_TRIAL_MARGIN = 0.01


@dataclass
class RunningTrial:
    trial: Trial
    trainer: TrainerState
    proposal: TrialProposal
    rows: int
    began: float


@dataclass
class EndedTrial:
    trainer: TrainerState
    proposal: TrialProposal
    record: TrialRecord
    scored: bool


@dataclass
class RunningTrials:
    pool: Executor
    recorder: RunRecorder
    trainers: list[TrainerState]
    arrays: TrainingArrays
    budget: Budget

    def __post_init__(self) -> None:
        self._job, self._training = self.recorder.job, self.recorder.record.settings.training
        self._running: dict[int, RunningTrial] = {}
        self._next_id = 1 + max((trial.id for trial in self.recorder.record.trials), default=0)
        self.curve = CurveFitter(self.pool, self.recorder.run, self.trainers, self.arrays, self.budget)

    def __len__(self) -> int:
        """Return how many cores are taken."""
        return len(self._running) + (self.curve.running is not None)

    def of(self, trainer: TrainerState) -> list[RunningTrial]:
        return [each for each in self._running.values() if each.trainer is trainer]

    def hold_the_machine(self) -> bool:
        return any(each.proposal.whole_machine for each in self._running.values())

    def may_add(self, trainer: TrainerState, seconds_left: float) -> bool:
        """Return whether a further trial is worth its core. That is in doubt only on a long table."""
        if not (trainer.summary.is_long and trainer.has_model):
            return True
        # More threads serve it better than more trials, each of which holds all rows.
        cores, for_one = (self.pool.cores(self.budget.cores, name) for name in (None, trainer.spec.name))
        has_room = len(self.of(trainer)) < max(1, cores // max(1, min(for_one, CORES_FOR_A_LONG_TRIAL)))
        in_time = seconds_left > LEAST_LONG_TRIAL * self.budget.seconds
        return has_room and in_time and trainer.earns_more_time(self.recorder.trainer_shares(), self.trainers)

    def start(self, trainer: TrainerState, proposal: TrialProposal, seconds: float, wanted_rows: int) -> None:
        now, memory = time.time(), self.budget.memory_for_a_trial(self.pool.free_memory(trainer.spec.name))
        rows = trainer.rows_that_fit(proposal.settings, wanted_rows, memory)
        if rows < wanted_rows:
            trainer.row_cap = rows
            self._job.diagnose(MEMORY_SHORT(trainer=trainer.spec.name, count=rows, megabytes=memory >> 20))
        sampled = rows < trainer.all_rows
        folds = trainer.summary.folds_to_fit(proposal.folds, sampled)
        if trainer.summary.is_long:  # To be a moment late would lose most of the run's work.
            seconds *= 1 - LONG_TRIAL_MARGIN
        trial = Trial(
            id=self._next_id,
            trainer=trainer.spec.name,
            settings=proposal.settings,
            seed=(self._training.seed * 1000 + len(trainer.trials) + len(self.of(trainer))) % 2**30,
            folds=[fold for fold in folds if not (proposal.scout and fold == ALL_ROWS)],
            arrays=str(self.arrays.folder),
            deadline=now + seconds,
            paced=not self._training.max_trials,
            row_limit=rows if sampled else None,
        )
        self._next_id += 1
        self._running[trial.id] = RunningTrial(trial, trainer, proposal, rows, now)
        trainer.retry = None
        trainer.committed_seconds += proposal.seconds or 0.0
        self.pool.start(trial, self.budget.memory_bytes)
        self._report(trial.id, {"fraction": 0.0})

    def lend_cores(self, spare: int) -> None:
        """Give all spare cores to one trial: the one that wants the machine, or else has longest to go."""

        def claim(each: RunningTrial) -> tuple[bool, bool, float]:
            needs_them = each.trainer.summary.is_long and each.trainer.spec.takes_spare_cores
            return each.proposal.whole_machine, needs_them, each.trial.deadline

        takers = sorted(self._running.values(), key=claim)
        for each in takers:
            self.pool.set_threads(each.trial.id, 1 + (max(0, spare) if each is takers[-1] else 0))

    def poll(self) -> list[EndedTrial]:
        """Wait a moment for news, and return the trials that have ended."""
        ended = []
        for update in self.pool.poll(POLL_SECONDS):
            if isinstance(update, Progress):
                self._report(update.trial_id, update.values)
            elif isinstance(update, Outcome) and update.trial_id == FIT_ID:
                self.curve.receive(update)
            elif isinstance(update, Outcome):
                ended.append(self._end(self._running.pop(update.trial_id), update))
            elif trainer := next((each for each in self.trainers if each.spec.name == update.trainer), None):
                self._fail(trainer, update.diagnostic, None, 0)
        return ended

    def wind_down(self) -> None:
        """Ask the trials for what they have, and give up on those that take too long."""
        for trial_id in self._running:
            self.pool.stop(trial_id)
        last_call = min(time.time() + STOP_GRACE_SECONDS, max(self.budget.last_call(), time.time() + 0.1))
        while self._running and time.time() < last_call:
            self.poll()
        self.pool.abandon()
        for each in self._running.values():
            self.recorder.enter(self._record_of(each, time.time() - each.began))

    def _report(self, trial_id: int, values: dict[str, object]) -> None:
        if each := self._running.get(trial_id):
            about = {"trial": trial_id, "trainer": each.trial.trainer, "name": each.proposal.name}
            self._job.emit("trial-progress", **{**values, **about})

    def _end(self, running: RunningTrial, outcome: Outcome) -> EndedTrial:
        trainer, proposal, result, failure = running.trainer, running.proposal, outcome.fitted, outcome.failure
        for note in result.diagnostics if result else ():
            self._job.diagnose(note)
        if result and not trainer.spec.stands_alone:
            result.scores = self.arrays.with_trend(result.scores)
        if result and not all(np.isfinite(scores).all() for scores in to_plain_arrays(result.scores).values()):
            result, failure = None, TRAINING_DIVERGED(trainer=trainer.spec.name)
        if result and 0 not in result.scores:
            result = None
        record = self._record_of(running, outcome.seconds)
        if result:  # One that samples by the clock says how far it came.
            record.rows = result.info.get("rows", record.rows)
            record.stands_in = trainer.summary.is_long and record.rows < trainer.all_rows
        if result and not proposal.scout and _misses_rows(running, result):
            # It was cut short. That will do for a first model, unless the rows that it misses are the latest.
            record.misses_rows = True
            result = None if self.recorder.record.models or trainer.summary.by_time else result
        record.status = "failed" if failure else "done" if result and not proposal.scout else "stopped"
        trainer.trials.append(record)
        trainer.committed_seconds += outcome.seconds - (proposal.seconds or 0.0)
        if failure:
            self._fail(trainer, failure, proposal, running.rows)
        self.recorder.enter(record, result, proposal.scout)
        trainer.share_on_samples = 0.0
        if record.stands_in:  # Soon a model on all rows will push these out of the blend, whatever they could add.
            shares = self.recorder.trainer_shares()
            for each in self.trainers:
                each.share_on_samples = shares.get(each.spec.name, 0.0)
        return EndedTrial(trainer, proposal, record, scored=result is not None)

    def _record_of(self, running: RunningTrial, seconds: float) -> TrialRecord:
        return TrialRecord(
            id=running.trial.id,
            trainer=running.trial.trainer,
            name=running.proposal.name,
            settings=running.trial.settings,
            status="stopped",
            seconds=seconds,
            finished_at=self.recorder.elapsed(),
            rows=running.rows,
        )

    def _fail(self, trainer: TrainerState, failure: Diagnostic, proposal: TrialProposal | None, rows: int) -> None:
        if failure.code == WRITE_FAILED.code:
            raise Error(failure)
        self._job.diagnose(failure.model_copy(update={"severity": "warning"}))
        trainer.note_failure(failure.code, proposal, rows)


def _misses_rows(running: RunningTrial, result: TrialResult) -> bool:
    """Return whether the folds that it finished would have needed a fit on all rows, and it has none."""
    needed = running.trainer.summary.folds_to_fit(len(result.scores), running.trial.row_limit is not None)
    return ALL_ROWS in needed and not result.fitted_all_rows

"""The trials under way: each is started in the pool, reported on while it runs, and entered in the ledger."""

import time
from dataclasses import dataclass

import numpy as np

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.general import WRITE_FAILED
from modelbuilder.diagnostics.catalogue.training import MEMORY_SHORT, TRAINING_DIVERGED
from modelbuilder.engine.budget import Budget
from modelbuilder.engine.lanes import TrainerState
from modelbuilder.engine.pool import Outcome, Progress, TrainerPool
from modelbuilder.engine.recorder import RunRecorder
from modelbuilder.project.runs import TrialRecord
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Trial, TrialProposal

POLL_SECONDS = 0.05
STOP_GRACE_SECONDS = 0.8


@dataclass
class Running:
    trial: Trial
    lane: TrainerState
    proposal: TrialProposal
    rows: int
    began: float


@dataclass
class Ended:
    lane: TrainerState
    proposal: TrialProposal
    record: TrialRecord
    scored: bool


class Trials:
    def __init__(
        self,
        pool: TrainerPool,
        recorder: RunRecorder,
        lanes: list[TrainerState],
        arrays: TrainingArrays,
        budget: Budget,
    ) -> None:
        self._pool, self._recorder, self._arrays, self._budget = pool, recorder, arrays, budget
        self._lanes = {lane.spec.name: lane for lane in lanes}
        self._job, self._training = recorder.job, recorder.record.settings.training
        self._running: dict[int, Running] = {}
        self._next_id = 1 + max((trial.id for trial in recorder.record.trials), default=0)

    def __len__(self) -> int:
        return len(self._running)

    def of(self, lane: TrainerState) -> list[Running]:
        return [each for each in self._running.values() if each.lane is lane]

    def hold_the_machine(self) -> bool:
        return any(each.proposal.whole_machine for each in self._running.values())

    def start(self, lane: TrainerState, proposal: TrialProposal, seconds: float, wanted_rows: int) -> None:
        now, memory = time.time(), self._budget.memory_for_a_trial()
        rows = lane.rows_that_fit(proposal.settings, wanted_rows, memory)
        if rows < wanted_rows:
            lane.row_cap = rows
            self._job.diagnose(MEMORY_SHORT(trainer=lane.spec.name, count=rows, megabytes=memory >> 20))
        trial = Trial(
            id=self._next_id,
            trainer=lane.spec.name,
            settings=proposal.settings,
            seed=(self._training.seed * 1000 + len(lane.trials) + len(self.of(lane))) % 2**30,
            folds=list(range(lane.summary.folds))[: proposal.folds],
            arrays=str(self._arrays.folder),
            deadline=now + seconds,
            paced=not self._training.max_trials,
            row_limit=rows if rows < lane.all_rows else None,
        )
        self._next_id += 1
        self._running[trial.id] = Running(trial, lane, proposal, rows, now)
        lane.retry = None
        lane.committed_seconds += proposal.seconds or 0.0
        self._pool.start(trial, self._budget.memory_bytes)
        self._report(trial.id, {"fraction": 0.0})

    def lend_cores(self, spare: int) -> None:
        """All of them to one trial: the one that wants the machine, or else has longest to go."""
        takers = sorted(self._running.values(), key=lambda each: (each.proposal.whole_machine, each.trial.deadline))
        for each in takers:
            self._pool.set_threads(each.trial.id, 1 + (max(0, spare) if each is takers[-1] else 0))

    def poll(self) -> list[Ended]:
        """Wait a moment for news."""
        ended = []
        for update in self._pool.poll(POLL_SECONDS):
            if isinstance(update, Progress):
                self._report(update.trial_id, update.values)
            elif isinstance(update, Outcome):
                ended.append(self._end(self._running.pop(update.trial_id), update))
            elif lane := self._lanes.get(update.trainer):
                self._fail(lane, update.diagnostic, None, 0)
        return ended

    def wind_down(self) -> None:
        """Ask them for what they have, and give up on those that take too long."""
        for trial_id in self._running:
            self._pool.stop(trial_id)
        last_call = min(time.time() + STOP_GRACE_SECONDS, max(self._budget.last_call(), time.time() + 0.1))
        while self._running and time.time() < last_call:
            self.poll()
        self._pool.abandon()
        for each in self._running.values():
            self._recorder.enter(self._record_of(each, time.time() - each.began))

    def _report(self, trial_id: int, values: dict[str, object]) -> None:
        if each := self._running.get(trial_id):
            about = {"trial": trial_id, "trainer": each.trial.trainer, "name": each.proposal.name}
            self._job.emit("trial-progress", **{**values, **about})

    def _end(self, running: Running, outcome: Outcome) -> Ended:
        lane, proposal, fitted, failure = running.lane, running.proposal, outcome.fitted, outcome.failure
        for note in fitted.diagnostics if fitted else ():
            self._job.diagnose(note)
        if fitted and not all(np.isfinite(scores).all() for scores in fitted.scores.values()):
            fitted, failure = None, TRAINING_DIVERGED(trainer=lane.spec.name)
        if fitted and 0 not in fitted.scores:
            fitted = None
        record = self._record_of(running, outcome.seconds)
        record.status = "failed" if failure else "done" if fitted and not proposal.scout else "stopped"
        lane.trials.append(record)
        lane.committed_seconds += outcome.seconds - (proposal.seconds or 0.0)
        if failure:
            self._fail(lane, failure, proposal, running.rows)
        self._recorder.enter(record, fitted, proposal.scout)
        return Ended(lane, proposal, record, scored=fitted is not None)

    def _record_of(self, running: Running, seconds: float) -> TrialRecord:
        return TrialRecord(
            id=running.trial.id,
            trainer=running.trial.trainer,
            name=running.proposal.name,
            settings=running.trial.settings,
            status="stopped",
            seconds=seconds,
            finished_at=self._recorder.elapsed(),
            rows=running.rows,
        )

    def _fail(self, lane: TrainerState, failure: Diagnostic, proposal: TrialProposal | None, rows: int) -> None:
        if failure.code == WRITE_FAILED.code:
            raise Error(failure)
        self._job.diagnose(failure.model_copy(update={"severity": "warning"}))
        lane.note_failure(failure.code, proposal, rows)

"""Keep every core on the most promising trial until the time is up, the plan is done, or the user stops it."""

import time
from collections import deque
from dataclasses import dataclass

import numpy as np

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.training import MEMORY_SHORT, STOPPED_EARLY, TRAINING_DIVERGED
from modelbuilder.engine.budget import Budget, Plateau
from modelbuilder.engine.lanes import Lane
from modelbuilder.engine.ledger import Ledger
from modelbuilder.engine.pool import Outcome, Progress, TrainerPool
from modelbuilder.project.runs import TrialRecord
from modelbuilder.trainers.arrays import Arrays
from modelbuilder.trainers.contract import Proposal, Situation, Trial

POLL_SECONDS = 0.05
STOP_GRACE_SECONDS = 0.8
MIN_TRIAL_SECONDS = 0.4
OWED_SECONDS = 2.0  # What a trial that is owed may take, even after the time is up.
BASE_SHARE = 0.25  # Of the time, for a trainer that is not in the blend yet.


@dataclass
class _Running:
    trial: Trial
    lane: Lane
    proposal: Proposal
    rows: int
    began: float
    planned_seconds: float


class Search:
    def __init__(self, pool: TrainerPool, ledger: Ledger, lanes: list[Lane], arrays: Arrays, budget: Budget) -> None:
        self.pool, self.ledger, self.lanes, self.arrays, self.budget = pool, ledger, lanes, arrays, budget
        self.job, self.record = ledger.job, ledger.record
        self.training = self.record.settings.training
        self.running: dict[int, _Running] = {}
        self.plateau = Plateau(len(ledger.standings.held.rows))
        self.next_id = 1 + max((trial.id for trial in self.record.trials), default=0)
        self.turns = deque(lanes)
        self.trials_left = max(self.training.max_trials or 0, sum(lane.named for lane in lanes))

    def run(self) -> None:
        try:
            while not self.job.stop_requested():
                if not self._owed() and self._time_is_up():
                    break
                waiting = self._follow_plan() if self.training.max_trials else self._fill_cores()
                if not self.running and not waiting:
                    if not self.training.max_trials and self.record.models:
                        self._note_early_stop()
                    return
                self._poll()
                self.job.progress(self.budget.fraction(), "Training")
            self._wind_down()
        finally:
            self.pool.abandon()

    def _time_is_up(self) -> bool:
        if not self.training.max_trials and all(lane.trials or lane.closed for lane in self.lanes):
            long_job = any(each.proposal.whole_machine for each in self.running.values())
            if not long_job and self.plateau.reached():
                self._note_early_stop()
                return True
        return self._seconds_left() <= 0

    def _note_early_stop(self) -> None:
        if self._seconds_left() > 0.25 * self.budget.seconds:
            self.job.diagnose(STOPPED_EARLY(used=time.time() - self.budget.started_at, given=self.budget.seconds))

    def _seconds_left(self) -> float:
        return self.budget.seconds_left(self.ledger.slowest_entry_seconds)

    def _owed(self) -> list[Lane]:
        """The trainers that get a trial even after the time is up: those named, and all while there is no model."""
        unproven = [lane for lane in self.lanes if not lane.closed and not lane.has_model]
        return [lane for lane in unproven if lane.named or not self.record.models]

    def _fill_cores(self) -> bool:
        """Start trials on free cores. Returns whether one is waiting for its process to load."""
        free = self.budget.cores - len(self.running)
        if any(each.proposal.whole_machine for each in self.running.values()):
            free = 0
        loading = 0
        for lane in self._by_priority() if free else ():
            name, left = lane.spec.name, self._seconds_left()
            busy = len(self._running_in(lane))
            if loading >= free or (busy and not (lane.spec.parallel_trials and lane.has_model)):
                continue
            proposal = self._proposal(lane)
            if proposal is None:
                if not busy and left > 10 * lane.spec.load_seconds:
                    self.pool.retire(name)
            elif self.pool.idle(name):
                self._start(lane, proposal)
                return True
            elif self.pool.starting(name) or lane in self._owed() or lane.worth_loading(left, busy):
                self.pool.warm(name, busy + 1)
                loading += 1
        self._lend_cores(self.budget.cores - len(self.running) - loading)
        return loading > 0

    def _by_priority(self) -> list[Lane]:
        """Time goes to each trainer in step with its part in the blend."""
        shares, owed = self.ledger.shares(), self._owed()
        lanes = [lane for lane in self.lanes if not lane.closed] if self._seconds_left() > MIN_TRIAL_SECONDS else owed
        return sorted(lanes, key=lambda lane: lane.committed_seconds / (BASE_SHARE + shares.get(lane.spec.name, 0.0)))

    def _lend_cores(self, spare: int) -> None:
        takers = sorted(self.running.values(), key=lambda each: (not each.proposal.whole_machine, -each.trial.deadline))
        for position, each in enumerate(takers):
            self.pool.set_threads(each.trial.id, 1 + (max(0, spare) if position == 0 else 0))

    def _follow_plan(self) -> bool:
        """Trainers take turns, and each waits for its own last trial, so the plan depends on no timing."""
        while self.turns and self.trials_left > 0 and len(self.running) < self.budget.cores:
            lane = self.turns[0]
            if self._running_in(lane):
                return False
            in_time = self._seconds_left() > 0 or lane in self._owed()
            proposal = self._proposal(lane) if in_time and not lane.closed else None
            if proposal is None:
                self.turns.popleft()
                continue
            if not self.pool.idle(lane.spec.name):
                self.pool.warm(lane.spec.name)
                return True
            self._start(lane, proposal)
            self.trials_left -= 1
            self.turns.rotate(-1)
        return False

    def _proposal(self, lane: Lane) -> Proposal | None:
        left, owed = self._paced_seconds(), lane in self._owed()
        if not (owed or lane.has_model) and self._seconds_left() < lane.least_seconds / 2:
            return None
        if lane.retry is not None:
            return lane.retry
        rows = lane.sample_rows(left)
        situation = Situation(
            shape=lane.shape,
            training=self.training,
            metric=self.record.metric,
            trials=lane.trials,
            running=[each.trial.settings for each in self._running_in(lane)],
            best_loss=None if left is None else self.ledger.loss,
            seconds_left=max(left, lane.least_seconds, OWED_SECONDS) if left is not None and owed else left,
            cores=self.budget.cores,
            seed=self.training.seed,
            row_limit=rows if rows < lane.all_rows else None,
        )
        proposal = lane.spec.propose(situation)
        if proposal is None and owed and not situation.running:
            lane.closed = True
        return proposal

    def _paced_seconds(self) -> float | None:
        return None if self.training.max_trials else self._seconds_left()

    def _start(self, lane: Lane, proposal: Proposal) -> None:
        now, left, paced = time.time(), self._seconds_left(), not self.training.max_trials
        least = 0.0 if lane.has_model else lane.least_seconds
        most = max(left, least, OWED_SECONDS) if lane in self._owed() else left
        seconds = min(most, max(proposal.seconds, least)) if paced and proposal.seconds else most
        memory = self.budget.memory_for_a_trial()
        wanted = lane.sample_rows(self._paced_seconds())
        rows = lane.rows_that_fit(proposal.settings, wanted, memory)
        if rows < wanted:
            lane.row_cap = rows
            self.job.diagnose(MEMORY_SHORT(trainer=lane.spec.name, count=rows, megabytes=memory >> 20))
        trial = Trial(
            id=self.next_id,
            trainer=lane.spec.name,
            settings=proposal.settings,
            seed=(self.training.seed * 1000 + len(lane.trials) + len(self._running_in(lane))) % 2**30,
            folds=list(range(lane.shape.folds))[: proposal.folds],
            arrays=str(self.arrays.folder),
            deadline=now + seconds,
            paced=paced,
            row_limit=rows if rows < lane.all_rows else None,
        )
        self.next_id += 1
        self.running[trial.id] = _Running(trial, lane, proposal, rows, now, proposal.seconds or 0.0)
        lane.retry = None
        lane.committed_seconds += proposal.seconds or 0.0
        self.pool.start(trial, self.budget.memory_bytes)
        self._report(trial.id, {"fraction": 0.0})

    def _running_in(self, lane: Lane) -> list[_Running]:
        return [each for each in self.running.values() if each.lane is lane]

    def _poll(self) -> None:
        for update in self.pool.poll(POLL_SECONDS):
            if isinstance(update, Progress):
                self._report(update.trial_id, update.values)
            elif isinstance(update, Outcome):
                self._end(self.running.pop(update.trial_id), update)
            else:
                for lane in self.lanes:
                    if lane.spec.name == update.trainer:
                        self._fail(lane, update.diagnostic, None, 0)

    def _report(self, trial_id: int, values: dict[str, object]) -> None:
        if each := self.running.get(trial_id):
            about = {"trial": trial_id, "trainer": each.trial.trainer, "name": each.proposal.name}
            self.job.emit("trial-progress", **{**values, **about})

    def _end(self, ended: _Running, outcome: Outcome) -> None:
        lane, proposal, fitted, failure = ended.lane, ended.proposal, outcome.fitted, outcome.failure
        for note in fitted.diagnostics if fitted else ():
            self.job.diagnose(note)
        if fitted and not all(np.isfinite(scores).all() for scores in fitted.scores.values()):
            fitted, failure = None, TRAINING_DIVERGED(trainer=lane.spec.name)
        if fitted and 0 not in fitted.scores:
            fitted = None
        trial = self._record_of(ended, outcome.seconds)
        trial.status = "failed" if failure else "done" if fitted and not proposal.scout else "stopped"
        lane.trials.append(trial)
        lane.committed_seconds += outcome.seconds - ended.planned_seconds
        if failure:
            self._fail(lane, failure, proposal, ended.rows)
        elif fitted is None and not lane.has_model:
            lane.least_seconds = 4 * max(outcome.seconds, lane.least_seconds, 0.5)
            lane.retry = proposal if proposal.seconds or lane in self._owed() else None
        if fitted is None and lane in self._owed():
            self.trials_left += 1
        self.ledger.enter(trial, fitted, proposal.scout)
        self.plateau.note(self.ledger.loss)

    def _record_of(self, ended: _Running, seconds: float) -> TrialRecord:
        trial = ended.trial
        return TrialRecord(
            id=trial.id,
            trainer=trial.trainer,
            name=ended.proposal.name,
            settings=trial.settings,
            status="stopped",
            seconds=seconds,
            finished_at=self.ledger.elapsed(),
            rows=ended.rows,
        )

    def _fail(self, lane: Lane, failure: Diagnostic, proposal: Proposal | None, rows: int) -> None:
        if failure.code == "write-failed":
            raise Error(failure)
        self.job.diagnose(failure.model_copy(update={"severity": "warning"}))
        lane.note_failure(failure.code, proposal, rows)

    def _wind_down(self) -> None:
        """Ask the trials under way for what they have, and give up on those that take too long."""
        for trial_id in self.running:
            self.pool.stop(trial_id)
        last_call = min(time.time() + STOP_GRACE_SECONDS, max(self.budget.last_call(), time.time() + 0.1))
        while self.running and time.time() < last_call:
            self._poll()
        self.pool.abandon()
        for each in self.running.values():
            self.ledger.enter(self._record_of(each, time.time() - each.began))

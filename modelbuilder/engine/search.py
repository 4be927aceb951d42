"""Keep every core on the most promising trial until the time is up, the plan is done, or the user stops it."""

import time
from collections import deque

from modelbuilder.diagnostics.catalogue.training import STOPPED_EARLY
from modelbuilder.engine.budget import Budget, Plateau
from modelbuilder.engine.lanes import TrainerState
from modelbuilder.engine.pool import TrainerPool
from modelbuilder.engine.recorder import RunRecorder
from modelbuilder.engine.trials import Ended, Trials
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import SearchState, TrialProposal

MIN_TRIAL_SECONDS = 0.4
OWED_SECONDS = 2.0  # What a trial that is owed may take, even after the time is up.
BASE_SHARE = 0.25  # Of the time, for a trainer that is not in the blend yet.


class Search:
    def __init__(
        self,
        pool: TrainerPool,
        recorder: RunRecorder,
        lanes: list[TrainerState],
        arrays: TrainingArrays,
        budget: Budget,
    ) -> None:
        self.pool, self.recorder, self.lanes, self.budget = pool, recorder, lanes, budget
        self.job, self.record = recorder.job, recorder.record
        self.training = self.record.settings.training
        self.running = Trials(pool, recorder, lanes, arrays, budget)
        self.plateau = Plateau(len(recorder.selector.held.rows))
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
                for ended in self.running.poll():
                    self._learn_from(ended)
                self.job.progress(self.budget.fraction(), "Training")
            self.running.wind_down()
        finally:
            self.pool.abandon()

    def _time_is_up(self) -> bool:
        all_tried = all(lane.trials or lane.closed for lane in self.lanes)
        if (
            not self.training.max_trials
            and all_tried
            and not self.running.hold_the_machine()
            and self.plateau.reached()
        ):
            self._note_early_stop()
            return True
        return self._seconds_left() <= 0

    def _note_early_stop(self) -> None:
        if self._seconds_left() > 0.25 * self.budget.seconds:
            self.job.diagnose(STOPPED_EARLY(used=time.time() - self.budget.started_at, given=self.budget.seconds))

    def _seconds_left(self) -> float:
        return self.budget.seconds_left(self.recorder.slowest_entry_seconds)

    def _owed(self) -> list[TrainerState]:
        """The trainers that get a trial even after the time is up: those named, and all while there is no model."""
        unproven = [lane for lane in self.lanes if not lane.closed and not lane.has_model]
        return [lane for lane in unproven if lane.named or not self.record.models]

    def _fill_cores(self) -> bool:
        """Start trials on free cores. Returns whether one is waiting for its process to load."""
        free = 0 if self.running.hold_the_machine() else self.budget.cores - len(self.running)
        loading = 0
        for lane in self._by_priority() if free else ():
            name, left = lane.spec.name, self._seconds_left()
            busy = len(self.running.of(lane))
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
        self.running.lend_cores(self.budget.cores - len(self.running) - loading)
        return loading > 0

    def _by_priority(self) -> list[TrainerState]:
        """Time goes to each trainer in step with its part in the blend."""
        shares, owed = self.recorder.shares(), self._owed()
        lanes = [lane for lane in self.lanes if not lane.closed] if self._seconds_left() > MIN_TRIAL_SECONDS else owed
        return sorted(lanes, key=lambda lane: lane.committed_seconds / (BASE_SHARE + shares.get(lane.spec.name, 0.0)))

    def _follow_plan(self) -> bool:
        """Trainers take turns, and each waits for its own last trial, so the plan depends on no timing."""
        while self.turns and self.trials_left > 0 and len(self.running) < self.budget.cores:
            lane = self.turns[0]
            if self.running.of(lane):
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

    def _proposal(self, lane: TrainerState) -> TrialProposal | None:
        left, owed = self._paced_seconds(), lane in self._owed()
        if not (owed or lane.has_model) and self._seconds_left() < lane.least_seconds / 2:
            return None
        if lane.retry is not None:
            return lane.retry
        rows = lane.sample_rows(left)
        search = SearchState(
            summary=lane.summary,
            training=self.training,
            metric=self.record.metric,
            trials=lane.trials,
            running=[each.trial.settings for each in self.running.of(lane)],
            best_loss=None if left is None else self.recorder.loss,
            seconds_left=max(left, lane.least_seconds, OWED_SECONDS) if left is not None and owed else left,
            cores=self.budget.cores,
            seed=self.training.seed,
            row_limit=rows if rows < lane.all_rows else None,
        )
        proposal = lane.spec.propose(search)
        if proposal is None and owed and not search.running:
            lane.closed = True
        return proposal

    def _paced_seconds(self) -> float | None:
        return None if self.training.max_trials else self._seconds_left()

    def _start(self, lane: TrainerState, proposal: TrialProposal) -> None:
        left, paced = self._seconds_left(), not self.training.max_trials
        least = 0.0 if lane.has_model else lane.least_seconds
        most = max(left, least, OWED_SECONDS) if lane in self._owed() else left
        seconds = min(most, max(proposal.seconds, least)) if paced and proposal.seconds else most
        self.running.start(lane, proposal, seconds, lane.sample_rows(self._paced_seconds()))

    def _learn_from(self, ended: Ended) -> None:
        self.plateau.note(self.recorder.loss)
        if ended.scored:
            return
        lane, owed = ended.lane, ended.lane in self._owed()
        if owed:
            self.trials_left += 1
        if ended.record.status == "stopped" and not lane.has_model:  # It needs more time for its first model.
            lane.least_seconds = 4 * max(ended.record.seconds, lane.least_seconds, 0.5)
            lane.retry = ended.proposal if ended.proposal.seconds or owed else None

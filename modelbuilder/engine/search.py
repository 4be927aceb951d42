"""Keeps every core on the most promising trial until the time is up, the plan is done, or the user stops it."""

import time
from collections import deque

from modelbuilder.diagnostics.catalogue.training import STOPPED_EARLY
from modelbuilder.engine.budget import PlateauDetector
from modelbuilder.engine.trainer_state import TrainerState
from modelbuilder.engine.trials import EndedTrial, RunningTrials
from modelbuilder.trainers.contract import SearchState, TrialProposal

MIN_TRIAL_SECONDS = 0.4
GUARANTEED_SECONDS = 2.0  # What a guaranteed trial may take, even after the time is up.
BASE_SHARE = 0.25  # The share of the time for a trainer that is not in the blend yet.


class Search:
    def __init__(self, running: RunningTrials) -> None:
        self.running, self.pool, self.budget, self.trainers = running, running.pool, running.budget, running.trainers
        self.recorder, self.job, self.record = running.recorder, running.recorder.job, running.recorder.record
        self.training = self.record.settings.training
        self.plateau = PlateauDetector(len(self.recorder.run.held.rows), self.budget.seconds)
        self.spare = False  # Every trainer has once had nothing to propose.
        self.turns = deque(self.trainers)
        self.trials_left = max(self.training.max_trials or 0, sum(trainer.named for trainer in self.trainers))

    def run(self) -> None:
        try:
            while not self.job.stop_requested():
                if not self._guaranteed_a_trial() and self._time_is_up():
                    break
                self._advance_the_curve()
                waiting = self._follow_plan() if self.training.max_trials else self._fill_cores()
                if not self.running and not waiting:
                    if not self.spare and not self.training.max_trials:
                        self.spare = True
                        continue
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
        all_tried = all(trainer.trials or trainer.closed for trainer in self.trainers)
        may_end_early = all_tried and not self.training.max_trials and not self.running.hold_the_machine()
        if may_end_early and self.plateau.reached():
            self._note_early_stop()
            return True
        return self._seconds_left() <= 0

    def _note_early_stop(self) -> None:
        if self._seconds_left() > 0.25 * self.budget.seconds:
            self.job.diagnose(STOPPED_EARLY(used=time.time() - self.budget.started_at, given=self.budget.seconds))

    def _seconds_left(self) -> float:
        return self.budget.seconds_left(self.recorder.slowest_entry_seconds)

    def _guaranteed_a_trial(self) -> list[TrainerState]:
        """Return the trainers that get a trial even when time is up: those named, and all while there is no model."""
        unproven = [trainer for trainer in self.trainers if not trainer.closed and not trainer.has_model]
        return [trainer for trainer in unproven if trainer.named or not self.record.models]

    def _advance_the_curve(self) -> None:
        if self._free_cores() and not self._guaranteed_a_trial():
            plan_is_done = self.trials_left <= 0 and not self.running
            late = plan_is_done if self.training.max_trials else self.budget.fraction() > 0.5
            self.running.curve.start_next(self._seconds_left(), waited_enough=late)

    def _cores(self) -> int:
        return self.pool.cores(self.budget.cores)

    def _free_cores(self) -> int:
        return 0 if self.running.hold_the_machine() else self._cores() - len(self.running)

    def _fill_cores(self) -> bool:
        """Start trials on free cores. Return whether one is waiting for its process to load."""
        free, loading = self._free_cores(), 0
        for trainer in self._by_priority() if free else ():
            name, left = trainer.spec.name, self._seconds_left()
            busy = len(self.running.of(trainer))
            if loading >= free or (busy and not (trainer.spec.parallel_trials and trainer.has_model)):
                continue
            if not self.pool.has_room(name):
                continue
            proposal = self._proposal(trainer)
            if proposal is None:
                if not busy and left > 10 * trainer.spec.load_seconds:
                    self.pool.retire(name)
            elif self.pool.idle(name):
                self._start(trainer, proposal)
                return True
            elif self.pool.starting(name) or trainer in self._guaranteed_a_trial() or trainer.worth_loading(left, busy):
                self.pool.warm(name, busy + 1)
                loading += 1
        self.running.lend_cores(self._cores() - len(self.running) - loading)
        return loading > 0

    def _by_priority(self) -> list[TrainerState]:
        """Order the trainers so that each gets time in step with its part in the blend."""
        shares, trainers = self.recorder.trainer_shares(), [each for each in self.trainers if not each.closed]
        if self._seconds_left() <= MIN_TRIAL_SECONDS:
            trainers = self._guaranteed_a_trial()
        return sorted(trainers, key=lambda each: each.committed_seconds / (BASE_SHARE + shares.get(each.spec.name, 0)))

    def _follow_plan(self) -> bool:
        """Let the trainers take turns. Each waits for its own last trial, so the plan depends on no timing."""
        while self.turns and self.trials_left > 0 and len(self.running) < self._cores():
            trainer = self.turns[0]
            if self.running.of(trainer):
                return False
            in_time = self._seconds_left() > 0 or trainer in self._guaranteed_a_trial()
            proposal = self._proposal(trainer) if in_time and not trainer.closed else None
            if proposal is None:
                self.turns.popleft()
                continue
            if not self.pool.idle(trainer.spec.name):
                self.pool.warm(trainer.spec.name)
                return True
            self._start(trainer, proposal)
            self.trials_left -= 1
            self.turns.rotate(-1)
        return False

    def _proposal(self, trainer: TrainerState) -> TrialProposal | None:
        left, guaranteed = self._paced_seconds(), trainer in self._guaranteed_a_trial()
        if not (guaranteed or trainer.has_model) and self._seconds_left() < trainer.least_seconds / 2:
            return None
        if trainer.retry is not None:
            return trainer.retry
        if left is not None and not self.running.may_add(trainer, left):
            return None
        rows = trainer.sample_rows(left)
        if guaranteed and left is not None:
            left = max(left, trainer.least_seconds, GUARANTEED_SECONDS)
        search = SearchState(
            summary=trainer.summary,
            training=self.training,
            trials=trainer.trials,
            running=[each.trial.settings for each in self.running.of(trainer)],
            best_loss=None if left is None else self.recorder.best_loss,
            seconds_left=left,
            cores=self.pool.cores(self.budget.cores, trainer.spec.name),
            seed=self.training.seed,
            row_limit=rows if rows < trainer.all_rows else None,
            share=0.0 if left is None else self.recorder.trainer_shares().get(trainer.spec.name, 0.0),
            spare=self.spare,
        )
        proposal = trainer.spec.propose(search)
        if proposal is None and guaranteed and not search.running:
            trainer.closed = True
        return proposal

    def _paced_seconds(self) -> float | None:
        return None if self.training.max_trials else self._seconds_left()

    def _start(self, trainer: TrainerState, proposal: TrialProposal) -> None:
        left, paced = self._seconds_left(), not self.training.max_trials
        least = 0.0 if trainer.has_model else trainer.least_seconds
        most = max(left, least, GUARANTEED_SECONDS) if trainer in self._guaranteed_a_trial() else left
        seconds = min(most, max(proposal.seconds, least)) if paced and proposal.seconds else most
        self.running.start(trainer, proposal, seconds, trainer.sample_rows(self._paced_seconds()))

    def _learn_from(self, ended: EndedTrial) -> None:
        self.plateau.note(self.recorder.best_loss)
        if ended.scored:
            return
        trainer, guaranteed = ended.trainer, ended.trainer in self._guaranteed_a_trial()
        if guaranteed:
            self.trials_left += 1
        if ended.record.status == "stopped" and not trainer.has_model:  # It needs more time for its first model.
            trainer.least_seconds = 4 * max(ended.record.seconds, trainer.least_seconds, 0.5)
            trainer.retry = ended.proposal if ended.proposal.seconds or guaranteed else None

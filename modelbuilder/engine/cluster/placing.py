"""The executor for a cluster. It chooses a machine for each trial, and goes on with those that are left."""

import queue
import threading
import time
from dataclasses import dataclass, field

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import cluster as codes
from modelbuilder.engine.cluster.remote_pool import RemotePool
from modelbuilder.engine.executor import Files, Outcome, RunNeeds, Unavailable, Update
from modelbuilder.engine.pool import TrainerPool
from modelbuilder.scenarios.registry import TRAINERS
from modelbuilder.trainers.contract import Trial
from modelbuilder.trainers.registry import trainer_spec
from modelbuilder.worker.job import Job


@dataclass
class _Placed:
    trial: Trial
    began: float = field(default_factory=time.monotonic)
    threads: int = 1
    offered: int = 1  # The threads that the search would give it, if all cores were on one machine.


@dataclass(eq=False)
class Machine:
    name: str
    pool: TrainerPool | RemotePool
    cores: int
    trials: dict[int, _Placed] = field(default_factory=dict)
    lacks: set[str] = field(default_factory=set)  # The trainers that cannot be loaded there.

    @property
    def free_cores(self) -> int:
        return self.cores - len(self.trials)

    @property
    def spare_cores(self) -> int:
        """The free cores that no process is loading on."""
        return self.free_cores - sum(map(self.pool.starting, TRAINERS))


class ClusterExecutor:
    """An `Executor` over the workers' pools. This machine's own takes only the trials that no worker can."""

    def __init__(
        self,
        job: Job,
        local: TrainerPool,
        workers: list[Machine],
        latecomers: queue.SimpleQueue[Machine | Diagnostic],
        news: threading.Event,
    ) -> None:
        self._job, self._here, self._workers, self._news = job, Machine("", local, 1), workers, news
        self._latecomers = latecomers
        self._most_cores: int | None = None
        self._arrays: Files = {}
        self._pretrained: dict[str, Files] = {}
        # A trainer with one process may cache files beside the arrays, so it keeps to the machine that it began on.
        self._homes: dict[str, Machine] = {}

    def warm_ahead(self, trainer: str) -> None:
        """Have a trainer load while the data is still being read."""
        machine = self._choose(trainer)
        machine.pool.warm(trainer)
        if machine is not self._here:  # The window may have had it load here.
            self._here.pool.retire(trainer)

    def begin(self, needs: RunNeeds) -> None:
        files = (path for path in needs.arrays.rglob("*") if path.is_file())
        self._arrays = {path.relative_to(needs.arrays).as_posix(): path for path in files}
        self._pretrained, self._here.cores = dict(needs.pretrained), needs.cores_here
        self._most_cores = needs.most_cores
        self._workers = [self._within_limit(worker) for worker in self._workers]
        staying = [name for name in needs.pretrained if not trainer_spec(name).portable]
        if staying:
            self._job.diagnose(codes.TRAINERS_STAY_HERE(count=len(staying), trainers=staying))
        if len(staying) < len(needs.pretrained):
            cores = sum(worker.cores for worker in self._workers)
            self._job.diagnose(codes.CLUSTER_IN_USE(count=len(self._workers), cores=cores))
        else:
            self._workers, self._latecomers = [], queue.SimpleQueue()

    def cores(self, here: int, trainer: str | None = None) -> int:
        if trainer:
            return self._choose(trainer).cores
        return sum(machine.cores for machine in {each for name in self._pretrained for each in self._machines(name)})

    def free_memory(self, trainer: str) -> int:
        return self._choose(trainer).pool.free_memory(trainer)

    def has_room(self, trainer: str) -> bool:
        return bool(self._with_room(trainer))

    def warm(self, trainer: str, count: int = 1) -> None:
        """Have one process ready on a free core or, for a trainer that already runs, one on every machine with room."""
        with_room = self._with_room(trainer)
        for machine in with_room if count > 1 or not with_room else [self._choose(trainer)]:
            self._settle(trainer, machine)
            machine.pool.warm(trainer, 1 + sum(each.trial.trainer == trainer for each in machine.trials.values()))

    def idle(self, trainer: str) -> int:
        return sum(machine.pool.idle(trainer) for machine in self._with_room(trainer))

    def starting(self, trainer: str) -> int:
        return sum(machine.pool.starting(trainer) for machine in self._with_room(trainer))

    def start(self, trial: Trial, memory_limit: int | None = None) -> None:
        machine = self._choose(trial.trainer)
        self._settle(trial.trainer, machine)
        machine.trials[trial.id] = _Placed(trial)
        machine.pool.start(trial, memory_limit)

    def poll(self, timeout: float) -> list[Update]:
        while not self._latecomers.empty():
            self._take_in(self._latecomers.get())
        if self._workers:
            self._news.wait(timeout)
            self._news.clear()
        updates = self._poll(self._here, 0.0 if self._workers else timeout)
        for worker in list(self._workers):
            is_lost = isinstance(worker.pool, RemotePool) and worker.pool.lost
            updates += self._poll(worker, 0.0)
            updates += self._give_up(worker) if is_lost else []
        return updates

    def stop(self, trial_id: int) -> None:
        for machine in self._all():
            if trial_id in machine.trials:
                machine.pool.stop(trial_id)

    def set_threads(self, trial_id: int, count: int) -> None:
        """Lend cores within the trial's own machine, to the trial that was offered most or has longest to go."""
        for machine in (each for each in self._all() if trial_id in each.trials):
            placed = machine.trials[trial_id]
            placed.offered = count
            taker = max(machine.trials.values(), key=lambda each: (each.offered, each.trial.deadline))
            threads = 1 + (max(0, machine.spare_cores) if placed is taker else 0)
            if threads != placed.threads:
                placed.threads = threads
                machine.pool.set_threads(trial_id, threads)

    def retire(self, trainer: str) -> None:
        for machine in self._all():
            machine.pool.retire(trainer)

    def abandon(self) -> None:
        for machine in self._all():
            machine.trials.clear()
            machine.pool.abandon()

    def _take_in(self, latecomer: Machine | Diagnostic) -> None:
        if isinstance(latecomer, Machine):
            self._workers.append(self._within_limit(latecomer))
            self._job.diagnose(codes.WORKERS_JOINED())
        else:
            self._job.diagnose(latecomer)

    def _within_limit(self, worker: Machine) -> Machine:
        worker.cores = min(worker.cores, self._most_cores or worker.cores)
        return worker

    def _all(self) -> list[Machine]:
        return [*self._workers, self._here]

    def _machines(self, trainer: str) -> list[Machine]:
        """Return the machines that may run this trainer."""
        able = [each for each in self._workers if trainer not in each.lacks and trainer_spec(trainer).portable]
        return [self._homes[trainer]] if self._homes.get(trainer) in able else able or [self._here]

    def _with_room(self, trainer: str) -> list[Machine]:
        return [machine for machine in self._machines(trainer) if machine.free_cores > 0]

    def _choose(self, trainer: str) -> Machine:
        def merit(machine: Machine) -> tuple[int, ...]:
            residents = sum(home is machine for home in self._homes.values())
            ready, loading = machine.pool.idle(trainer) > 0, machine.pool.starting(trainer) > 0
            return machine.free_cores > 0, ready, loading, machine.spare_cores, -residents

        return max(self._machines(trainer), key=merit)

    def _settle(self, trainer: str, machine: Machine) -> None:
        """See to it that the trainer finds its files there. A worker that is never needed gets no data."""
        if isinstance(machine.pool, RemotePool):
            machine.pool.supply(trainer, self._arrays, self._pretrained[trainer])
            if not trainer_spec(trainer).parallel_trials:
                self._homes[trainer] = machine

    def _poll(self, machine: Machine, timeout: float) -> list[Update]:
        updates: list[Update] = []
        for update in machine.pool.poll(timeout):
            if not isinstance(update, Unavailable):
                if update.trial_id in machine.trials:  # Or else it was abandoned while this was on its way.
                    updates.append(update)
                if isinstance(update, Outcome):
                    machine.trials.pop(update.trial_id, None)
            elif machine is self._here:
                updates.append(update)
            elif update.trainer in self._pretrained:  # A crash while loading, too, may be that one machine's fault.
                machine.lacks.add(update.trainer)
                reason = update.diagnostic.message
                self._job.diagnose(codes.WORKER_LACKS_TRAINER(worker=machine.name, reason=reason))
        return updates

    def _give_up(self, worker: Machine) -> list[Update]:
        self._workers.remove(worker)
        self._job.diagnose(lost := codes.WORKER_LOST(worker=worker.name))
        if not self._workers:
            self._job.diagnose(codes.CLUSTER_LOST())
        return [Outcome(each.trial.id, None, time.monotonic() - each.began, lost) for each in worker.trials.values()]

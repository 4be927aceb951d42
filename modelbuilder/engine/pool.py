"""The trainer processes of a worker: kept warm, watched, and ended when they hang, swell or overstay."""

from __future__ import annotations

import contextlib
import math
import os
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.processes import TRAINER_CRASHED, TRAINER_HUNG, TRAINER_OUT_OF_MEMORY
from modelbuilder.engine.executor import Outcome, Progress, RunNeeds, Unavailable, Update
from modelbuilder.project.side_files import remove
from modelbuilder.trainers.contract import Trial, TrialResult
from modelbuilder.trainers.exchange import TrialSignals, read_fitted
from modelbuilder.worker.monitor import ProcessMonitor, free_memory
from modelbuilder.worker.process import ChildProcess
from modelbuilder.worker.protocol import Message

GRACE_SECONDS = 1.0
_WATCH_SECONDS = 0.1
_MB = 2**20
# One core for each trial. These only set the default, which a back end raises when its control says so.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class _Assignment:
    """A trial, and the files through which it is steered and hands in its result."""

    def __init__(self, trial: Trial, memory_limit: int | None) -> None:
        self.trial = trial
        self.memory_limit = memory_limit
        self.due = trial.deadline
        self.began: float | None = None
        self.beats = 0
        stem = Path(trial.arrays, f"trial-{trial.id}-{os.urandom(4).hex()}")
        self.files = {"signals": stem.with_suffix(".signals"), "result": stem.with_suffix(".result")}
        self.signals = TrialSignals.create(self.files["signals"], trial.threads)

    def finish(self, fitted: TrialResult | None = None, failure: Diagnostic | None = None) -> Outcome:
        self.signals.close()
        for path in self.files.values():
            remove(path)
        return Outcome(self.trial.id, fitted, 0.0 if self.began is None else time.monotonic() - self.began, failure)


@dataclass(eq=False)
class _Host:
    trainer: str
    child: ChildProcess
    monitor: ProcessMonitor
    state: Literal["loading", "idle", "training", "saving"] = "loading"
    assignment: _Assignment | None = None


class TrainerPool:
    """The `Executor` that runs trials in trainer processes on this machine."""

    def __init__(self) -> None:
        self._hosts: list[_Host] = []
        self._inbox: queue.SimpleQueue[tuple[_Host | None, Message]] = queue.SimpleQueue()
        self._readers: list[threading.Thread] = []
        # On Linux a trainer dies with the thread that started it, so that thread must outlive every caller's.
        self._starter = ThreadPoolExecutor(1)
        self._watch_due = 0.0

    def begin(self, needs: RunNeeds) -> None:
        """Nothing needs doing, since its trainers read the run's files where they lie."""

    def cores(self, here: int, trainer: str | None = None) -> int:
        return here

    def free_memory(self, trainer: str) -> int:
        return free_memory()

    def has_room(self, trainer: str) -> bool:
        return True

    def warm(self, trainer: str, count: int = 1) -> None:
        """Start processes for this trainer until it has `count` of them."""
        for _ in range(count - sum(host.trainer == trainer for host in self._hosts)):
            self._launch(trainer)

    def idle(self, trainer: str) -> int:
        return len(self._free(trainer, "idle"))

    def starting(self, trainer: str) -> int:
        """Count its processes that are still loading, with no trial waiting for them."""
        return len(self._free(trainer, "loading"))

    def start(self, trial: Trial, memory_limit: int | None = None) -> None:
        """Hand the trial to a process of its trainer, which may use `memory_limit` bytes in all."""
        assignment = _Assignment(trial, memory_limit)
        free = [host for host in self._free(trial.trainer, "idle") if host.child.alive()]
        host = next(iter(free + self._free(trial.trainer, "loading")), None) or self._launch(trial.trainer)
        host.assignment = assignment
        if host.state == "idle":
            _begin(host)

    def poll(self, timeout: float) -> list[Update]:
        """Return what has happened, as soon as there is an update or a process becomes ready."""
        end = time.monotonic() + timeout
        while True:
            messages = []
            with contextlib.suppress(queue.Empty):
                messages.append(self._inbox.get(timeout=max(0.0, min(end, self._watch_due) - time.monotonic())))
                while True:
                    messages.append(self._inbox.get_nowait())
            updates = [self._receive(host, message) for host, message in messages if host and host in self._hosts]
            if time.monotonic() >= self._watch_due:
                self._watch_due = time.monotonic() + _WATCH_SECONDS
                updates += [self._watch(host) for host in list(self._hosts) if host.state != "idle"]
                updates.append(self._relieve_memory())
            if messages or any(updates) or time.monotonic() >= end:
                return [update for update in updates if update]

    def wake(self) -> None:
        """Make `poll` return now. Any thread may call this."""
        self._inbox.put((None, {}))

    def stop(self, trial_id: int) -> None:
        for assignment in self._assignments(trial_id):
            assignment.signals.stop()
            assignment.due = min(assignment.due, time.time())

    def set_threads(self, trial_id: int, count: int) -> None:
        for assignment in self._assignments(trial_id):
            assignment.signals.threads = count

    def retire(self, trainer: str) -> None:
        """End its processes that have no trial."""
        for host in self._free(trainer, "idle") + self._free(trainer, "loading"):
            self._end(host)

    def abandon(self) -> None:
        """Drop every trial at once. They give no outcome."""
        for host in list(self._hosts):
            if host.assignment:
                self._drop_trial(host)

    def close(self) -> None:
        for host in list(self._hosts):
            self._end(host)
        for reader in self._readers:
            reader.join()
        self._starter.shutdown()

    def _free(self, trainer: str, state: str) -> list[_Host]:
        return [host for host in self._hosts if (host.trainer, host.state, host.assignment) == (trainer, state, None)]

    def _assignments(self, trial_id: int) -> list[_Assignment]:
        return [host.assignment for host in self._hosts if host.assignment and host.assignment.trial.id == trial_id]

    def _launch(self, trainer: str) -> _Host:
        child = self._starter.submit(ChildProcess, "trainer", trainer, variables=_ONE_THREAD).result()
        host = _Host(trainer, child, ProcessMonitor(child.pid))
        self._hosts.append(host)
        reader = threading.Thread(target=self._read, args=(host,), daemon=True)
        self._readers = [each for each in self._readers if each.is_alive()] + [reader]
        reader.start()
        return host

    def _read(self, host: _Host) -> None:
        for message in host.child.channel:
            self._inbox.put((host, message))
        if host in self._hosts:  # Or else we ended it, which looks just like a crash.
            self._inbox.put((host, {"type": "died", "cause": host.child.ending()}))
        else:
            host.child.release()

    def _receive(self, host: _Host, message: Message) -> Update | None:
        host.monitor.heard()
        match message["type"], host.assignment:
            case "ready", _:
                host.state = "idle"
                _begin(host)
            case "unavailable", _:
                return self._end(host, Diagnostic.model_validate(message["diagnostic"]))
            case "died", _:
                cause, log = message["cause"], str(host.child.log)
                crash = TRAINER_CRASHED(trainer=host.trainer, activity=host.state, cause=cause, log=log)
                return self._end(host, None if host.state == "idle" else crash)
            case "progress", _Assignment(trial=trial):
                return Progress(trial.id, message["values"])
            case "saving", _:
                host.state = "saving"
            case "fitted", _Assignment(files=files):
                host.state = "idle"
                return _finish(host, fitted=read_fitted(files["result"], message))
            case "failed", _:
                host.state, failure = "idle", Diagnostic.model_validate(message["diagnostic"])
                return self._end(host, failure) if message["spent"] else _finish(host, failure=failure)
        return None

    def _watch(self, host: _Host) -> Update | None:
        assignment, monitor = host.assignment, host.monitor
        monitor.sample()
        if assignment and assignment.signals.beats != assignment.beats:
            assignment.beats = assignment.signals.beats
            monitor.heard()
        late = time.time() - assignment.due if assignment else -math.inf
        if monitor.hung(overdue=late >= 0):
            seconds = math.ceil(monitor.silent_seconds)
            return self._end(host, TRAINER_HUNG(trainer=host.trainer, seconds=seconds, log=str(host.child.log)))
        if late >= (0 if host.state == "loading" else GRACE_SECONDS):
            return self._drop_trial(host)
        if assignment and assignment.memory_limit and monitor.memory > assignment.memory_limit:
            reason = f"it took {monitor.memory // _MB:,} MB, and its limit is {assignment.memory_limit // _MB:,} MB"
            return self._end(host, TRAINER_OUT_OF_MEMORY(trainer=host.trainer, reason=reason))
        return None

    def _relieve_memory(self) -> Update | None:
        """Before the machine swaps, give up an idle process, or else the largest trial."""
        if not any(host.assignment for host in self._hosts) or free_memory() > 0:
            return None
        host = max(self._hosts, key=lambda host: (host.assignment is None, host.monitor.memory))
        self._watch_due += GRACE_SECONDS / 2  # Its memory takes a moment to come back.
        if not host.assignment:
            return self._end(host)
        reason = f"it took {host.monitor.memory // _MB:,} MB, and the computer had no more free"
        return self._end(host, TRAINER_OUT_OF_MEMORY(trainer=host.trainer, reason=reason))

    def _drop_trial(self, host: _Host) -> Update | None:
        """End the process's trial. A process that was still loading is not to blame, and can serve the next one."""
        return _finish(host) if host.state == "loading" else self._end(host)

    def _end(self, host: _Host, failure: Diagnostic | None = None) -> Update | None:
        self._hosts.remove(host)
        host.child.kill()
        return _finish(host, failure=failure) or (Unavailable(host.trainer, failure) if failure else None)


def _begin(host: _Host) -> None:
    if host.assignment:
        host.state, host.assignment.began = "training", time.monotonic()
        host.monitor.sample()
        host.monitor.heard()
        trial = host.assignment.trial
        # JSON has no infinity.
        trial = trial.model_copy(update={"deadline": min(trial.deadline, 1e18)})
        host.child.channel.send({"trial": trial, **host.assignment.files})


def _finish(host: _Host, fitted: TrialResult | None = None, failure: Diagnostic | None = None) -> Outcome | None:
    assignment, host.assignment = host.assignment, None
    return assignment.finish(fitted, failure) if assignment else None

"""Carries jobs to the workers, and their events back to the window's thread."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from typing import Any

import shiboken6
from PySide6.QtCore import QObject, Qt, Signal

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.worker.client import Worker

Event = dict[str, Any]

_CANCEL_GRACE_SECONDS = 1.0


class Lane(Enum):
    """Which worker takes a job. Jobs in one lane wait for each other."""

    QUICK = auto()  # Rows to show, checks, try-it. It keeps the data in memory.
    PROJECT = auto()  # The project file, so that saving never waits for the data.
    TRAINING = auto()  # Keeps its trainer processes warm.
    ANALYSIS = auto()  # Slow views.
    OWN = auto()  # A new worker, which ends with its job.


@dataclass(frozen=True)
class Reply:
    ok: bool
    stopped: bool = False
    result: dict[str, Any] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @classmethod
    def of(cls, event: Event) -> "Reply":
        diagnostics = [Diagnostic.model_validate(each) for each in event["diagnostics"]]
        return cls(event["ok"], event["stopped"], event["result"] or {}, diagnostics)


@dataclass(eq=False)
class Request:
    worker: Worker
    lane: Lane
    on_done: Callable[[Reply], None]
    on_event: Callable[[Event], None] | None
    owner: QObject
    job: int = 0
    wanted: bool = True


class Workers(QObject):
    _arrived = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._by_lane: dict[Lane, Worker] = {}
        self._open: set[Request] = set()
        self._password: dict[str, str] | None = None
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not any(request.wanted for request in self._open)

    def busy(self, lane: Lane) -> bool:
        return any(request.wanted and request.lane is lane for request in self._open)

    def submit(
        self,
        lane: Lane,
        kind: str,
        on_done: Callable[[Reply], None],
        on_event: Callable[[Event], None] | None = None,
        owner: QObject | None = None,
        /,
        **args: Any,
    ) -> Request:
        """Queue a job. Its callbacks run on the window's thread, and only while the owner lives."""
        request = Request(self._worker(lane), lane, on_done, on_event, owner or self)
        self._open.add(request)
        if self._password and lane is not Lane.PROJECT:  # Each time, as the worker's process may have been replaced.
            request.worker.submit("data.remember_password", None, **self._password)
        request.job = request.worker.submit(kind, partial(self._relay, request), **args)
        return request

    def remember_password(self, database: str, password: str) -> None:
        """Give a database's password to every worker, present or future. It stays in memory."""
        self._password = {"database": database, "password": password}

    def retire(self, lane: Lane) -> None:
        """End a lane's workers, and drop their jobs."""
        for request in [request for request in self._open if request.lane is lane]:
            request.wanted = False
            self._open.discard(request)
            request.worker.close()
        if worker := self._by_lane.pop(lane, None):
            worker.close()

    def close(self) -> None:
        for lane in Lane:
            self.retire(lane)

    def _worker(self, lane: Lane) -> Worker:
        worker = self._by_lane.get(lane) or Worker(background=lane is Lane.TRAINING)
        if lane is not Lane.OWN:
            self._by_lane[lane] = worker
        return worker

    def _relay(self, request: Request, event: Event) -> None:
        """Runs on the worker's reader thread."""
        if request in self._open:
            self._arrived.emit(request, event)

    def _deliver(self, request: Request, event: Event) -> None:
        finished = event["type"] == "finished"
        if finished:
            self._open.discard(request)
            if request.lane is Lane.OWN:
                request.worker.close()
        if not (request.wanted and shiboken6.isValid(request.owner)):
            return
        if finished:
            request.on_done(Reply.of(event))
        elif request.on_event:
            request.on_event(event)


class Channel(QObject):
    """One question at a time: a new one replaces the last, whose late events never land."""

    def __init__(self, workers: Workers, lane: Lane, parent: QObject) -> None:
        super().__init__(parent)
        self._workers = workers
        self._lane = lane
        self._request: Request | None = None

    @property
    def busy(self) -> bool:
        return self._request is not None and self._request.wanted

    def ask(
        self,
        kind: str,
        on_done: Callable[[Reply], None],
        on_event: Callable[[Event], None] | None = None,
        /,
        **args: Any,
    ) -> None:
        def finish(reply: Reply) -> None:
            self._request = None
            on_done(reply)

        self.cancel()
        self._request = self._workers.submit(self._lane, kind, finish, on_event, self, **args)

    def stop(self) -> None:
        """Ask the job to wrap up. Its reply still comes."""
        if self._request:
            self._request.worker.stop(self._request.job)

    def cancel(self, patient: bool = True) -> None:
        """Stop the job, and hear no more of it. The quick worker holds the data, so it is not killed for this."""
        if self._request:
            self._request.wanted = False
            spared = patient and self._lane is Lane.QUICK
            self._request.worker.stop(self._request.job, None if spared else _CANCEL_GRACE_SECONDS)
            self._request = None

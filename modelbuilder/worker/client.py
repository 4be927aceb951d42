"""The front ends' handle on a worker process. It imports little, so that a worker can be started first of all."""

import atexit
import contextlib
import itertools
import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from modelbuilder.worker import logs
from modelbuilder.worker.process import ChildProcess
from modelbuilder.worker.protocol import Message, plain
from modelbuilder.worker.workspace import Workspace, sweep_workspaces

OnEvent = Callable[[Message], None]

STOP_GRACE_SECONDS = 2.5
# The cores belong to the trainers, and a pool of BLAS threads spins while it starts.
_VARIABLES = {"OPENBLAS_NUM_THREADS": "1"}
# Shared by all workers, so that a late event can never be taken for another job's.
_job_ids = itertools.count(1)


@dataclass
class _SubmittedJob:
    id: int
    kind: str
    args: dict[str, Any]
    on_event: OnEvent | None
    diagnostics: list[Message] = field(default_factory=list)
    stopping: bool = False
    killed: bool = False  # We killed it, which would otherwise look like a crash.
    ended: threading.Event = field(default_factory=threading.Event)

    def failure_event(self, *causes: Any) -> Message:
        """Return the final event of a job that did not give its own."""
        outcome = {"ok": False, "stopped": self.stopping, "result": {}}
        return {"job": self.id, "type": "finished", **outcome, "diagnostics": self.diagnostics + plain(causes)}


class Worker:
    """A queue of jobs, which run in order in a process that is started, and replaced, as needed.

    Each job gets exactly one "finished" event. Events come on the worker's own thread; only `run` and `join` block.
    A `background` worker and its trainers give way to other programs, such as the window.
    """

    def __init__(self, background: bool = False) -> None:
        self._background = background
        self.workspace = Workspace.new()
        self._lock = threading.RLock()
        self._queue: queue.SimpleQueue[_SubmittedJob | None] = queue.SimpleQueue()  # None ends it.
        self._unfinished: dict[int, _SubmittedJob] = {}
        self._running: _SubmittedJob | None = None
        self._child: ChildProcess | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="modelbuilder-worker", daemon=True)
        self._thread.start()
        atexit.register(self.__exit__)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()
        self.join()

    @property
    def pid(self) -> int | None:
        return child.pid if (child := self._child) else None

    def start(self) -> None:
        """Let the process load while the caller works out its first job."""
        with self._lock, contextlib.suppress(OSError):  # That job will meet the same fault, and report it.
            self._started_child()

    def submit(self, kind: str, /, on_event: OnEvent | None = None, **args: Any) -> int:
        request = _SubmittedJob(next(_job_ids), kind, plain(args), on_event)
        with self._lock:
            if self._closed:
                raise RuntimeError("the worker is closed")
            self._unfinished[request.id] = request
            self._queue.put(request)
        return request.id

    def run(self, kind: str, /, on_event: OnEvent | None = None, **args: Any) -> Message:
        """Wait for a job, handing its events over on the calling thread, and return the final one.

        Ctrl-C stops the job, and is raised again once that has ended. A second Ctrl-C kills it.
        """
        events: queue.SimpleQueue[Message] = queue.SimpleQueue()
        job_id = self.submit(kind, events.put, **args)
        try:
            return _relay(events, on_event)
        except KeyboardInterrupt:
            try:
                if self.stop(job_id):
                    events.put({"job": job_id, "type": "stopping"})
                    _relay(events, on_event)
            except KeyboardInterrupt:
                if self.stop(job_id, kill_after=0):
                    _relay(events, on_event)
            raise

    def stop(self, job_id: int, kill_after: float | None = STOP_GRACE_SECONDS) -> bool:
        """Drop a queued job, or ask a running one to stop and in time kill it. Return False if it had ended."""
        with self._lock:
            if not (request := self._unfinished.get(job_id)):
                return False
            request.stopping = True
            if request is self._running:
                with contextlib.suppress(OSError):  # On a full disk, killing it has to do.
                    self.workspace.request_stop(job_id)
                if kill_after is not None:
                    threading.Thread(target=self._kill_unless_ended, args=(request, kill_after), daemon=True).start()
        return True

    def close(self) -> None:
        """Stop every job, and then end the process."""
        with self._lock:
            self._closed = True
            for job_id in self._unfinished:
                self.stop(job_id)
            self._queue.put(None)

    def join(self, timeout: float | None = None) -> None:
        """After `close`, wait until no process or temporary file is left."""
        self._thread.join(timeout)

    def _kill_unless_ended(self, request: _SubmittedJob, seconds: float) -> None:
        request.ended.wait(seconds)
        with self._lock:
            if request is self._running and self._child:
                request.killed = True
                self._child.kill()

    def _serve(self) -> None:
        while request := self._queue.get():
            with self._lock:
                self._running = request
            try:
                final = request.failure_event() if request.stopping else self._execute(request)
            except Exception as error:
                from modelbuilder.worker.failures import diagnose_exception

                self._end_process()
                final = request.failure_event(*diagnose_exception(error, "starting a worker"))
            with self._lock:
                self._running = None
                del self._unfinished[request.id]
            request.ended.set()
            if request.killed:
                self._end_process()
            _deliver(request, final)
        self._end_process()
        sweep_workspaces()
        atexit.unregister(self.__exit__)

    def _execute(self, request: _SubmittedJob) -> Message:
        if self._child and not self._child.alive():
            self._release_child()
        with self._lock:
            child = self._started_child()
        with child.ended_if_frozen():
            child.channel.send({"job": request.id, "kind": request.kind, "args": request.args})
            for event in child.channel:
                if event.get("job") != request.id:
                    continue
                if event["type"] == "finished":
                    return event
                if event["type"] == "diagnostic":
                    request.diagnostics.append(event["diagnostic"])
                _deliver(request, event)
        if request.killed:
            return request.failure_event()
        from modelbuilder.diagnostics.catalogue.processes import WORKER_CRASHED

        crash = WORKER_CRASHED(cause=child.ending(), log=str(child.log))
        self._end_process()
        return request.failure_event(crash)

    def _started_child(self) -> ChildProcess:
        if self._child is None:
            self._child = ChildProcess("worker", str(self.workspace.path), variables=_VARIABLES, leader=True)
            if self._background:
                self._child.lower_priority()
        return self._child

    def _release_child(self) -> None:
        child, self._child = self._child, None
        if child:
            child.release()

    def _end_process(self) -> None:
        self._release_child()
        self.workspace.clear()


def _relay(events: "queue.SimpleQueue[Message]", on_event: OnEvent | None) -> Message:
    while True:
        with contextlib.suppress(queue.Empty):
            event = events.get(timeout=0.1)  # On Windows, Ctrl-C cannot break a wait that has no timeout.
            if on_event:
                on_event(event)
            if event["type"] == "finished":
                return event


def _deliver(request: _SubmittedJob, event: Message) -> None:
    try:
        if request.on_event:
            request.on_event(event)
    except Exception as error:  # A fault in one listener must not silence the jobs behind it.
        logs.log_exception(error, f"handling an event of {request.kind}")

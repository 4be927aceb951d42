"""The app's end of one worker's pool. No method waits for the network: one thread sends, and another receives."""

import json
import os
import queue
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.general import WRITE_FAILED
from modelbuilder.engine.cluster.relay import ARRAYS, CHUNK_BYTES, MODELS
from modelbuilder.engine.executor import Files, Outcome, Progress, Unavailable, Update
from modelbuilder.project.side_files import remove
from modelbuilder.trainers.contract import Trial, TrialResult
from modelbuilder.trainers.exchange import read_fitted
from modelbuilder.worker import logs
from modelbuilder.worker.protocol import Message, plain

Call = Callable[..., bytes]  # It passes an action and its values to the worker's relay, and raises if that fails.


class _Report(NamedTuple):
    state: Message
    updates: list[Update]


class RemotePool:
    def __init__(self, call: Call, scratch: Path, news: threading.Event) -> None:
        self.lost = False
        self._call, self._scratch, self._news = call, scratch, news
        self._outbox: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[_Report] = queue.SimpleQueue()
        self._idle, self._starting, self._free_memory = Counter[str](), Counter[str](), 0
        self._commands = self._obeyed = 0
        self._has_arrays = False
        self._supplied_at: dict[str, int] = {}  # For each trainer, the command that follows the last of its files.
        self._model_seconds: dict[str, float] = {}  # To send each trainer's pretrained model.
        self._result_seconds: dict[str, float] = {}  # To fetch its latest result.
        self._trainers: dict[int, str] = {}  # By trial.
        self._opened = threading.Event()
        for work in (self._send, self._receive):
            threading.Thread(target=self._until_lost, args=(work,), daemon=True).start()

    def supply(self, trainer: str, arrays: Files, model: Files) -> None:
        """Send whatever this trainer reads, unless the worker has it."""
        if not self._has_arrays:
            self._has_arrays = True
            self._outbox.put(partial(self._upload, ARRAYS, arrays))
        if trainer not in self._supplied_at:
            self._outbox.put(partial(self._upload_model, trainer, model))
            self._command("report")
            self._supplied_at[trainer] = self._commands

    def free_memory(self, trainer: str) -> int:
        return self._free_memory

    def warm(self, trainer: str, count: int = 1) -> None:
        if not (self._idle[trainer] or self._starting[trainer]):
            self._starting[trainer] = 1
            self._command("warm", trainer, count)

    def idle(self, trainer: str) -> int:
        is_supplied = trainer in self._supplied_at and self._obeyed >= self._supplied_at[trainer]
        return self._idle[trainer] if is_supplied else 0

    def starting(self, trainer: str) -> int:
        """Count its processes that are loading, or waiting for their files."""
        return self._starting[trainer] + self._idle[trainer] - self.idle(trainer)

    def start(self, trial: Trial, memory_limit: int | None = None) -> None:
        def send() -> None:
            # The clocks differ, so a duration travels. It leaves time for the result to come back, which for a
            # tuned model takes as long as the pretrained one took to go.
            seconds = trial.deadline - time.time()
            way_back = max(self._model_seconds[trial.trainer], self._result_seconds.get(trial.trainer, 0.0))
            seconds -= min(seconds / 2, way_back)
            values = [trial.model_dump(exclude={"arrays", "deadline"}), seconds, memory_limit]
            self._call("command", plain({"do": "start", "with": values}))

        self._trainers[trial.id] = trial.trainer
        self._idle -= Counter([trial.trainer])
        self._commands += 1
        self._outbox.put(send)

    def poll(self, timeout: float) -> list[Update]:
        """Return what has come in, at once. The event `news` is what callers wait on."""
        updates = []
        while not self._inbox.empty():
            state, arrived = self._inbox.get()
            updates += arrived
            self._obeyed, self._free_memory = state["obeyed"], state["free_memory"]
            if self._obeyed == self._commands:  # An earlier report does not know of the commands on their way.
                self._idle, self._starting = Counter(state["idle"]), Counter(state["starting"])
        return updates

    def stop(self, trial_id: int) -> None:
        self._command("stop", trial_id)

    def set_threads(self, trial_id: int, count: int) -> None:
        self._command("set_threads", trial_id, count)

    def retire(self, trainer: str) -> None:
        if self._idle.pop(trainer, 0) + self._starting.pop(trainer, 0):
            self._command("retire", trainer)

    def abandon(self) -> None:
        self._command("abandon")

    def close(self) -> None:
        """End both threads. The station then ends too, once nobody asks it for news."""
        self.lost = True
        self._outbox.put(None)
        self._opened.set()
        self._news.set()

    def _command(self, method: str, *args: object) -> None:
        self._commands += 1
        self._outbox.put(partial(self._call, "command", {"do": method, "with": list(args)}))

    def _until_lost(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:  # Dask passes on whatever went wrong on the way.
            if not self.lost:
                logs.log_exception(error, "talking to a cluster's worker")
        self.close()

    def _send(self) -> None:
        self._call("open")
        self._opened.set()
        while (send := self._outbox.get()) and not self.lost:
            send()

    def _upload(self, folder: str, files: Files) -> None:
        for name, path in files.items():
            with path.open("rb") as file:
                while not self.lost:
                    self._call("append", f"{folder}/{name}", chunk := file.read(CHUNK_BYTES))
                    if len(chunk) < CHUNK_BYTES:
                        break

    def _upload_model(self, trainer: str, files: Files) -> None:
        began = time.monotonic()
        self._upload(MODELS, files)
        self._model_seconds[trainer] = time.monotonic() - began

    def _receive(self) -> None:
        self._opened.wait()
        while not self.lost:
            for state in json.loads(self._call("news")):
                self._inbox.put(_Report(state, [self._update(each) for each in state["updates"]]))
                self._news.set()

    def _update(self, message: Message) -> Update:
        if message["type"] == "progress":
            return Progress(message["trial"], message["values"])
        # Its log lies on the worker, where "Copy details" cannot read it.
        failure = message["failure"] and Diagnostic.model_validate(message["failure"] | {"log": None})
        if failure and failure.code == WRITE_FAILED.code:
            raise OSError("the worker's disk is full")  # That costs the worker, and not the run.
        if message["type"] == "unavailable":
            return Unavailable(message["trainer"], failure)
        began, fitted = time.monotonic(), None
        if message["fitted"]:
            fitted = self._fetch(message["fitted"])
            self._result_seconds[self._trainers[message["trial"]]] = time.monotonic() - began
        return Outcome(message["trial"], fitted, message["seconds"], failure)

    def _fetch(self, fitted: Message) -> TrialResult:
        path = self._scratch / f"{os.urandom(8).hex()}.result"
        try:
            with path.open("wb") as file:
                while file.write(self._call("fetch", fitted["file"], file.tell())) == CHUNK_BYTES:
                    pass
            return read_fitted(path, fitted)
        finally:
            remove(path)

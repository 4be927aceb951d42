"""The object through which a running job sends events, learns that it should stop, and gets temporary files."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.worker.protocol import Message
from modelbuilder.worker.workspace import Workspace

_PROGRESS_SECONDS = 0.05


class Cancelled(Exception):
    """The job was asked to stop, and has nothing to hand in."""


class Job:
    def __init__(self, job_id: int, send: Callable[[Message], None], workspace: Workspace) -> None:
        self.id = job_id
        self.diagnostics: list[Diagnostic] = []
        self.activity = "working"
        self._send = send
        self._workspace = workspace
        self._progress_due = 0.0

    @property
    def scratch(self) -> Path:
        """A folder that is removed when the job ends, however it ends."""
        return self._workspace.folder(f"job-{self.id}")

    def staging(self, destination: Path) -> Path:
        """Return a name for a draft beside `destination`. Whatever still has that name when the job ends is removed."""
        return self._workspace.stage(destination)

    def emit(self, type: str, **fields: Any) -> None:
        self._send({**fields, "job": self.id, "type": type})

    def progress(self, fraction: float | None, activity: str) -> None:
        """Report progress, as often as you like. `activity`, such as "Reading the file", is logged: quote no cells."""
        if activity != self.activity or fraction == 1 or time.monotonic() >= self._progress_due:
            self.activity, self._progress_due = activity, time.monotonic() + _PROGRESS_SECONDS
            self.emit("progress", fraction=fraction, activity=activity)

    def diagnose(self, diagnostic: Diagnostic) -> None:
        if diagnostic not in self.diagnostics:
            self.diagnostics.append(diagnostic)
            self.emit("diagnostic", diagnostic=diagnostic)

    def stop_requested(self) -> bool:
        return self._workspace.stop_requested(self.id)

    def check_stop(self) -> None:
        if self.stop_requested():
            raise Cancelled

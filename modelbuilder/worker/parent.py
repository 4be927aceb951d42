"""The child's side of a child process: a private line to its parent, and no life beyond the parent's."""

import contextlib
import faulthandler
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from modelbuilder.project.side_files import journalling
from modelbuilder.worker import lifeline, logs
from modelbuilder.worker.process import LOG_VARIABLE, PARENT_VARIABLE
from modelbuilder.worker.protocol import Channel
from modelbuilder.worker.workspace import Workspace

_WATCH_SECONDS = 0.2
_LAST_WRITE_SECONDS = 1.5


class ParentConnection:
    """Make it first of all, before a library can print. A worker's `workspace` is cleared, however the end comes."""

    def __init__(self, workspace: Workspace | None = None) -> None:
        log = Path(os.environ[LOG_VARIABLE])
        self.channel = _private_channel(log)
        self._workspace = workspace
        self._ending = threading.Lock()
        logs.use_log(log)
        tempfile.tempdir = os.environ["TMPDIR"]  # Once that is full, tempfile would pick another, and blame it.
        faulthandler.enable(2)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if workspace is None:
            lifeline.die_with_parent()
        else:
            lifeline.take_children_along()
        threading.Thread(target=self._watch, args=(int(os.environ[PARENT_VARIABLE]),), daemon=True).start()

    def end(self) -> NoReturn:
        """Leave at once: unloading native libraries takes seconds, and can hang."""
        with self._ending:
            try:
                if self._workspace:
                    journalling.acquire(timeout=_LAST_WRITE_SECONDS)
                    _kill_descendants()
                    self._workspace.clear()
            finally:
                os._exit(0)

    def _watch(self, parent: int) -> None:
        parent_lives = _life_sign(parent)
        while parent_lives():
            time.sleep(_WATCH_SECONDS)
            with contextlib.suppress(OSError):
                if os.fstat(2).st_size > logs.MAX_LOG_BYTES:
                    os.ftruncate(2, 0)
        self.end()


def _private_channel(log: Path) -> Channel:
    """Native code prints to descriptor 1 whatever `sys.stdout` is, so the pipes move, and 1 becomes the log."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with contextlib.suppress(OSError), log.open("ab") as file:  # On Windows an inherited descriptor doesn't append.
        os.dup2(file.fileno(), 2)
    os.dup2(2, 1)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, encoding="utf-8", errors="replace", closefd=False)
    return Channel(incoming, outgoing)


def _life_sign(parent: int) -> Callable[[], bool]:
    if sys.platform == "win32":
        import psutil

        # There an orphan keeps its parent's id, and ids are soon reused. `is_running` also compares start times.
        try:
            return psutil.Process(parent).is_running
        except psutil.Error:
            return lambda: False
    return lambda: os.getppid() == parent


def _kill_descendants() -> None:
    import psutil

    for descendant in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            descendant.kill()

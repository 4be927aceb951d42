"""What a child process does about its parent: it talks to it over private pipes, and ends when the parent does."""

import contextlib
import faulthandler
import os
import signal
import struct
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from modelbuilder.project.side_files import journalling
from modelbuilder.worker import logs
from modelbuilder.worker.process import PARENT_VARIABLE
from modelbuilder.worker.protocol import MessagePipe
from modelbuilder.worker.workspace import Workspace

_WATCH_SECONDS = 0.2
_LAST_WRITE_SECONDS = 1.5
_PR_SET_PDEATHSIG = 1
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_LIMITS = struct.Struct("=16xI124x")  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64 bits. Only LimitFlags is set.


class ParentConnection:
    """The link to the parent, to be made before a library can print. It clears a worker's `workspace` in the end."""

    def __init__(self, workspace: Workspace | None = None) -> None:
        self.channel = _private_channel(logs.own_log())
        self._workspace = workspace
        self._ending = threading.Lock()
        logs.log_quietly()
        tempfile.tempdir = os.environ["TMPDIR"]  # Once that is full, tempfile would pick another, and blame it.
        faulthandler.enable(2)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        _let_system_end_trainers(is_worker=workspace is not None)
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
        parent_lives = _test_for_running(parent)
        while parent_lives():
            time.sleep(_WATCH_SECONDS)
            with contextlib.suppress(OSError):
                if os.fstat(2).st_size > logs.MAX_LOG_BYTES:
                    os.ftruncate(2, 0)
        self.end()


def _private_channel(log: Path) -> MessagePipe:
    """Move the pipes off descriptors 0 and 1, and send 1 to the log: native code prints there regardless."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with contextlib.suppress(OSError), log.open("ab") as file:  # On Windows an inherited descriptor doesn't append.
        os.dup2(file.fileno(), 2)
    os.dup2(2, 1)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, encoding="utf-8", errors="replace", closefd=False)
    return MessagePipe(incoming, outgoing)


def _test_for_running(parent: int) -> Callable[[], bool]:
    if sys.platform == "win32":
        import psutil

        # There an orphan keeps its parent's id, and ids are soon reused. `is_running` also compares start times.
        try:
            return psutil.Process(parent).is_running
        except psutil.Error:
            return lambda: False
    return lambda: os.getppid() == parent


def _let_system_end_trainers(is_worker: bool) -> None:
    """Have a trainer killed when its worker dies, even if it is stuck in native code. macOS has no such service."""
    import ctypes

    if sys.platform == "linux" and not is_worker:  # It fires when the THREAD that started this process ends.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if sys.platform == "win32" and is_worker:  # Children inherit the job, and its only handle closes with this process.
        system, handle = ctypes.WinDLL("kernel32"), ctypes.c_void_p
        system.CreateJobObjectW.restype = system.GetCurrentProcess.restype = handle
        job = handle(system.CreateJobObjectW(None, None))
        system.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, _LIMITS.pack(_KILL_ON_JOB_CLOSE), _LIMITS.size)
        system.AssignProcessToJobObject(job, handle(system.GetCurrentProcess()))


def _kill_descendants() -> None:
    import psutil

    for descendant in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            descendant.kill()

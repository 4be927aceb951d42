"""The parent's side of a child process, be it a worker or a trainer: start it, end it, say how it ended."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from modelbuilder.worker import logs
from modelbuilder.worker.protocol import MessagePipe
from modelbuilder.worker.workspace import temporary_root

PARENT_VARIABLE = "MODELBUILDER_PARENT"
FROZEN_WORKER_SECONDS = 10

_BAD_ACCESS = "it touched memory that is not its own"
_BAD_INSTRUCTION = "it used an instruction that this processor lacks"
_GAVE_UP = "a library in it gave up"
_ENDINGS: dict[str | int, str] = {
    "SIGSEGV": _BAD_ACCESS,
    "SIGBUS": "a file that it was reading became unavailable",
    "SIGILL": _BAD_INSTRUCTION,
    "SIGABRT": _GAVE_UP,
    "SIGKILL": "another program ended it, or the system did for lack of memory",
    "SIGTERM": "another program ended it",
    0xC0000005: _BAD_ACCESS,  # Windows gives a status code in place of a signal.
    0xC000001D: _BAD_INSTRUCTION,
    0xC0000409: _GAVE_UP,
}


def _command(role: str) -> list[str]:
    """Return the command that starts a process of ours in a role that `modelbuilder.__main__` knows."""
    if getattr(sys, "frozen", False):
        return [sys.executable, "--role", role]
    # A virtual environment's python.exe is only a launcher, whose memory and CPU time say nothing about its child.
    python = getattr(sys, "_base_executable", sys.executable) if sys.platform == "win32" else sys.executable
    # -P keeps the user's folder, which may hold a numpy.py of theirs, off the import path.
    return [python, "-P", "-m", "modelbuilder", "--role", role]


def _environment(log: Path) -> dict[str, str]:
    environment = {**os.environ, PARENT_VARIABLE: str(os.getpid()), logs.LOG_VARIABLE: str(log)}
    environment["TMPDIR"] = str(temporary_root())
    if getattr(sys, "frozen", False):
        return environment
    if sys.platform == "win32":
        environment["__PYVENV_LAUNCHER__"] = sys.executable  # As the launcher would, and as multiprocessing does.
    root = Path(__file__).resolve().parents[2]
    paths = [path for path in environment.get("PYTHONPATH", "").split(os.pathsep) if path]
    if root.name not in ("site-packages", "dist-packages") and str(root) not in paths:
        environment["PYTHONPATH"] = os.pathsep.join([*paths, str(root)])  # A checkout need not be installed.
    return environment


class ChildProcess:
    """A process of ours. It is a new interpreter and never a fork, since forking after OpenMP has run hangs.

    A `leader` starts a process group, which its own children join. Ctrl-C in the terminal reaches none of them.
    """

    def __init__(self, role: str, argument: str, *, variables: Mapping[str, str], leader: bool = False) -> None:
        self.log = logs.new_log(role)
        self._leader = leader
        self._released = False
        self._froze = False
        options: dict[str, Any] = {}
        if sys.platform == "win32":
            options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        elif leader:
            options["process_group"] = 0
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                [*_command(role), argument],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**_environment(self.log), **variables},
                **options,
            )
        assert self._process.stdin and self._process.stdout
        self._pipes = (self._process.stdout, self._process.stdin)
        self.channel = MessagePipe(*self._pipes)
        self.pid = self._process.pid

    def lower_priority(self) -> None:
        """Make it give way to other programs. Do so at once: only its later threads and processes inherit that."""
        import psutil

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if sys.platform == "win32":
                process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
            else:
                process.nice(process.nice() + 5)

    def alive(self) -> bool:
        return self._process.poll() is None

    @contextlib.contextmanager
    def ended_if_frozen(self) -> Iterator[None]:
        """Kill it if it stays suspended during the block. Silence is allowed: it may be waiting for a database."""
        done = threading.Event()
        threading.Thread(target=self._watch_for_freezing, args=(done,), daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _watch_for_freezing(self, done: threading.Event) -> None:
        if done.wait(1):  # Most waits are over before psutil would have loaded.
            return
        from modelbuilder.worker.monitor import ProcessMonitor

        monitor = ProcessMonitor(self.pid)
        while not done.wait(0.5):
            monitor.sample()
            if monitor.frozen_seconds >= FROZEN_WORKER_SECONDS:
                self._froze = True
                self.kill()

    def kill(self) -> None:
        """End it, and a leader's children with it. Any thread may call this."""
        if sys.platform != "win32" and self._leader and not self._released:  # On Windows its job object sees to them.
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        self._process.kill()

    def release(self) -> None:
        """End it, wait for it, close its pipes and drop an empty log. Call this on the thread that reads from it."""
        self.kill()
        self._process.wait()
        self._released = True
        for pipe in self._pipes:
            with contextlib.suppress(OSError):
                pipe.close()
        with contextlib.suppress(OSError):
            if self.log.is_file() and not self.log.stat().st_size:
                self.log.unlink()

    def ending(self) -> str:
        """Say in plain words how the process ended, after it closed its pipe unasked. The log gets the exact status."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=1)
        self.release()
        status: str | int = self._process.returncode
        with contextlib.suppress(ValueError):
            status = signal.Signals(-self._process.returncode).name
        logs.write(f"process {self.pid} ended unasked: {status}", self.log)
        if self._froze:
            return "something suspended it, and it did not wake up"
        return _ENDINGS.get(status, f"it ended with status {status}")

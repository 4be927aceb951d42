"""What a parent can tell about a child from outside: its memory, and whether it still does anything."""

import contextlib
import time
from pathlib import Path

import psutil

FROZEN_SECONDS = 2  # Suspended by a signal or a debugger.
IDLE_SECONDS = 10  # Silent, and using no CPU time: deadlocked. A slow disk or network still shows some.
BUSY_SECONDS = 90  # Of CPU time in silence: caught in a loop.
# When its time is up anyway, less is enough to call it hung and not merely late.
_OVERDUE_IDLE_SECONDS = 0.8
_OVERDUE_BUSY_SECONDS = 8
_CGROUP = Path("/sys/fs/cgroup")


def free_memory() -> int:
    """Return the bytes that can still be taken before the machine swaps or its container is killed, less a reserve."""
    memory = psutil.virtual_memory()
    free, total = memory.available, memory.total
    with contextlib.suppress(OSError, ValueError, KeyError):  # There may be no container, or no limit.
        limit = int((_CGROUP / "memory.max").read_bytes())
        used = dict(line.split() for line in (_CGROUP / "memory.stat").read_bytes().splitlines())
        free, total = min(free, limit - int(used[b"anon"]) - int(used[b"shmem"])), min(total, limit)
    return free - min(total // 20, 512 * 2**20)


class ProcessMonitor:
    """A watch on one process. Call `sample` often: silence is summed over samples, so a sleeping laptop adds none."""

    def __init__(self, pid: int) -> None:
        self.memory = 0  # Resident bytes. On Linux that leaves out mapped files, which the system can drop.
        self.silent_seconds = self.frozen_seconds = 0.0
        self._pid = pid
        self._sampled = time.monotonic()
        self._cpu = self._busy = self._idle = 0.0

    def heard(self) -> None:
        """Note that the process gave a sign of life."""
        self.silent_seconds = self._busy = self._idle = self.frozen_seconds = 0.0

    def sample(self) -> None:
        now = time.monotonic()
        elapsed, self._sampled = min(now - self._sampled, 0.5), now
        with contextlib.suppress(psutil.Error):  # Its end is seen on its pipe.
            process = psutil.Process(self._pid)
            with process.oneshot():
                times, memory, status = process.cpu_times(), process.memory_info(), process.status()
            worked, self._cpu = times.user + times.system - self._cpu, times.user + times.system
            self.memory = memory.rss - getattr(memory, "shared", 0)
            self.silent_seconds += elapsed
            self._busy += min(worked, elapsed)
            # Its own watch on its parent costs a tick now and then, which must not pass for work.
            self._idle = max(0.0, self._idle + elapsed - 100 * worked)
            self.frozen_seconds = self.frozen_seconds + elapsed if status == psutil.STATUS_STOPPED else 0.0

    def hung(self, overdue: bool = False) -> bool:
        if overdue:
            return self.frozen_seconds > 0 or self._idle >= _OVERDUE_IDLE_SECONDS or self._busy >= _OVERDUE_BUSY_SECONDS
        return self.frozen_seconds >= FROZEN_SECONDS or self._idle >= IDLE_SECONDS or self._busy >= BUSY_SECONDS

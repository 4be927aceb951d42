"""Have the system end a trainer when its worker dies. That reaches even one that is stuck in native code.

macOS has no such thing. There the worker's client ends the process group, and each child watches its parent.
"""

import signal
import struct
import sys

_PR_SET_PDEATHSIG = 1
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_LIMITS = struct.Struct("=16xI124x")  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64 bits. Only LimitFlags is set.


def die_with_parent() -> None:
    """Linux. It fires when the THREAD that started this process ends."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def take_children_along() -> None:
    """Windows. Children inherit the job but not its one handle, which closes when this process ends."""
    if sys.platform == "win32":
        import ctypes
        from ctypes.wintypes import HANDLE

        system = ctypes.WinDLL("kernel32")
        system.CreateJobObjectW.restype = system.GetCurrentProcess.restype = HANDLE
        job = HANDLE(system.CreateJobObjectW(None, None))
        system.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, _LIMITS.pack(_KILL_ON_JOB_CLOSE), _LIMITS.size)
        system.AssignProcessToJobObject(job, HANDLE(system.GetCurrentProcess()))

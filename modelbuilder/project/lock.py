"""One writer for each project, under locks that the operating system frees when their holder dies.

Two single bytes are locked. One, in a file in the user's profile, stands for the project's name, and so also covers a
project that is yet to be created. The other lies far past the end of the project file itself, and is seen by other
accounts and computers. The library filelock cannot take that one: its lock would shut SQLite out on Windows and NFS.
"""

import errno
import hashlib
import os
import sys
import threading
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Self

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.projects import PROJECT_IN_USE
from modelbuilder.locations import user_folder

_FILE_BYTE = 1 << 40  # It is clear of SQLite's own locks.
# In its default text mode, Windows cuts a last byte of 0x1A off any file that is opened for writing.
_READ_WRITE = os.O_RDWR | getattr(os, "O_BINARY", 0)
_held_here: set[int] = set()  # On POSIX a process never conflicts with itself.
_guard = threading.RLock()

if sys.platform == "win32":
    import msvcrt

    def _set_lock(descriptor: int, byte: int, locked: bool) -> None:
        os.lseek(descriptor, byte, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)
else:
    import fcntl

    def _set_lock(descriptor: int, byte: int, locked: bool) -> None:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN, 1, byte)


@cache
def _open_for_good(path: Path) -> int:
    """Open a file once and never close it: on POSIX, closing any descriptor frees all of the process's locks on it."""
    return os.open(path, _READ_WRITE | os.O_CREAT, 0o600)


class ProjectLock:
    """The lock that a front end holds for as long as it may write. Use `with`, or `acquire` and `release`."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._unlock: ExitStack | None = None
        self._file: os.stat_result | None = None

    def acquire(self) -> Self:
        """Take the lock, or raise project-in-use at once."""
        with _guard, ExitStack() as unlock:
            if self._unlock is not None:
                return self
            name = os.path.realpath(self.path)
            name = name.casefold() if sys.platform in ("win32", "darwin") else name
            name_byte = int.from_bytes(hashlib.sha256(os.fsencode(name)).digest()[:4]) >> 1
            if name_byte in _held_here:
                raise PROJECT_IN_USE.error(path=self.path)
            _held_here.add(name_byte)
            unlock.callback(_held_here.discard, name_byte)
            # Where a file cannot be opened or locked at all, SQLite's transactions still keep the project whole.
            with suppress(OSError):
                self._lock_byte(_open_for_good(user_folder("locks") / "projects"), name_byte, unlock)
            with suppress(OSError):
                if self.path.is_file():
                    unlock.callback(os.close, descriptor := os.open(self.path, _READ_WRITE))
                    self._file = os.fstat(descriptor)
                    self._lock_byte(descriptor, _FILE_BYTE, unlock)
            self._unlock = unlock.pop_all()
        return self

    def release(self, *_exception: object) -> None:
        with _guard, suppress(OSError):
            unlock, self._unlock = self._unlock, None
            if unlock is not None:
                unlock.close()

    __enter__, __exit__ = acquire, release

    def covers_file(self) -> bool:
        """Return False if the file was made after the lock was taken. Other accounts do not see such a lock."""
        with suppress(OSError):
            return self._file is not None and os.path.samestat(self._file, self.path.stat())
        return False

    def renew(self) -> None:
        """Lock the file afresh. On POSIX its lock is also lost whenever this process closes it."""
        self.release()
        self.acquire()

    def _lock_byte(self, descriptor: int, byte: int, unlock: ExitStack) -> None:
        try:
            _set_lock(descriptor, byte, True)
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EAGAIN):
                raise PROJECT_IN_USE.error(path=self.path) from None
            raise
        unlock.callback(_set_lock, descriptor, byte, False)


def in_use(path: Path) -> bool:
    with suppress(Error), ProjectLock(path):
        return False
    return True

"""One writer for each project, under locks that the operating system frees when their holder dies.

Two single bytes are locked. One, in a ledger in the user's profile, stands for the project's name, and so also covers
a project that is yet to be created. The other lies far past the end of the project file itself, clear of SQLite's own
locks, and is seen by other accounts and other computers.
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

_FILE_BYTE = 1 << 40
# In its default text mode, Windows cuts a last byte of 0x1A off any file that is opened for writing.
_READ_WRITE = os.O_RDWR | getattr(os, "O_BINARY", 0)
_held: set[int] = set()  # On POSIX a process never conflicts with itself.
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
def _recorder(path: Path) -> int:
    """Never closed: on POSIX, closing any descriptor of a file frees all of the process's locks on it."""
    return os.open(path, _READ_WRITE | os.O_CREAT, 0o600)


def _ledger_byte(path: Path) -> int:
    name = os.path.realpath(path)
    if sys.platform in ("win32", "darwin"):
        name = name.casefold()
    return int.from_bytes(hashlib.sha256(os.fsencode(name)).digest()[:4]) >> 1


class ProjectLock:
    """Held by a front end for as long as it may write. Use `with`, or `acquire` and `release`."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._undo: ExitStack | None = None
        self._file: os.stat_result | None = None

    def acquire(self) -> Self:
        """Raises project-in-use at once if another holds the project."""
        with _guard, ExitStack() as undo:
            if self._undo is not None:
                return self
            byte = _ledger_byte(self.path)
            if byte in _held:
                raise PROJECT_IN_USE.error(path=self.path)
            _held.add(byte)
            undo.callback(_held.discard, byte)
            # Where a file cannot be opened or locked at all, SQLite's transactions still keep the project whole.
            with suppress(OSError):
                self._lock(_recorder(user_folder("locks") / "projects"), byte, undo)
            with suppress(OSError):
                if self.path.is_file():
                    descriptor = os.open(self.path, _READ_WRITE)
                    undo.callback(os.close, descriptor)
                    self._file = os.fstat(descriptor)
                    self._lock(descriptor, _FILE_BYTE, undo)
            self._undo = undo.pop_all()
        return self

    def covers_file(self) -> bool:
        """False if the file was made after the lock was taken. Other accounts do not see such a lock."""
        with suppress(OSError):
            return self._file is not None and os.path.samestat(self._file, self.path.stat())
        return False

    def renew(self) -> None:
        """Lock the file afresh. On POSIX its lock is also lost whenever this process closes it."""
        self.release()
        self.acquire()

    def _lock(self, descriptor: int, byte: int, undo: ExitStack) -> None:
        try:
            _set_lock(descriptor, byte, True)
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EAGAIN):
                raise PROJECT_IN_USE.error(path=self.path) from None
            raise
        undo.callback(_set_lock, descriptor, byte, False)

    def release(self) -> None:
        with _guard, suppress(OSError):
            undo, self._undo = self._undo, None
            if undo is not None:
                undo.close()

    def __enter__(self) -> Self:
        return self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()


def in_use(path: Path) -> bool:
    try:
        with ProjectLock(path):
            return False
    except Error:
        return True

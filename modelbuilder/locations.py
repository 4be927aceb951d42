"""Where bundled resources and the user's own files lie."""

import errno
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

import platformdirs

FolderName = Literal["embedded", "locks", "logs", "recovery", "window"]


def resource(*parts: str) -> Path:
    """Return a file under `resources/`, in a checkout or in an installed package."""
    package = Path(__file__).resolve().parent
    installed = package / "_resources"
    return (installed if installed.is_dir() else package.parent / "resources").joinpath(*parts)


class NoStateFolderError(OSError):
    """Neither the state folder, which is its `filename`, nor the temporary folder can be written."""


def state_folder() -> Path:
    return Path(os.environ.get("MODELBUILDER_HOME") or platformdirs.user_state_dir("modelbuilder", appauthor=False))


def user_folder(name: FolderName) -> Path:
    """Return a folder of ours in the state folder, closed to other accounts.

    Where that cannot be written, as in many containers, a folder among the temporary files stands in for it.
    """
    home = state_folder()
    try:
        return _prepared(home, name)
    except OSError as error:
        with suppress(OSError):
            return _prepared(_temporary_home(), name)
        raise NoStateFolderError(error.errno, error.strerror, str(home)) from error


def _temporary_home() -> Path:
    account = os.getuid() if hasattr(os, "getuid") else 0  # On Windows the temporary folder is the user's own.
    home = Path(tempfile.gettempdir(), f"modelbuilder-state-{account}")
    home.mkdir(0o700, exist_ok=True)
    if home.is_symlink() or home.stat().st_uid != account:
        raise PermissionError("another account has made it")
    return home


def _prepared(home: Path, name: FolderName) -> Path:
    (home / name).mkdir(parents=True, exist_ok=True)
    if not os.access(home / name, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    with suppress(OSError):
        names, ours = {entry.name for entry in home.iterdir()}, set(get_args(FolderName))
        for each in names & ours:
            _make_private(home / each)
        if (
            not os.environ.get("MODELBUILDER_HOME") or names <= ours
        ):  # A folder that serves other purposes too is not ours to close.
            _make_private(home)
    return home / name


def _make_private(folder: Path) -> None:
    with suppress(OSError):
        mode = folder.stat().st_mode
        if mode & 0o077 and not mode & stat.S_ISVTX:  # The sticky bit marks a folder for everyone, such as /tmp.
            folder.chmod(mode & 0o700)

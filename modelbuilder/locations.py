"""Where bundled resources and the user's own files lie."""

import os
import stat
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


def user_folder(name: FolderName) -> Path:
    """Return a folder of ours in the user's profile or under MODELBUILDER_HOME, closed to other accounts."""
    chosen = os.environ.get("MODELBUILDER_HOME")
    home = Path(chosen or platformdirs.user_state_dir("modelbuilder", appauthor=False))
    (home / name).mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        names, ours = {entry.name for entry in home.iterdir()}, set(get_args(FolderName))
        for each in names & ours:
            _make_private(home / each)
        if not chosen or names <= ours:  # A folder that serves other purposes too is not ours to close.
            _make_private(home)
    return home / name


def _make_private(folder: Path) -> None:
    with suppress(OSError):
        mode = folder.stat().st_mode
        if mode & 0o077 and not mode & stat.S_ISVTX:  # The sticky bit marks a folder for everyone, such as /tmp.
            folder.chmod(mode & 0o700)

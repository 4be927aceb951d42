"""Projects that have no name yet. They live in the user's profile, where a crash cannot lose them."""

import os
import time
from pathlib import Path

from modelbuilder.locations import user_folder
from modelbuilder.project.database import forget_unpacked
from modelbuilder.project.lock import in_use
from modelbuilder.project.outputs.files import write_failed
from modelbuilder.project.side_files import journal_of


def new_path() -> Path:
    return user_folder("recovery") / f"Untitled {time.strftime('%Y-%m-%d %H.%M')} {os.urandom(3).hex()}.mbproj"


def is_unnamed(path: Path) -> bool:
    return Path(os.path.realpath(path)).parent == user_folder("recovery").resolve()


def abandoned() -> list[Path]:
    """Return the unnamed projects that no window has open, latest first."""
    paths = [path for path in user_folder("recovery").glob("*.mbproj") if not in_use(path)]
    return sorted(paths, key=lambda path: path.stat().st_mtime, reverse=True)


def discard(path: Path, saved: bool = False) -> None:
    """Delete a project if it is unnamed. If it was `saved` under a name, its unpacked data stays for that project."""
    if not is_unnamed(path):
        return
    if not saved:
        forget_unpacked(path)
    try:
        path.unlink(missing_ok=True)
        journal_of(path).unlink(missing_ok=True)
    except OSError as error:
        raise write_failed(path, error) from error

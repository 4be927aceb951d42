"""What a result may replace, and how a file is written whole or not at all: under a hidden name, and then renamed."""

import errno
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.general import OUTPUT_EXISTS, TOO_LONG_TO_WRITE, WRITE_FAILED
from modelbuilder.diagnostics.catalogue.outputs import OUTPUT_IS_INPUT, OUTPUT_IS_PROJECT
from modelbuilder.project.side_files import hidden_sibling, remove

Staging = Callable[[Path], Path]  # It gives an unused name for a draft beside a path.
Inputs = Iterable[Path | str | None]

SQLITE_SIGNATURE = b"SQLite format 3\0"
_SQLITE_SIDE_FILE = re.compile(r"-(journal|wal|shm)$")


def write_failed(path: Path, error: OSError) -> Error:
    if error.errno == errno.ENAMETOOLONG:
        return TOO_LONG_TO_WRITE.error(path=path)
    reason = os.strerror(error.errno) if error.errno else str(error)
    return WRITE_FAILED.error(path=path, reason=reason[:1].lower() + reason[1:].rstrip("."))


def check_output(path: Path, force: bool = False, inputs: Inputs = ()) -> None:
    """Refuse a result's name before any work is spent on it. `inputs` are the files and folders that must survive."""
    if problem := why_protected(path, inputs):
        raise problem
    check_free(path, force)


def check_free(path: Path, force: bool) -> None:
    """Refuse a name that is too long, or one that is taken unless `force` is given and a file has taken it."""
    try:
        path.lstat()
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) == errno.ENAMETOOLONG:
            raise TOO_LONG_TO_WRITE.error(path=path) from None
        return
    if not force:
        raise OUTPUT_EXISTS.error(path=path)
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110 (Path.exists raises in a closed folder)
        raise WRITE_FAILED.error(path=path, reason="it is a folder or a device, not a file")


def why_protected(path: Path, inputs: Inputs) -> Error | None:
    """Return the reason why no result may take this name, even by force, or None if there is none."""
    if is_among(path, inputs):
        return OUTPUT_IS_INPUT.error(path=path)
    # The name counts as well as the content: a project that is being trained has no file until it has a model.
    owner = Path(_SQLITE_SIDE_FILE.sub("", os.path.realpath(path)))
    if any(each.suffix.lower() == ".mbproj" or is_sqlite(each) for each in (path, owner)):
        return OUTPUT_IS_PROJECT.error(path=path)
    return None


def is_among(path: Path, inputs: Inputs) -> bool:
    """Say whether the path exists and is one of these files, or lies in one of these folders, under any name."""
    if _identity(path) is None:
        return False
    places = (path, *Path(os.path.realpath(path)).parents, *Path(os.path.abspath(path)).parents)  # noqa: PTH100
    return bool({_identity(each) for each in inputs if each} & set(map(_identity, places)) - {None})


def _identity(path: Path | str) -> object:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)  # Some drives number no files.


def is_sqlite(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE
    return False


@contextmanager
def whole_file(
    path: Path, force: bool = False, staging: Staging = hidden_sibling, mode: int = 0o666, is_project: bool = False
) -> Iterator[Path]:
    """Yield an empty file to fill, which takes the place of `path` if the block ends well.

    A file that is replaced keeps its permissions, and a new one gets `mode` less the umask. Raises as `check_output`
    does, and write-failed for any OSError.
    """
    check = check_free if is_project else check_output
    check(path, force)
    target = Path(os.path.realpath(path))
    with temporary_draft(staging(target), path) as draft:
        draft.touch(0o600 if target.exists() else mode)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        check(path, force)
        inherit_access(draft, target)
        draft.replace(target)


def inherit_access(new: Path, old: Path) -> None:
    """Give a file the owner, the mode and the access list of the one that it replaces, where the drive keeps them."""
    with suppress(OSError):
        status = old.stat()
        if sys.platform != "win32":
            for owner in ((-1, status.st_gid), (status.st_uid, -1)):
                with suppress(OSError):
                    os.chown(new, *owner)
        shutil.copystat(old, new)
        os.utime(new)
        if new.stat().st_gid != status.st_gid:  # What the old group was allowed must not pass to another.
            new.chmod(status.st_mode & 0o707)


@contextmanager
def temporary_draft(draft: Path, shown_as: Path) -> Iterator[Path]:
    """Remove the draft after the block, and turn any OSError into write-failed."""
    try:
        yield draft
    except OSError as error:
        raise write_failed(shown_as, error) from error
    finally:
        remove(draft)

"""Write a file or a folder whole, or not at all: it is made under a hidden name, and renamed when complete."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.general import OUTPUT_EXISTS, WRITE_FAILED
from modelbuilder.diagnostics.catalogue.outputs import OUTPUT_IS_INPUT
from modelbuilder.project.side_files import hidden_sibling, remove

Staging = Callable[[Path], Path]  # Gives an unused name beside a path. A job's also clears up after a kill.


def write_failed(path: Path, error: OSError) -> Error:
    reason = os.strerror(error.errno) if error.errno else str(error)
    return WRITE_FAILED.error(path=path, reason=reason[:1].lower() + reason[1:].rstrip("."))


def check_output(path: Path, force: bool = False, inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuse a file's name before any work is spent on its contents. `inputs` are the files that the work reads."""
    if os.path.lexists(path) and not force:
        raise OUTPUT_EXISTS.error(path=path)
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110 (Path.exists raises in a closed folder)
        raise WRITE_FAILED.error(path=path, reason="it is a folder or a device, not a file")
    if any(each and os.path.exists(each) and os.path.exists(path) and path.samefile(each) for each in inputs):  # noqa: PTH110
        raise OUTPUT_IS_INPUT.error(path=path)


@contextmanager
def whole_file(path: Path, force: bool = False, staging: Staging = hidden_sibling) -> Iterator[Path]:
    """Yields an empty file to fill, which takes the place of `path` if the block ends well.

    Raises output-exists, and write-failed for any OSError.
    """
    check_output(path, force)
    target = Path(os.path.realpath(path))
    with _draft(staging(target), path) as draft:
        draft.touch()
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        check_output(path, force)
        draft.replace(target)


@contextmanager
def whole_folder(
    path: Path, force: bool = False, staging: Staging = hidden_sibling, obsolete: Iterable[str] = ()
) -> Iterator[Path]:
    """Yields an empty folder to fill. An empty folder at `path` counts as free.

    With `force`, entries of the same names and those in `obsolete` go. Whatever else the folder holds is the user's,
    and stays.
    """
    target = Path(os.path.realpath(path))
    home = next(folder for folder in (target, *target.parents) if os.path.isdir(folder))  # noqa: PTH112
    try:
        taken = any(target.iterdir()) if home == target else os.path.lexists(target)
    except OSError as error:
        raise write_failed(path, error) from error
    if taken and not force:
        raise OUTPUT_EXISTS.error(path=path)
    if taken and home != target:
        raise WRITE_FAILED.error(path=path, reason="it is a file, not a folder")
    with _draft(staging(home / "draft"), path) as draft:
        new, old = draft / "new", draft / "old"
        new.mkdir(parents=True)
        yield new
        if home != target:
            target.parent.mkdir(parents=True, exist_ok=True)
            new.rename(target)
            return
        old.mkdir()
        names = {entry.name for entry in new.iterdir()}
        leaving = {entry.name for entry in target.iterdir()} & {*names, *obsolete}
        _rename_all([(target / name, old / name) for name in leaving] + [(new / name, target / name) for name in names])


def _rename_all(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, destination in moves:
            source.rename(destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.rename(source)
        raise


@contextmanager
def _draft(draft: Path, shown_as: Path) -> Iterator[Path]:
    try:
        yield draft
    except OSError as error:
        raise write_failed(shown_as, error) from error
    finally:
        remove(draft)

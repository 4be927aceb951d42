"""Writes a folder of results whole or not at all, among files that may be the user's own."""

import filecmp
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.general import OUTPUT_EXISTS, WRITE_FAILED
from modelbuilder.diagnostics.catalogue.outputs import OUTPUT_SET_ASIDE
from modelbuilder.project.outputs.files import (
    Staging,
    check_output,
    inherit_access,
    temporary_draft,
    why_protected,
    write_failed,
)
from modelbuilder.project.side_files import hidden_sibling, journalling, unused_name


@contextmanager
def whole_folder(
    path: Path,
    force: bool = False,
    staging: Staging = hidden_sibling,
    earlier: Collection[str] = (),
    inputs: Collection[Path] = (),
    diagnose: Callable[[Diagnostic], object] = lambda note: None,
) -> Iterator[Path]:
    """Yield an empty folder to fill. An empty folder at `path` counts as free.

    With `force`, the files named in `earlier` go. Whatever else the folder holds is the user's: it stays, under another
    name if a new file needs its own. Each file is guarded as in `check_output`.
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
    with temporary_draft(staging(home / "draft"), path) as draft:
        new, old = draft / "new", draft / "old"
        draft.mkdir(0o700)
        new.mkdir()
        yield new
        if home != target:
            target.parent.mkdir(parents=True, exist_ok=True)
            new.rename(target)
            return
        old.mkdir()
        leaving = {file for file in _with_bytecode(_plain_files(target, earlier)) if not why_protected(file, inputs)}
        arriving, set_aside = dict(_arrivals(new, target)), {}
        for source, place in arriving.items():
            if os.path.lexists(place):
                _check_place(source, place, inputs)
                if place.is_file() and source.is_file():
                    inherit_access(source, place)
                    if not place.is_symlink() and filecmp.cmp(source, place, shallow=False):
                        leaving.add(place)
                if place not in leaving:
                    set_aside[place] = unused_name(place, f"{place.name}.kept")
        _rename_all({file: old / str(number) for number, file in enumerate(leaving)} | set_aside | arriving)
    _remove_emptied_folders(target, leaving)
    if set_aside:
        names = sorted(each.relative_to(target).as_posix() for each in set_aside.values())
        diagnose(OUTPUT_SET_ASIDE(count=len(names), names=names))


def _plain_files(folder: Path, names: Collection[str]) -> Iterator[Path]:
    """Yield the named files. Anyone may have written the names, so none may leave the folder or pass through a link."""
    if not names:
        return
    wanted = set(names)
    parents = {name[:end] for name in wanted for end, letter in enumerate(name) if letter == "/"}
    for place, folders, files in os.walk(folder):
        named = {each: Path(place, each).relative_to(folder).as_posix() for each in (*folders, *files)}
        folders[:] = [each for each in folders if named[each] in parents and not each.startswith(".")]
        yield from filter(_is_plain_file, (Path(place, each) for each in files if named[each] in wanted))


def _with_bytecode(files: Iterator[Path]) -> Iterator[Path]:
    """Yield the files and their cached bytecode, which Python could otherwise run in place of a new source."""
    for file in files:
        yield file
        if file.suffix == ".py":
            cached = file.parent.glob("__pycache__/*.pyc")
            yield from (each for each in cached if each.name.startswith(f"{file.stem}.") and _is_plain_file(each))


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and path.resolve() == path


def _arrivals(new: Path, target: Path) -> Iterator[tuple[Path, Path]]:
    """Pair each new entry with its place. A folder that is there already is entered, unless it is a link."""
    for entry in sorted(new.iterdir()):
        place = target / entry.name
        if entry.is_dir() and place.is_dir() and place.resolve() == place:
            yield from _arrivals(entry, place)
        else:
            yield entry, place


def _check_place(source: Path, place: Path, inputs: Collection[Path]) -> None:
    if source.is_file():
        check_output(place, True, inputs)
    elif problem := why_protected(place, inputs):
        raise problem


def _rename_all(moves: dict[Path, Path]) -> None:
    done = []
    with journalling:
        try:
            for source, destination in moves.items():
                source.rename(destination)
                done.append((source, destination))
        except BaseException:
            for source, destination in reversed(done):
                destination.rename(source)
            raise


def _remove_emptied_folders(target: Path, gone: Collection[Path]) -> None:
    folders = {folder for file in gone for folder in file.parents if target in folder.parents}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):  # It still holds something.
            folder.rmdir()

"""Saves piped input as a file. A pipe can be read only once, and often only by the process that was given it."""

import os
import re
import stat
from pathlib import Path

from modelbuilder.worker.workspace import Workspace

_DESCRIPTOR = re.compile(r"/dev/stdin|/(?:dev|proc/self)/fd/(\d+)")
_MOST_BYTES = 4_000_000_000  # An endless pipe must not fill the disk.
_BLOCK_BYTES = 1 << 20


def is_piped(path: str | os.PathLike[str]) -> bool:
    """Return whether the path names a pipe, or an open file of this process as `/dev/stdin` and `<(...)` do."""
    try:
        return bool(_DESCRIPTOR.fullmatch(os.fspath(path))) or stat.S_ISFIFO(Path(path).stat().st_mode)
    except (OSError, ValueError):
        return False


def saved_pipe(path: str, workspace: Workspace) -> str:
    """Read a pipe to its end, and return the path of the copy, which goes when the workspace does."""
    # Late, so that no start waits for pydantic.
    from modelbuilder.diagnostics.catalogue.reading import FILE_EMPTY, LIMIT_EXCEEDED
    from modelbuilder.project.outputs.files import write_failed
    from modelbuilder.project.path_problems import read_failed

    descriptor = _DESCRIPTOR.fullmatch(path)
    try:
        # A socket, which some programs give their children in place of a pipe, cannot be opened again by name.
        number = os.dup(int(descriptor[1] or 0)) if descriptor else os.open(path, os.O_RDONLY)
    except OSError as error:
        raise read_failed(Path(path), error) from None
    try:
        # No file beside a project may have this name, or that file would be taken for the project's data.
        copy = workspace.folder("piped") / f"piped-{os.urandom(4).hex()}.data"
        with os.fdopen(number, "rb") as pipe, copy.open("wb") as file:
            while block := pipe.read(_BLOCK_BYTES):
                if file.tell() + len(block) > _MOST_BYTES:
                    advice = "Save it as a file, and give that."
                    raise LIMIT_EXCEEDED.error(most=_MOST_BYTES, what="piped bytes", advice=advice)
                file.write(block)
    except OSError as error:
        raise write_failed(workspace.path, error) from error
    if not copy.stat().st_size:
        raise FILE_EMPTY.error(name=path)
    return str(copy)

"""The file of a project that was given no name."""

import tempfile
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any

from modelbuilder.project.side_files import remove
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.workspace import Workspace

_AFTER_CHILDREN = -100  # At exit, queues are flushed and child processes are waited for first.


class TemporaryProjectFile:
    """A file that lasts as long as this object, in the process that made it. A pickle or deep copy gets its own."""

    def __init__(self) -> None:
        workspace = Workspace.new()  # If the process is killed, a later one sweeps this away.
        workspace.path.mkdir(0o700)
        self.path = workspace.path / "untitled.mbproj"
        # Unlike weakref.finalize, this does nothing in a forked child, and does run when a pool's process ends.
        Finalize(self, remove, (workspace.path,), exitpriority=_AFTER_CHILDREN)

    def __fspath__(self) -> str:
        return str(self.path)

    def __reduce__(self) -> tuple[Any, ...]:
        with ProjectStore.open(self.path) as project, tempfile.TemporaryDirectory(dir=self.path.parent) as scratch:
            project.database.copy_to(copy := Path(scratch, self.path.name))
            return _restored, (copy.read_bytes(), project.folder)


def _restored(content: bytes, folder: Path) -> TemporaryProjectFile:
    file = TemporaryProjectFile()
    with tempfile.TemporaryDirectory(dir=file.path.parent) as scratch:
        arrived = Path(scratch, file.path.name)
        arrived.write_bytes(content)
        with ProjectStore.open(arrived) as project:
            project.folder = folder  # Its links start from where it was made.
            project.save_as(file.path)
    return file

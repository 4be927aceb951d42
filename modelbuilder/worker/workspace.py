"""A worker's temporary folder. Both the worker and its client remove it, so either may be killed."""

import contextlib
import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from modelbuilder.project.side_files import DRAFT_SUFFIX, TEMPORARY_FOLDER, hidden_sibling, journal_of, remove

_STALE_SECONDS = 3600


def temporary_root() -> Path:
    try:
        return Path(tempfile.gettempdir())
    except OSError:  # It tries a write in each place, and the disk is full.
        return Path(os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp")


@dataclass(frozen=True)
class Workspace:
    path: Path

    @classmethod
    def new(cls) -> "Workspace":
        """Choose a name for a workspace. Nothing is on disk until somebody needs it."""
        return cls(temporary_root() / f"modelbuilder-{os.getpid()}-{os.urandom(8).hex()}")

    def folder(self, name: str) -> Path:
        self.path.mkdir(mode=0o700, exist_ok=True)
        (self.path / name).mkdir(exist_ok=True)
        return self.path / name

    def request_stop(self, job_id: int) -> None:
        """Ask through a file, because on Windows no signal is gentle, and a thread waiting on stdin blocks imports."""
        self.folder(f"stop-{job_id}")

    def stop_requested(self, job_id: int) -> bool:
        return (self.path / f"stop-{job_id}").exists()

    def stage(self, destination: Path) -> Path:
        """Return an unused name beside the destination, noted here so that whoever survives can remove it."""
        staged = hidden_sibling(destination.absolute())
        (self.folder("staged") / os.urandom(4).hex()).write_bytes(os.fsencode(staged))
        return staged

    def clear_job(self, job_id: int) -> None:
        self._remove_staged()
        remove(self.path / f"job-{job_id}")

    def clear(self) -> None:
        self._remove_staged()
        for _ in range(10):  # A trainer that was just killed may not have let go yet.
            remove(self.path)
            if not self.path.exists():
                return
            time.sleep(0.05)

    def _remove_staged(self) -> None:
        with contextlib.suppress(OSError):
            for note in (self.path / "staged").iterdir():
                staged = Path(os.fsdecode(note.read_bytes()))
                if staged.suffix == DRAFT_SUFFIX:  # A note cut short names something else.
                    remove(staged)
                    remove(journal_of(staged))
                note.unlink()


def sweep_workspaces() -> None:
    """Remove what was left when a worker and its client ended together, as in a power cut."""
    for path in temporary_root().glob("modelbuilder-*"):
        with contextlib.suppress(OSError):
            name = TEMPORARY_FOLDER.fullmatch(path.name)
            if name and time.time() - path.stat().st_mtime > _STALE_SECONDS:
                import psutil

                if not psutil.pid_exists(int(name[1])):
                    remove(path)

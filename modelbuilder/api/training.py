"""Training for a caller that waits. A run that comes to nothing leaves things as they were."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from modelbuilder.api.options import columns_named, settings_from
from modelbuilder.api.session import Session
from modelbuilder.diagnostics import Error
from modelbuilder.project.lock import ProjectLock
from modelbuilder.project.outputs import check_output, write_failed
from modelbuilder.project.settings import Settings
from modelbuilder.project.side_files import journal_of
from modelbuilder.project.store import Project


def train_new(
    session: Session,
    path: Path,
    settings: Settings,
    *,
    started_at: float,
    force: bool = False,
    embed: bool = False,
    positive: str | None = None,
) -> None:
    check_output(path, force)
    session.require_columns(settings, settings.columns)
    with ProjectLock(path) as lock, _undone_unless_trained(lock, session):
        session.call("projects.create", path=path, settings=settings, force=force)
        _renew(lock)
        if embed:
            session.call("projects.embed", project=path, embedded=True)
        session.call("training.train", project=path, started_at=started_at, positive=positive)


def train_again(
    session: Session,
    path: Path,
    options: Mapping[str, Any],
    *,
    started_at: float,
    longer: bool = False,
    positive: str | None = None,
) -> None:
    with ProjectLock(path) as lock:
        with Project.open(path) as project:
            saved, trials = project.settings(), _trial_count(project)
        _renew(lock)
        settings = settings_from(options, base=saved)
        session.require_columns(settings, columns_named(options))
        try:
            if settings != saved:
                session.call("projects.save", project=path, settings=settings)
            session.call("training.train", project=path, started_at=started_at, resume=longer, positive=positive)
        except Error:
            with suppress(Error), Project.open(path, write=True) as project:
                if settings != saved and _trial_count(project) == trials:
                    project.save_settings(saved)
            raise


def _has_model(path: Path) -> bool:
    with Project.open(path) as project:
        return any(run.models for run in project.runs())


def _renew(lock: ProjectLock) -> None:
    """The lock on the file itself is lost when the file is replaced and, on POSIX, whenever this process closes it."""
    lock.release()
    lock.acquire()


def _trial_count(project: Project) -> int:
    return sum(trial.status == "done" for run in project.runs() for trial in run.trials)


@contextmanager
def _undone_unless_trained(lock: ProjectLock, session: Session) -> Iterator[None]:
    """Until the new project has a model, the one that it replaces lives on beside it."""
    path = Path(os.path.realpath(lock.path))
    replaced = path.with_name(f"{path.stem[:100]}.replaced-{os.urandom(3).hex()}{path.suffix}")
    before = _identity(path)
    if before:
        _duplicate(path, replaced)

    def forget_replaced(event: Mapping[str, Any]) -> None:
        if event["type"] == "run" and event["run"]["models"]:
            with suppress(OSError):
                replaced.unlink()

    session.listeners.append(forget_replaced)
    try:
        yield
    except BaseException:
        with suppress(Error, OSError):  # In doubt, nothing is deleted.
            if _identity(path) not in (None, before) and not _has_model(path):
                lock.release()  # Windows can neither replace nor delete a file that is open.
                journal_of(path).unlink(missing_ok=True)
                if before:
                    replaced.replace(path)
                else:
                    path.unlink()
            replaced.unlink(missing_ok=True)
        raise
    with suppress(OSError):
        replaced.unlink()


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if status.st_size else None


def _duplicate(path: Path, copy: Path) -> None:
    Project.open(path).close()  # Refuses what is no project, and rolls back a write that was cut short.
    try:
        shutil.copy2(path, copy)
    except OSError as error:
        copy.unlink(missing_ok=True)
        raise write_failed(path, error) from error

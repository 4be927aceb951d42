"""Training for a caller that waits. Nothing is written until a run has a model, so a failure needs no undoing."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from modelbuilder.api.options import columns_named, settings_from
from modelbuilder.api.session import Session
from modelbuilder.diagnostics import Error
from modelbuilder.project.lock import ProjectLock
from modelbuilder.project.outputs import check_free
from modelbuilder.project.settings import Settings
from modelbuilder.project.side_files import journal_of
from modelbuilder.project.store import ProjectStore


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
    check_free(path, force)
    session.require_columns(settings, settings.columns)
    with _held(path) as lock:

        def cover_new_file(event: Mapping[str, Any]) -> None:
            if event["type"] == "run" and event["run"]["models"] and not lock.covers_file():
                lock.renew()

        session.listeners.append(cover_new_file)
        new = {"settings": settings, "force": force, "embed": embed, "positive": positive}
        session.call("training.train_new", project=path, started_at=started_at, **new)


def train_again(
    session: Session,
    path: Path,
    options: Mapping[str, Any],
    *,
    started_at: float,
    longer: bool = False,
    positive: str | None = None,
) -> None:
    with _held(path) as lock:
        with ProjectStore.open(path) as project:
            saved = project.settings()
        lock.renew()
        settings = settings_from(options, base=saved)
        session.require_columns(settings, columns_named(options))
        again = {"settings": settings, "resume": longer, "positive": positive}
        session.call("training.train", project=path, started_at=started_at, **again)


@contextmanager
def _held(path: Path) -> Iterator[ProjectLock]:
    with ProjectLock(path) as lock:
        try:
            yield lock
        finally:
            if os.path.lexists(journal_of(path)):  # The worker was killed in a write, which opening rolls back.
                with suppress(Error):
                    ProjectStore.open(path).close()

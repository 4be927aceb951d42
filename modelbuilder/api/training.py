"""Trains for a caller that waits. Nothing is written until a run has a model, so a failure needs no undoing."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from modelbuilder.api.options import columns_named, settings_from
from modelbuilder.api.session import JobSession
from modelbuilder.diagnostics import Error
from modelbuilder.project.appending import already_listed, appended_files, left_behind, with_joins_as_in
from modelbuilder.project.data_links import data_paths
from modelbuilder.project.lock import ProjectLock
from modelbuilder.project.outputs.files import check_free
from modelbuilder.project.settings import Settings
from modelbuilder.project.side_files import journal_of
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.pipes import is_piped


def has_piped_data(settings: Settings) -> bool:
    """Return whether some of the data cannot be read a second time, so that the project has to keep it."""
    return any(map(is_piped, data_paths(settings)))


def train_new(session: JobSession, path: Path, settings: Settings, force: bool, **job_args: Any) -> None:
    """Train a new project, while holding its lock. `job_args` go to the job `training.train_new`."""
    check_free(path, force)
    session.require_columns(settings, settings.columns)
    with _locked(path) as lock:

        def cover_new_file(event: Mapping[str, Any]) -> None:
            if event["type"] == "run" and event["run"]["models"] and not lock.covers_file():
                lock.renew()

        session.listeners.append(cover_new_file)
        session.call("training.train_new", project=path, settings=settings, force=force, **job_args)


def train_again(session: JobSession, path: Path, options: Mapping[str, Any], **job_args: Any) -> int | None:
    """Make another run, with the saved settings as changed by the options. `job_args` go to `training.train`.

    Return the number of the run that was in use before, if there was one.
    """
    with _locked(path) as lock:
        with ProjectStore.open(path) as project:
            saved, runs = project.settings(), project.runs()
            earlier = project.run() if any(run.models for run in runs) else None
        saved = with_joins_as_in(saved, earlier) if options.get("append") else saved
        lock.renew()
        session.stand_ins |= {path: path for path in data_paths(saved)}  # A project's own link never reads our input.
        settings = settings_from(options, base=saved)
        session.require_columns(settings, columns_named(options))
        named = {name: options.get(name) for name in ("append", "sheet", "table", "query", "table_columns")}
        for source, _ in appended_files(settings_from(named, base=Settings(source=Source()))):
            session.note(each.to_json() for each in already_listed(saved, source))
            job_args["embed"] = job_args.get("embed") or is_piped(source.path or "")
        if earlier and options.get("append"):
            session.note(each.to_json() for each in left_behind(settings, runs, earlier))
        session.call("training.train", project=path, settings=settings, **job_args)
    return earlier.id if earlier else None


@contextmanager
def _locked(path: Path) -> Iterator[ProjectLock]:
    with ProjectLock(path) as lock:
        try:
            yield lock
        finally:
            if os.path.lexists(journal_of(path)):  # The worker was killed in a write, which opening rolls back.
                with suppress(Error):
                    ProjectStore.open(path).close()

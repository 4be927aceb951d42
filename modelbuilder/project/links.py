"""The paths in a project's settings: absolute in memory, relative to the project in its file."""

import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Literal

from modelbuilder.project.passwords import without_password
from modelbuilder.project.runs import RunRecord, TrialRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source

Reach = Literal["present", "missing", "unconfirmed"]


def data_sources(settings: Settings) -> list[Source]:
    """The data and the test data, where they are files or folders."""
    return [source for source in settings.all_sources if source.path]


def data_paths(settings: Settings) -> list[str]:
    return [source.path for source in data_sources(settings) if source.path]


def with_paths(settings: Settings, convert: Callable[[str], str]) -> Settings:
    """A copy with the data, the test data and an encoder's folder converted. An encoder's hub name is left alone.

    A database's address loses its password.
    """

    def converted(source: Source | None) -> Source | None:
        if source is None:
            return None
        database = source.database and without_password(source.database)
        return source.model_copy(update={"path": source.path and convert(source.path), "database": database})

    encoder = settings.training.encoder
    if encoder and (Path(encoder).is_absolute() or encoder.startswith(("./", "../"))):
        encoder = convert(encoder)
    sources = {purpose: converted(source) for purpose, source in settings.sources.items()}
    training = settings.training.model_copy(update={"encoder": encoder})
    changes = {"source": converted(settings.source), "sources": sources, "training": training}
    return settings.model_copy(update=changes)


def run_with_paths(run: RunRecord, convert: Callable[[str], str]) -> RunRecord:
    """The same for a run, whose trials may repeat its encoder's folder in their own settings."""
    settings = with_paths(run.settings, convert)
    before, after = run.settings.training.encoder, settings.training.encoder

    def converted(trial: TrialRecord) -> TrialRecord:
        changed = {name: after for name, value in trial.settings.items() if value == before}
        return trial.model_copy(update={"settings": trial.settings | changed})

    return run.model_copy(update={"settings": settings, "trials": [converted(trial) for trial in run.trials]})


def stored_path(path: str, folder: Path) -> str:
    """Starts with "./" or "../", unless the path is on another Windows drive."""
    absolute = Path(path).absolute()
    if not _elsewhere_on_network(absolute, folder):
        absolute = Path(os.path.realpath(absolute.parent), absolute.name)
    try:
        relative = Path(os.path.relpath(absolute, folder)).as_posix()
    except ValueError:
        return absolute.as_posix()
    return relative if relative.startswith("../") else f"./{relative}"


def found_path(stored: str, folder: Path) -> Path:
    """Where the link leads or, with nothing there, a file of the same name beside the project."""
    linked = Path(os.path.normpath(folder / stored))
    beside = folder / PurePosixPath(stored).name
    return beside if path_reach(linked, folder) == "missing" and path_reach(beside, folder) == "present" else linked


def reach(source: Source, folder: Path) -> Reach:
    """Whether a source named by the project in `folder` is there, and may be read without asking the user."""
    if source.database or not source.path:
        return "unconfirmed"
    state = path_reach(Path(source.path), folder)
    return "unconfirmed" if source.query and state == "present" else state


def path_reach(path: Path, folder: Path) -> Reach:
    if _elsewhere_on_network(path, folder):
        return "unconfirmed"
    try:
        return "present" if path.is_file() or path.is_dir() else "missing"  # A pipe or a device might never end.
    except OSError:
        return "missing"


def _elsewhere_on_network(path: Path, folder: Path) -> bool:
    """Windows sends the user's credentials to any server that a path names, on the first look."""
    return path.drive.startswith("\\\\") and path.drive.casefold() != folder.drive.casefold()

"""Adds a file's rows to a project's settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.updating import FILE_LISTED, FILES_LEFT_OUT
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.steps import Append


def appended_files(settings: Settings) -> list[tuple[Source, list[str]]]:
    """Return each appended file with the key that it replaces rows by, in order."""
    return [(settings.sources[step.table], step.key) for step in settings.appends]


def with_file_appended(
    settings: Settings, source: Source, key: Sequence[str] = (), place: int | None = None
) -> Settings:
    """Return the settings with a step that appends the source: that at `place`, that which does so, or a new one."""
    if same_table(source, settings.source):
        return settings
    table = settings.new_table_key("append") if place is None else settings.steps[place].tables[0]
    for at, step in enumerate(settings.steps if place is None else ()):
        if isinstance(step, Append) and same_table(source, settings.sources[step.table]):
            table, place, key = step.table, at, key or step.key
            source = settings.sources[table].model_copy(update=source.model_dump(exclude_defaults=True))
    name = Path(source.path or "").name + (f", {part}" if (part := source.sheet or source.table) else "")
    saved = next((step for step in settings.appends if step.table == table), Append(table=table))
    return settings.with_step(saved.model_copy(update={"name": name, "key": list(key)}), place, {table: source})


def with_column_names(settings: Settings, file: Source, names: Mapping[str, str]) -> Settings:
    """Return the settings with these as the appended file's own names for the data's columns."""
    for step in (each for each in settings.appends if same_table(file, settings.sources[each.table])):
        return settings.with_step(step.model_copy(update={"columns": dict(names)}), settings.steps.index(step))
    return settings


def column_names_in(runs: Sequence[RunRecord], file: Source) -> dict[str, str]:
    """Return the names that the appended file had for the data's columns in the latest run that read it."""
    had = ((step, run.settings.sources[step.table]) for run in runs for step in run.settings.appends)
    return next((step.columns for step, source in reversed([*had]) if same_table(file, source)), {})


def with_related_rows(settings: Settings, file: Source, join: str, source: Source) -> Settings:
    """Return the settings with `source` as the rows that came with the appended `file`, for the join of this name."""
    for step in (each for each in settings.appends if same_table(file, settings.sources[each.table])):
        key = step.related.get(join) or settings.new_table_key("related")
        changed = step.model_copy(update={"related": step.related | {join: key}})
        return settings.with_step(changed, settings.steps.index(step), {key: source})
    return settings


def with_related_rows_as_in(settings: Settings, file: Source, runs: Sequence[RunRecord]) -> Settings:
    """Return the settings with the related rows that came with the appended `file` in any of the runs."""
    for had in (run.settings for run in runs):
        for step in (each for each in had.appends if same_table(file, had.sources[each.table])):
            for join in (each.name for each in settings.joins if each.name in step.related):
                settings = with_related_rows(settings, file, join, had.sources[step.related[join]])
    return settings


def with_joins_as_in(settings: Settings, run: RunRecord | None) -> Settings:
    """Keep the keys and dates that were suggested for the run, since more rows could lead to others."""
    outcomes = {each.name: each for each in run.joins} if run else {}
    for step in run.settings.joins if run else ():
        if step in settings.steps and step.name in outcomes:
            settings = settings.with_step(outcomes[step.name].settle(step), settings.steps.index(step))
    return settings


def files_left_behind(
    settings: Settings, runs: Sequence[RunRecord], current: RunRecord
) -> list[tuple[Source, list[str]]]:
    """Return the files that runs after the current one appended, and that going back to it took out of the data."""
    left: list[tuple[Source, list[str]]] = []
    later = [run for run in runs if run.id > current.id and same_table(current.settings.source, run.settings.source)]
    for source, key in (each for run in later for each in appended_files(run.settings)):
        listed = (*appended_files(settings), *appended_files(current.settings), *left)
        if Path(source.path or "").is_file() and not any(same_table(source, each) for each, _ in listed):
            left.append((source, key))
    return left


def left_behind(settings: Settings, runs: Sequence[RunRecord], current: RunRecord) -> list[Diagnostic]:
    """Return a note that names those files, if there are any."""
    names = [Path(source.path or "").name for source, _ in files_left_behind(settings, runs, current)]
    return [FILES_LEFT_OUT(names=names, count=len(names), run=current.name)] if names else []


def already_listed(settings: Settings, source: Source) -> list[Diagnostic]:
    """Return a warning if the project reads this source already."""
    listed = [settings.source, *(each for each, _ in appended_files(settings))]
    return [FILE_LISTED(name=Path(source.path or "").name)] * any(same_table(source, each) for each in listed)


def same_table(first: Source | None, second: Source | None) -> bool:
    place = {"path", "database", "sheet", "table", "query", "table_columns"}
    return bool(first and second and first.model_dump(include=place) == second.model_dump(include=place))

"""Turns `--join` and the options that go with it into steps, and names of related tables into sources."""

import os
import re
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.project.appending import same_table, with_related_rows
from modelbuilder.project.passwords import split_address
from modelbuilder.project.path_problems import full_path
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.steps import Join

NamedTable = tuple[str, Any]  # The name, which may be empty, and the location.

_WITH_SHEET = re.compile(r"(?P<place>.+?\.\w+|.+://.+?)#(?P<sheet>[^/\\@]+)", re.DOTALL)
_LIKE_A_FILE = re.compile(r"[/\\]|\.[A-Za-z]\w{1,7}$")


def place_and_sheet(given: str | os.PathLike[str]) -> tuple[str, str | None]:
    """Split "book.xlsx#tickets", unless a file has that very name."""
    text = os.fspath(given)
    found = None if os.path.lexists(text) else _WITH_SHEET.fullmatch(text)
    return (found["place"], found["sheet"]) if found else (text, None)


def related_source(given: str | os.PathLike[str], beside: Source | None) -> Source:
    """Take a file, a database, either with "#" and a sheet or table, or the name of a sheet or table `beside` it."""
    place, sheet = place_and_sheet(given)
    if address := split_address(place)[0]:
        return Source(database=address, sheet=sheet)
    if beside and isinstance(given, str) and not (_LIKE_A_FILE.search(place) or os.path.lexists(place)):
        return Source(path=beside.path, database=beside.database, sheet=place)
    return Source(path=str(full_path(os.path.expanduser(place))), sheet=sheet)  # noqa: PTH111


def with_joins(settings: Settings, given: Mapping[str, list[Any]]) -> Settings:
    """A join takes the place of a saved one to a table of its name. Without any, the options change the saved ones."""
    names: list[str] = []
    tables = [
        pair for each in given.get("join", []) for pair in (each.items() if isinstance(each, Mapping) else [("", each)])
    ]
    if appended := given.get("append"):
        settings, tables = _with_newer_rows(settings, appended[-1], tables)
    for name, location in tables:
        source = related_source(location, settings.source)
        names.append(Join.free_name(str(name) or source.table_name, names))
        settings = _with_table(settings, names[-1], source)
    names = names or [step.name for step in settings.joins]
    for option in ("join_on", "join_before", "join_rows"):
        for name, value in zip_longest(names, given.get(option, [])):
            if name is None:
                advice = "Give it at most once for each --join, in their order."
                raise SETTING_INVALID.error(value=value, setting=f"--{option.replace('_', '-')}", advice=advice)
            if value is not None:
                step = next(each for each in settings.joins if each.name == name)
                changed = Join.model_validate(step.model_dump() | _fields(option, str(value).strip()))
                settings = settings.with_step(changed, settings.steps.index(step))
    return settings


def _with_newer_rows(settings: Settings, file: Source, tables: list[NamedTable]) -> tuple[Settings, list[NamedTable]]:
    """Add the tables' rows to those of the saved joins, by name or else in order. Return the tables left over too."""
    waiting, left_over = {step.name: step for step in settings.joins}, []
    sources = [related_source(location, file) for _, location in tables]
    names = [str(name) or source.table_name for (name, _), source in zip(tables, sources, strict=True)]
    unnamed = iter([name for name in waiting if name not in names])
    for table, source, name in zip(tables, sources, names, strict=True):
        if not (step := waiting.pop(name if name in waiting else next(unnamed, ""), None)):
            left_over.append(table)
        elif not same_table(source, settings.sources[step.table]):
            settings = with_related_rows(settings, file, step.name, source)
    return settings, left_over


def _with_table(settings: Settings, name: str, source: Source) -> Settings:
    saved = next((each for each in settings.joins if each.name == name), None)
    step = saved or Join(table=settings.new_table_key("join"), name=name)
    settings = settings.with_step(step, settings.steps.index(saved) if saved else None, {step.table: source})
    data = settings.source
    if data and source.sheet and (source.path, source.database) == (data.path, data.database) and not saved:
        return settings.patched({"source": {"related_sheets": [*data.related_sheets, source.sheet]}})
    return settings


def _fields(option: str, text: str) -> dict[str, Any]:
    first, equals, second = (part.strip() for part in text.partition("="))
    if option == "join_rows":
        return {"rows": text}
    if option == "join_on":
        return {"on": None if text in ("", "auto") else (first, second or first)}
    if text in ("", "auto", "none"):
        return {"before": text or "auto"}
    return {"before": (first, second if equals else first)}

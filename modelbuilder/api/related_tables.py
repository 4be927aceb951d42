"""Takes related tables from Python, where one may be a frame."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from modelbuilder.api.join_options import related_source
from modelbuilder.project.source import Source
from modelbuilder.project.steps import Join


class GivenTable(NamedTuple):
    name: str  # Empty unless it came in a dictionary.
    location: str | os.PathLike[str]
    is_frame: bool

    @property
    def name_for_training(self) -> str:
        """A file or a sheet has a name of its own, but a frame has none."""
        return self.name or "related" * self.is_frame


def located(given: Any, folder: Callable[[], Path]) -> list[GivenTable]:
    """Take one table, a list, or a dictionary by name. Frames are written into the folder, to be read as files are."""
    listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
    tables: list[GivenTable] = []
    for name, table in given.items() if isinstance(given, Mapping) else (("", each) for each in listed):
        if isinstance(table, str | os.PathLike):
            tables.append(GivenTable(str(name), table, False))
            continue
        from modelbuilder.api.frames import as_table, write_table

        write_table(as_table(table), path := folder() / f"dataframe-{os.urandom(6).hex()}.parquet")
        tables.append(GivenTable(str(name), path, True))
    return tables


def fresh_sources(tables: list[GivenTable], joins: list[Join], beside: Source | None) -> list[Source | None]:
    """Return the tables' sources in the order of the joins. Where they have names, those say which is which."""
    if not any(each.name for each in tables):
        return [related_source(each.location, beside) for each in tables]
    by_name = {each.name: related_source(each.location, beside) for each in tables}
    if unknown := by_name.keys() - {step.name for step in joins}:
        raise TypeError(f"no related table is named {min(unknown)!r}, only {[step.name for step in joins]}")
    return [by_name.get(step.name) for step in joins]

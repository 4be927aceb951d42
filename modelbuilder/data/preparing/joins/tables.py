"""Reads related tables, and gives their columns to the runtime without making a string for each row."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset, load_dataset
from modelbuilder.data.preparing.columns import read_by
from modelbuilder.data.preparing.joins.cut_off import is_named_as_date
from modelbuilder.data.reading.contents import Progress
from modelbuilder.data.reading.sources import list_parts, source_type
from modelbuilder.data.reading.table import TableReader
from modelbuilder.diagnostics import Diagnostic, Error, Fix
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND
from modelbuilder.diagnostics.catalogue.values import DATE_SERIAL
from modelbuilder.project.joins import sheet_for
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.runtime.joins.keys import Coded
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.folding import folded
from modelbuilder.runtime.step_values import Values

_ROWS_NAMED = 5
OPEN_OPTIONS = {"date-ambiguous": "date_order", "number-ambiguous": "decimal"}


def load_related(
    source: Source,
    name: str,
    beside: Source | None,
    progress: Progress = lambda *_: None,
    fresh: bool = False,
    date: str = "",
) -> Dataset:
    """Read the related table of this name. What the user said of the data `beside` it settles what it leaves open.

    The column `date` is read as dates even if it looks like numbers, as years and a spreadsheet's day counts do.
    """
    if source.sheet and beside and source.path == beside.path and source_type(source) in ("text", "parquet"):
        raise FILE_NOT_FOUND.error(path=source.sheet)  # The name was taken for a sheet's, since no file has it.
    try:
        table = load_dataset(source, None, progress, fresh, kept_as=name)
        doubts = {OPEN_OPTIONS[each.code] for each in table.diagnostics if each.code in OPEN_OPTIONS}
        said = {option: getattr(source, option) or getattr(beside, option, None) for option in doubts}
        dates = {each: ColumnChoice(kind="date") for each in _dates_as_numbers(table, date)}
        return (
            load_dataset(source.model_copy(update=said), dates, kept_as=name) if dates or any(said.values()) else table
        )
    except Error as problem:
        raise Error(*(about_table(each, name) for each in problem.diagnostics)) from problem


def _dates_as_numbers(table: Dataset, named: str) -> list[str]:
    """Return the named column, and any day counts with a date's name, which would otherwise escape the cut-off."""
    day_counts = (each.column or "" for each in table.diagnostics if each.title == DATE_SERIAL.title)
    columns = map(table.find, [*filter(None, [named]), *filter(is_named_as_date, day_counts)])
    return [
        each.name
        for each in columns
        if each and each.value_kind == "number" and not each.as_kind("date").unreadable.any()
    ]


def sheet_beside(file: Source, name: str) -> Source | None:
    """Return the file's sheet or table that has the related table's name, unless it is the one that is read."""
    with suppress(Error):  # Reading the file's own rows will say what is wrong with it.
        sheet = sheet_for(name, parts := list_parts(file))
        if sheet and len(parts) > 1 and folded(file.table or file.sheet or "") != folded(sheet):
            return Source(path=file.path, database=file.database, sheet=sheet)
    return None


def with_its_sheet(source: Source, name: str, rules: Sequence[ColumnRule]) -> Source:
    """Choose among a file's tables by the related table's name, or else by its columns."""
    if source.sheet or source.table or source.query or len(list_parts(source)) < 2:
        return source
    if named := sheet_beside(source, name):
        return named
    found = TableReader(source, {rule.name: rule.kind for rule in rules}, quick=True).format
    return source.model_copy(update={"sheet": found.get("sheet")})


def related_column(table: Dataset, name: str, column: str) -> Column:
    try:
        return table.column(column)
    except Error as problem:
        raise Error(about_table(problem.diagnostics[0], name)) from None


def about_table(finding: Diagnostic, name: str, key: str | None = None) -> Diagnostic:
    """Say which table is meant. Its rows and columns are not the data's, and its fixes go to `sources[key]`."""
    rows = f" (its rows {', '.join(map(str, finding.rows[:_ROWS_NAMED]))})" if finding.rows else ""
    fixes = []
    for fix in finding.fixes if key else ():
        patch = fix.patch or {}
        choices: dict[str, Any] = patch.get("source") or next(iter(patch.get("columns", {}).values()), {})
        if choices and choices.keys() <= Source.model_fields.keys():
            fixes.append(Fix(label=fix.label, patch={"sources": {key: choices}}))
    message = f'In the related table "{name}"{rows}: {finding.message}'
    return finding.model_copy(update={"message": message, "rows": None, "column": None, "fixes": fixes, "files": []})


def coded(column: Column, rule: ColumnRule) -> Coded:
    """Return the column's values by the rule, as scoring would read them."""
    read = read_by(column, rule)
    if rule.convention:
        return Coded(column.raw.codes, Values(rule.kind, read.text_values))
    return Coded(column.raw.codes, Values("text", np.array([*read.levels, ""], object)[read.text_levels]))

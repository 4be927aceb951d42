"""Reads related tables, and gives their columns to the runtime without making a string for each row."""

from typing import Any

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset, load_dataset
from modelbuilder.data.preparing.columns import read_by
from modelbuilder.data.reading.contents import Progress
from modelbuilder.data.reading.sources import source_type
from modelbuilder.diagnostics import Diagnostic, Error, Fix
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND
from modelbuilder.project.source import Source
from modelbuilder.runtime.joins.keys import Coded
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.step_values import Values

_ROWS_NAMED = 5
_OPEN = {"date-ambiguous": "date_order", "number-ambiguous": "decimal"}


def load_related(
    source: Source, name: str, beside: Source | None, progress: Progress = lambda *_: None, fresh: bool = False
) -> Dataset:
    """Read the related table of this name. What the user said of the data `beside` it settles what it leaves open."""
    if source.sheet and beside and source.path == beside.path and source_type(source) in ("text", "parquet"):
        raise FILE_NOT_FOUND.error(path=source.sheet)  # The name was taken for a sheet's, since no file has it.
    try:
        table = load_dataset(source, None, progress, fresh, kept_as=name)
        doubts = {_OPEN[each.code] for each in table.diagnostics if each.code in _OPEN}
        said = {option: getattr(source, option) or getattr(beside, option, None) for option in doubts}
        return load_dataset(source.model_copy(update=said), kept_as=name) if any(said.values()) else table
    except Error as problem:
        raise Error(*(about_table(each, name) for each in problem.diagnostics)) from problem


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
    return finding.model_copy(update={"message": message, "rows": None, "column": None, "fixes": fixes})


def coded(column: Column, rule: ColumnRule) -> Coded:
    """Return the column's values by the rule, as scoring would read them."""
    read = read_by(column, rule)
    if rule.convention:
        return Coded(column.raw.codes, Values(rule.kind, read.text_values))
    return Coded(column.raw.codes, Values("text", np.array([*read.levels, ""], object)[read.text_levels]))

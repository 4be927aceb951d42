"""Adds to a related table the rows that came with each appended file, such as next month's tickets."""

from collections.abc import Iterator, Sequence

import numpy as np

from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.hashes import row_hashes
from modelbuilder.data.interpreting.numbering import ID_NAME
from modelbuilder.data.preparing.appending.table import with_rows_of
from modelbuilder.data.preparing.joins.cut_off import event_date, lists_events
from modelbuilder.data.preparing.joins.tables import (
    OPEN_OPTIONS,
    about_table,
    related_column,
    sheet_beside,
    with_its_sheet,
)
from modelbuilder.diagnostics import Error
from modelbuilder.project.appending import same_table
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.project.steps import Append, Join

_NEARLY_ALL = 0.95


def with_added_rows(table: Dataset, its_keys: Sequence[str], join: Join, settings: Settings) -> Dataset:
    """Return the table with those rows. Each of its `parts` has the key of the appended file that it came with."""
    source = settings.sources[join.table]
    try:
        added = list(_added_tables(table, join, settings))
        if added and not same_table(source, settings.source):
            identity = _identity(table, its_keys, join)
            added = [(step.model_copy(update={"key": identity}), each) for step, each in added]
        return with_rows_of(table, source, added, None, _conventions(table), lambda *_: None)
    except Error as problem:
        raise Error(*(about_table(each, join.name) for each in problem.diagnostics)) from problem


def sheets_that_came(settings: Settings) -> list[Source]:
    """Return the appended files' sheets that add to a related table, although the settings do not name them."""
    pairs = ((step, join) for step in settings.appends for join in settings.joins if join.name not in step.related)
    return [sheet for step, join in pairs if (sheet := sheet_beside(settings.sources[step.table], join.name))]


def _added_tables(table: Dataset, join: Join, settings: Settings) -> Iterator[tuple[Append, Source]]:
    for step in settings.appends:
        file = settings.sources[step.table]
        if join.name in step.related:
            rules = [column.rule for column in table.columns]
            yield step, with_its_sheet(settings.sources[step.related[join.name]], join.name, rules)
        elif same_table(settings.sources[join.table], settings.source):
            yield step, file
        elif sheet := sheet_beside(file, join.name):
            yield step, sheet.model_copy(update={"decimal": file.decimal, "date_order": file.date_order})


def _conventions(table: Dataset) -> dict[str, ColumnChoice]:
    """Return choices that keep reading the table as it was read, which may rest on what was said of the data."""
    guessed = {each.column for each in table.diagnostics if each.code in OPEN_OPTIONS}
    options = {"number": "decimal", "date": "date_order"}
    settled = (each for each in table.columns if each.kind in options and each.name not in guessed)
    return {
        each.name: ColumnChoice.model_validate({options[each.kind]: each.rule.convention or None}) for each in settled
    }


def _identity(table: Dataset, its_keys: Sequence[str], join: Join) -> list[str]:
    """Return the columns that tell a newer version of a row, such as a ticket that was closed since, from a new row.

    An id counts only with the key and the date, since each export may number its rows from 1.
    """
    keys = [related_column(table, join.name, name) for name in its_keys]
    date = event_date([each for each in table.columns if each not in keys])
    names = [each.name for each in keys] + ([date.name] if date and lists_events(date) else [])
    different = len(np.unique(row_hashes(keys, np.arange(table.rows))))
    if join.rows == "one" or (join.rows == "auto" and different >= _NEARLY_ALL * table.rows):
        return names
    unique = (each for each in table.columns if each.distinct == table.rows and each not in keys)
    ids = [each.name for each in unique if each.kind == "id" or ID_NAME.search(each.name)]
    return [*names, ids[0]] if ids else []

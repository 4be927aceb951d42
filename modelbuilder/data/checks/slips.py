"""Rows whose cells stand under the wrong names. Training leaves out those that scoring would refuse."""

from dataclasses import replace

import numpy as np

from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.column import Column
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.runtime.cells import ColumnRule
from modelbuilder.runtime.slips import SlipFinder

_ROWS_FOR_A_CATEGORY = 5


def leave_out_slipped_rows(selection: Selection) -> None:
    dataset = selection.dataset
    keep = Fix(label="Train on them anyway", patch={"cleaning": {"drop_overlong_rows": False}})
    if dataset.overlong_rows:
        overlong = np.isin(dataset.row_numbers[selection.rows], dataset.overlong_rows)
        selection.leave_out(overlong, checks.ROWS_LEFT_OUT, why="more cells than the header", fixes=[keep])
    if dataset.short_rows:
        slipped = np.isin(dataset.row_numbers[selection.rows], dataset.short_rows)
        slipped[slipped] = _have_slipped(dataset.columns, selection.rows[slipped])
        why = "a cell too few, so that the rest stand under the wrong names"
        selection.leave_out(slipped, checks.ROWS_LEFT_OUT, why=why, fixes=[keep])


def _have_slipped(columns: list[Column], short: np.ndarray) -> np.ndarray:
    rules = {place: _without_strays(column, short) for place, column in enumerate(columns)}
    finder = SlipFinder(rules, len(columns), named=len(columns), lacking=0, row_names=False)
    values = {column.name: column.values(short) for column in columns if column.kind not in ("text", "id")}
    return finder.find(np.zeros(len(short)), values, lambda place, rows: columns[place].cells(short[rows]))


def _without_strays(column: Column, short: np.ndarray) -> ColumnRule:
    """A cell that slipped into a column of categories has become one of them, and must not vouch for itself."""
    if column.kind != "category":
        return column.rule
    counts = column.level_counts()
    in_short_rows = np.bincount(column.codes(short) + 1, minlength=len(counts) + 1)[1:]
    real = (counts > in_short_rows) | (counts >= _ROWS_FOR_A_CATEGORY)
    return replace(column.rule, categories=tuple(column.spelled(np.flatnonzero(real))))

"""Rows whose cells stand under the wrong names. Training leaves out those that scoring would refuse."""

from dataclasses import replace

import numpy as np

from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.column import Column
from modelbuilder.data.dataset import Dataset
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.runtime.cells import ColumnRule
from modelbuilder.runtime.slips import SlipFinder

_ROWS_FOR_A_CATEGORY = 5
_MOST_MISFITS = 200


def leave_out_slipped_rows(selection: Selection) -> None:
    dataset = selection.dataset
    keep = Fix(label="Train on them anyway", patch={"cleaning": {"drop_overlong_rows": False}})
    if dataset.overlong_rows:
        overlong = np.isin(dataset.row_numbers[selection.rows], dataset.overlong_rows)
        selection.leave_out(overlong, checks.ROWS_LEFT_OUT, why="more cells than the header", fixes=[keep])
    short = np.isin(dataset.row_numbers, dataset.short_rows)
    suspects = short | _with_a_rare_misfit(dataset)
    if (slipped := suspects[selection.rows]).any():
        rows = selection.rows[slipped]
        slipped[slipped] = _have_slipped(dataset.columns, rows, np.where(short[rows], 0, len(dataset.columns)))
        selection.leave_out(slipped, checks.ROWS_LEFT_OUT, why="cells under the wrong names", fixes=[keep])


def _with_a_rare_misfit(dataset: Dataset) -> np.ndarray:
    """Mark the rows with an unreadable cell. Where a column has many, they are remarks and not slips."""
    marked = np.zeros(dataset.rows, bool)
    for column in dataset.columns:
        if column.unreadable.any() and column.raw.counts[column.unreadable].sum() <= _MOST_MISFITS:
            marked |= column.unreadable[column.raw.codes]
    return marked


def _have_slipped(columns: list[Column], rows: np.ndarray, widths: np.ndarray) -> np.ndarray:
    rules = {place: _without_strays(column, rows) for place, column in enumerate(columns)}
    finder = SlipFinder(rules, len(columns), named=len(columns), lacking=0, row_names=False)
    values = {column.name: column.values(rows) for column in columns if column.kind not in ("text", "id")}
    return finder.find(widths, values, lambda place, some: columns[place].cells(rows[some]))


def _without_strays(column: Column, suspects: np.ndarray) -> ColumnRule:
    """A cell that slipped into a column of categories has become one of them, and must not vouch for itself."""
    if column.kind != "category":
        return column.rule
    counts = column.level_counts()
    in_suspects = np.bincount(column.codes(suspects) + 1, minlength=len(counts) + 1)[1:]
    real = (counts > in_suspects) | (counts >= _ROWS_FOR_A_CATEGORY)
    return replace(column.rule, categories=tuple(column.spelled(np.flatnonzero(real))))

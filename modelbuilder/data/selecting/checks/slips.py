"""Finds rows whose cells stand under the wrong names. Training leaves out those that scoring would refuse."""

from dataclasses import replace

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.selecting.draft import ExamplesDraft, cleaning_fix
from modelbuilder.runtime.header_names import Header
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.slips import SlipFinder

_ROWS_FOR_A_CATEGORY = 5
_MOST_MISFITS = 200


def leave_out_slipped_rows(draft: ExamplesDraft) -> None:
    if not draft.settings.cleaning.drop_overlong_rows:
        return
    dataset, keep = draft.dataset, cleaning_fix("Train on them anyway", drop_overlong_rows=False)
    overlong = np.isin(dataset.row_numbers[draft.rows], dataset.contents.overlong_rows)
    draft.leave_out(overlong, why="more cells than the header", fixes=[keep])
    short = np.isin(dataset.row_numbers, dataset.contents.short_rows)
    suspects = short | _with_a_rare_misfit(dataset)
    if (slipped := suspects[draft.rows]).any():
        rows = draft.rows[slipped]
        slipped[slipped] = _have_slipped(dataset.columns, rows, np.where(short[rows], 0, len(dataset.columns)))
        draft.leave_out(slipped, why="cells under the wrong names", fixes=[keep])


def _with_a_rare_misfit(dataset: Dataset) -> np.ndarray:
    """Mark the rows with an unreadable cell. Where a column has many, they are remarks and not slips."""
    marked = np.zeros(dataset.rows, bool)
    for column in dataset.columns:
        if column.unreadable.any() and column.raw.counts[column.unreadable].sum() <= _MOST_MISFITS:
            marked |= column.unreadable[column.raw.codes]
    return marked


def _have_slipped(columns: list[Column], rows: np.ndarray, widths: np.ndarray) -> np.ndarray:
    rules = {place: _without_strays(column, rows) for place, column in enumerate(columns)}
    finder = SlipFinder(rules, Header([column.name for column in columns]))
    values = {column.name: column.values(rows) for column in columns if column.kind not in ("text", "id")}
    return finder.find(widths, values, lambda place, some: columns[place].cells(rows[some]))


def _without_strays(column: Column, suspects: np.ndarray) -> ColumnRule:
    """Return the rule without the categories that only suspect rows have, so that no slip vouches for itself."""
    if column.kind != "category":
        return column.rule
    counts = column.level_counts()
    in_suspects = np.bincount(column.codes(suspects) + 1, minlength=len(counts) + 1)[1:]
    real = (counts > in_suspects) | (counts >= _ROWS_FOR_A_CATEGORY)
    return replace(column.rule, categories=tuple(column.spelled(np.flatnonzero(real))))

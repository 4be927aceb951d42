"""Finds rows that are there twice, and rows that differ only in their label."""

import numpy as np

from modelbuilder.data.interpreting.hashes import first_of_each, row_hashes
from modelbuilder.data.selecting.checks.copies import Copies, MatchingRows, find_copies
from modelbuilder.data.selecting.draft import ExamplesDraft, cleaning_fix
from modelbuilder.diagnostics.catalogue import checks

_ALARMING_SHARE = 0.01
_FIRST_COLUMNS = 30


def leave_out_duplicates(draft: ExamplesDraft) -> None:
    """Leave out repeated rows and conflicting ones, where the user has asked for it."""
    if draft.settings.cleaning.drop_duplicates:
        keep = cleaning_fix("Keep them", drop_duplicates=False)
        draft.leave_out(_repeat_whole_rows(draft), why="the same values as an earlier row", fixes=[keep])
    if draft.settings.cleaning.drop_conflicts and draft.inputs:
        keep = cleaning_fix("Keep them", drop_conflicts=False)
        conflicting = MatchingRows(draft.inputs, draft.label, draft.rows).conflicting()
        draft.leave_out(conflicting, why="a twin with another label", fixes=[keep])


def report_duplicates(draft: ExamplesDraft) -> Copies:
    """Report copies and conflicts, and return the copies, which validation keeps together."""
    inputs = draft.inputs
    # A wide table's first columns usually tell its rows apart.
    for columns in [inputs[:_FIRST_COLUMNS], inputs] if len(inputs) > _FIRST_COLUMNS else [inputs]:
        if np.diff(np.sort(row_hashes(columns, draft.rows))).all():
            return Copies()
    matching = MatchingRows(inputs, draft.label, draft.rows)
    copies = find_copies(matching, draft.unused_columns())
    if copies.units is not None:
        repeated = copies.units != np.arange(len(copies.units))
        # Rows with different ids may well be different customers, which must not be dropped.
        whole = repeated & _repeat_whole_rows(draft)
        fix = cleaning_fix("Keep only the first of each", drop_duplicates=True)
        draft.report(whole, checks.ROWS_DUPLICATED, fixes=[fix], severity="note" if _are_few(whole) else None)
        draft.report(repeated & ~whole, checks.ROWS_ALIKE)
    conflicting = matching.conflicting()
    # With a few coarse columns, different cases have the same inputs by chance, and that is no fault.
    by_chance = conflicting.any() and matching.inputs_are_coarse()
    fixes = [] if by_chance else [cleaning_fix("Leave these rows out", drop_conflicts=True)]
    severity = "note" if by_chance or _are_few(conflicting) else None
    draft.report(conflicting, checks.LABELS_CONFLICT, column=draft.label.name, fixes=fixes, severity=severity)
    return copies


def _are_few(marked: np.ndarray) -> bool:
    return len(marked) > 1_000 and marked.mean() < _ALARMING_SHARE


def _repeat_whole_rows(draft: ExamplesDraft) -> np.ndarray:
    """Mark the rows that equal an earlier one in every column, ids and ignored columns included."""
    columns = [draft.label if column.name == draft.label.name else column for column in draft.dataset.columns]
    return first_of_each(row_hashes(columns, draft.rows)) != np.arange(len(draft.rows))

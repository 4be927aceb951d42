"""Rows that are there twice, and rows that differ only in their label."""

import numpy as np

from modelbuilder.data.checks.copies import Copies, Twins, find_copies
from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.column import Column
from modelbuilder.data.hashes import first_of_each, row_hashes
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.project.source import Cleaning

_ALARMING_SHARE = 0.01
_FIRST_COLUMNS = 30


def drop_duplicates(selection: Selection, label: Column, inputs: list[Column], cleaning: Cleaning) -> None:
    """Leave out the rows that the user asked to have left out."""
    if cleaning.drop_duplicates:
        keep = Fix(label="Keep them", patch={"cleaning": {"drop_duplicates": False}})
        why = "the same values as an earlier row"
        selection.leave_out(_repeat_whole_rows(selection, label), checks.ROWS_LEFT_OUT, why=why, fixes=[keep])
    if cleaning.drop_conflicts and inputs:
        keep = Fix(label="Keep them", patch={"cleaning": {"drop_conflicts": False}})
        why = "a twin with another label"
        conflicting = _conflicting(Twins(inputs, label, selection.rows))
        selection.leave_out(conflicting, checks.ROWS_LEFT_OUT, why=why, fixes=[keep])


def check_duplicates(selection: Selection, label: Column, inputs: list[Column]) -> Copies:
    """Report copies and conflicts, and return the copies, which validation keeps together."""
    # A wide table's first columns usually tell its rows apart.
    for columns in [inputs[:_FIRST_COLUMNS], inputs] if len(inputs) > _FIRST_COLUMNS else [inputs]:
        if np.diff(np.sort(row_hashes(columns, selection.rows))).all():
            return Copies()
    used = {column.name for column in (label, *inputs)}
    others = [column for column in selection.dataset.columns if column.name not in used]
    twins = Twins(inputs, label, selection.rows)
    copies = find_copies(twins, others)
    if copies.units is not None:
        repeated = copies.units != np.arange(len(copies.units))
        # Rows with different ids may well be different customers, which must not be dropped.
        whole = repeated & _repeat_whole_rows(selection, label)
        fix = Fix(label="Keep only the first of each", patch={"cleaning": {"drop_duplicates": True}})
        selection.report(whole, checks.ROWS_DUPLICATED, fixes=[fix], severity="note" if _are_few(whole) else None)
        selection.report(repeated & ~whole, checks.ROWS_ALIKE)
    conflicting = _conflicting(twins)
    # With a few coarse columns, different cases have the same inputs by chance, and that is no fault.
    by_chance = conflicting.any() and twins.inputs_are_coarse()
    fixes = [] if by_chance else [Fix(label="Leave these rows out", patch={"cleaning": {"drop_conflicts": True}})]
    severity = "note" if by_chance or _are_few(conflicting) else None
    selection.report(conflicting, checks.LABELS_CONFLICT, column=label.name, fixes=fixes, severity=severity)
    return copies


def _are_few(marked: np.ndarray) -> bool:
    return len(marked) > 1_000 and marked.mean() < _ALARMING_SHARE


def _repeat_whole_rows(selection: Selection, label: Column) -> np.ndarray:
    """Mark the rows that equal an earlier one in every column, ids and ignored columns included."""
    columns = [label if column.name == label.name else column for column in selection.dataset.columns]
    return first_of_each(row_hashes(columns, selection.rows)) != np.arange(len(selection.rows))


def _conflicting(twins: Twins) -> np.ndarray:
    """Mark the rows whose inputs also come with another label."""
    return np.bincount(twins.same_inputs[~twins.repeated])[twins.same_inputs] > 1

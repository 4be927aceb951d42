"""Rows that are there twice, and rows that differ only in their label."""

import numpy as np

from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.column import Column
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.project.source import Cleaning

_MIX = np.uint64(0x9E3779B97F4A7C15)
_ALARMING_SHARE = 0.01
_FIRST_COLUMNS = 30


def check_duplicates(selection: Selection, label: Column, inputs: list[Column], cleaning: Cleaning) -> None:
    if not inputs or len(selection.rows) < 2:
        return
    same_inputs = np.zeros(len(selection.rows), np.uint64)
    for done, column in enumerate(inputs, start=1):
        same_inputs = _mixed(same_inputs, column, selection.rows)
        # A wide table's first columns usually tell its rows apart.
        if done in (_FIRST_COLUMNS, len(inputs)) and np.diff(np.sort(same_inputs)).all():
            return
    same_rows = _mixed(same_inputs, label, selection.rows)
    _, firsts = np.unique(same_rows, return_index=True)
    repeated = np.ones(len(same_rows), bool)
    repeated[firsts] = False
    _, group = np.unique(same_inputs, return_inverse=True)
    conflicting = np.bincount(group[firsts])[group] > 1
    # With a few coarse columns, different cases look alike by chance, and that is no fault.
    by_chance = _expected_pairs(selection, inputs) > 0.02 * (len(group) - group.max() - 1)

    def severity(marked: np.ndarray) -> str | None:
        return "note" if by_chance or (marked.mean() < _ALARMING_SHARE and len(marked) > 1_000) else None

    if cleaning.drop_duplicates:
        keep = Fix(label="Keep them", patch={"cleaning": {"drop_duplicates": False}})
        selection.leave_out(repeated, checks.ROWS_LEFT_OUT, why="the same values as an earlier row", fixes=[keep])
        conflicting = conflicting[~repeated]
    else:
        fix = Fix(label="Keep only the first of each", patch={"cleaning": {"drop_duplicates": True}})
        selection.report(repeated, checks.ROWS_DUPLICATED, fixes=[fix], severity=severity(repeated))
    if cleaning.drop_conflicts:
        keep = Fix(label="Keep them", patch={"cleaning": {"drop_conflicts": False}})
        selection.leave_out(conflicting, checks.ROWS_LEFT_OUT, why="a twin with another label", fixes=[keep])
    else:
        fixes = [] if by_chance else [Fix(label="Leave these rows out", patch={"cleaning": {"drop_conflicts": True}})]
        selection.report(
            conflicting, checks.LABELS_CONFLICT, column=label.name, fixes=fixes, severity=severity(conflicting)
        )


def _mixed(hashes: np.ndarray, column: Column, rows: np.ndarray) -> np.ndarray:
    if column.kind in ("number", "date"):
        values = (column.numbers(rows) + 0.0).view(np.uint64)
    else:
        values = column.codes(rows).astype(np.uint64)
    values ^= hashes
    values ^= values >> np.uint64(32)
    values *= _MIX
    values ^= values >> np.uint64(29)
    values += _MIX
    return values


def _expected_pairs(selection: Selection, inputs: list[Column]) -> float:
    """How many pairs of rows would agree in every input if the columns were independent."""
    count = selection.dataset.rows
    pairs = len(selection.rows) ** 2 / 2
    for column in inputs:
        counts = column.raw.counts.astype(np.float64)
        # A column whose values hardly repeat tells rows apart, and its repeats are the very duplicates in question.
        agreeing = np.sum(counts * (counts - 1)) / (count * (count - 1))
        fine = column.kind == "text" or (column.kind == "number" and len(counts) > count / 3 and len(inputs) > 1)
        pairs *= 0 if fine else agreeing
    return pairs

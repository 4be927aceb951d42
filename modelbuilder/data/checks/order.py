"""Rows that are not independent, for which a random split would promise more than real use delivers."""

import re

import numpy as np

from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.column import Column
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.project.settings import Validation

_FEWEST_ROWS = 50
_SAMPLE_ROWS = 50_000
_FEWEST_GROUPS = 10
_ENTITY = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|key|nr|no|number)$|patient|subject|customer|client|user|person|participant|account|"
    r"household|session|device|speaker|author|student|employee|machine|batch|kunde)|[a-z]I[Dd]$"
)


def check_order(
    selection: Selection, label: Column, inputs: list[Column], target: np.ndarray, validation: Validation
) -> None:
    if validation.method in ("time", "group") or len(target) < _FEWEST_ROWS:
        return
    columns = [column for column in selection.dataset.columns if column.name != label.name]
    groups = _check_groups(selection, columns, {column.name for column in inputs}, target)
    _check_time(selection, [column for column in columns if column.kind == "date"], target, groups)


def _check_time(selection: Selection, dates: list[Column], target: np.ndarray, grouped: bool) -> None:
    listed = selection.dataset.row_numbers[selection.rows[:20]]
    alike = _neighbours_alike(target[:_SAMPLE_ROWS])
    for column in dates:
        steps = np.diff(column.numbers(selection.rows[selection.sample(_SAMPLE_ROWS)]))
        forward, backward = np.sum(steps > 0), np.sum(steps < 0)
        if forward + backward >= 10 and min(forward, backward) <= 0.03 * (forward + backward):
            fix = Fix(label="Test on the latest rows", patch={"validation": {"method": "time", "column": column.name}})
            # Most exports are sorted by date. It matters when the label moves with time.
            severity = None if alike > 0.3 else "note"
            selection.diagnostics.append(
                checks.ORDERED_IN_TIME(column=column.name, rows=listed, fixes=[fix], severity=severity)
            )
            return
    steps = np.diff(target[:_SAMPLE_ROWS])
    sorted_by_label = np.all(steps >= 0) or np.all(steps <= 0)
    if target.dtype.kind == "f" and alike > 0.6 and not sorted_by_label and not grouped:
        fix = Fix(label="Test on the last rows", patch={"validation": {"method": "time", "column": None}})
        selection.diagnostics.append(checks.ORDERED_ROWS(rows=listed, fixes=[fix]))


def _neighbours_alike(target: np.ndarray) -> float:
    return _likeness(target[1:], target[:-1], target)


def _likeness(first: np.ndarray, second: np.ndarray, target: np.ndarray) -> float:
    """1 if the pairs have the same label, 0 if they are no closer than any two rows."""
    if target.dtype.kind == "f":
        scale = np.abs(target).max() or 1
        apart, anyhow = np.mean(((first - second) / scale) ** 2), 2 * np.var(target / scale)
    else:
        apart, anyhow = np.mean(first != second), 1 - np.sum((np.bincount(target) / len(target)) ** 2)
    return float(1 - apart / anyhow) if anyhow > 0 else 0.0


def _check_groups(selection: Selection, columns: list[Column], used: set[str], target: np.ndarray) -> bool:
    """Many small groups of rows that share much of their label, under a name or in runs that suggest one source each."""
    rows, target = selection.rows[:_SAMPLE_ROWS], target[:_SAMPLE_ROWS]
    best: tuple[float, Column, np.ndarray, bool] | None = None
    for column in columns:
        named = _ENTITY.search(column.name) is not None
        possible = column.kind == "category" or (column.kind == "number" and named)
        if not possible or not _FEWEST_GROUPS <= len(column.raw.texts) <= selection.dataset.rows * 0.7:
            continue
        codes = column.codes(rows)
        order = np.argsort(codes, kind="stable")
        paired = (np.diff(codes[order]) == 0) & (codes[order][1:] >= 0)
        groups = len(rows) - int(paired.sum())
        if groups < _FEWEST_GROUPS or paired.sum() < _FEWEST_ROWS / 2:
            continue
        in_runs = np.count_nonzero(np.diff(codes)) < 1.2 * groups
        small = len(rows) / groups <= 50 and groups >= 2 * _FEWEST_GROUPS
        likeness = _likeness(target[order][1:][paired], target[order][:-1][paired], target)
        coded = sum(any(map(str.isdigit, level)) for level in column.spelled(np.arange(_FEWEST_GROUPS - 1))) > 7
        if (likeness > 0.3 and (named or (small and (in_runs or coded)))) or (named and small and in_runs):
            if best is None or likeness > best[0]:
                best = (likeness, column, rows[codes == codes[order][1:][paired][0]], named)
    if best is None:
        return False
    likeness, column, example, named = best
    fix = Fix(label="Keep each group together", patch={"validation": {"method": "group", "column": column.name}})
    severity = None if likeness > (0.3 if named else 0.6) and column.name in used else "note"
    listed = selection.dataset.row_numbers[example]
    selection.diagnostics.append(
        checks.ROWS_GROUPED(column=column.name, groups=column.distinct, rows=listed, fixes=[fix], severity=severity)
    )
    return True

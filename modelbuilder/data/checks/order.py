"""Rows that are not independent, for which a random split would promise more than real use delivers."""

import re
from dataclasses import dataclass

import numpy as np

from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.column import Column
from modelbuilder.diagnostics import Fix, Severity
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.project.settings import SPLIT_ROLES, ValidationSettings

_FEWEST_ROWS = 50
_SAMPLE_ROWS = 50_000
_FEWEST_GROUPS = 10
_ENTITY = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|key|nr|no|number)$|patient|subject|customer|client|user|person|participant|account|"
    r"household|session|device|speaker|author|student|employee|machine|batch|kunde)|[a-z]I[Dd]$"
)


def check_order(
    selection: Selection, label: Column, inputs: list[Column], target: np.ndarray, validation: ValidationSettings
) -> None:
    if validation.method in ("time", "group") or len(target) < _FEWEST_ROWS:
        return
    columns = [column for column in selection.dataset.columns if column.name != label.name]
    groups = _check_groups(selection, columns, {column.name for column in inputs}, target)
    _check_time(selection, [column for column in columns if column.kind == "date"], target, groups)


def _check_time(selection: Selection, dates: list[Column], target: np.ndarray, grouped: bool) -> None:
    listed = selection.dataset.row_numbers[selection.rows[:20]]
    target, rows = target[:_SAMPLE_ROWS], selection.rows[selection.sample(_SAMPLE_ROWS)]
    alike = _likeness(target[1:], target[:-1], target)
    for column in dates:
        steps = np.diff(column.numbers(rows))
        forward, backward = np.sum(steps > 0), np.sum(steps < 0)
        if forward + backward >= 10 and min(forward, backward) <= 0.03 * (forward + backward):
            fix = Fix(label="Test on the latest rows", patch=_split_by("time", column.name))
            # Most exports are sorted by date. It matters when the label moves with time.
            severity: Severity | None = None if alike > 0.3 else "note"
            selection.diagnostics.append(
                checks.ORDERED_IN_TIME(column=column.name, rows=listed, fixes=[fix], severity=severity)
            )
            return
    steps = np.diff(target)
    sorted_by_label = np.all(steps >= 0) or np.all(steps <= 0)
    if target.dtype.kind == "f" and alike > 0.6 and not sorted_by_label and not grouped:
        fix = Fix(label="Test on the last rows", patch=_split_by("time", None))
        selection.diagnostics.append(checks.ORDERED_ROWS(rows=listed, fixes=[fix]))


def _likeness(first: np.ndarray, second: np.ndarray, target: np.ndarray) -> float:
    """1 if the pairs have the same label, 0 if they are no closer than any two rows."""
    if target.dtype.kind == "f":
        scale = np.abs(target).max() or 1
        apart, anyhow = np.mean(((first - second) / scale) ** 2), 2 * np.var(target / scale)
    else:
        apart, anyhow = np.mean(first != second), 1 - np.sum((np.bincount(target) / len(target)) ** 2)
    return float(1 - apart / anyhow) if anyhow > 0 else 0.0


@dataclass
class _Groups:
    column: Column
    likeness: float
    named: bool  # Like a customer or a device.
    example: np.ndarray  # The rows of one group.


def _check_groups(selection: Selection, columns: list[Column], used: set[str], target: np.ndarray) -> bool:
    rows, target = selection.rows[:_SAMPLE_ROWS], target[:_SAMPLE_ROWS]
    repeating = [each for each in columns if _FEWEST_GROUPS <= len(each.raw.texts) <= 0.7 * selection.dataset.rows]
    found = [groups for column in repeating if (groups := _groups_by(column, rows, target))]
    if not found:
        return False
    best = max(found, key=lambda groups: groups.likeness)
    name, listed = best.column.name, selection.dataset.row_numbers[best.example]
    fix = Fix(label="Keep each group together", patch=_split_by("group", name))
    misleading = best.likeness > (0.3 if best.named else 0.6) and name in used
    selection.diagnostics.append(
        checks.ROWS_GROUPED(
            column=name, groups=best.column.distinct, rows=listed, fixes=[fix], severity=None if misleading else "note"
        )
    )
    return True


def _groups_by(column: Column, rows: np.ndarray, target: np.ndarray) -> _Groups | None:
    """Any good category groups like labels. It takes a name, codes or runs of rows to suggest one source each."""
    named = _ENTITY.search(column.name) is not None
    if column.kind != "category" and not (column.kind == "number" and named):
        return None
    codes = column.codes(rows)
    in_runs = np.count_nonzero(np.diff(codes)) < 1.2 * np.count_nonzero(np.bincount(codes + 1))
    first_levels = column.spelled(np.arange(min(column.distinct, _FEWEST_GROUPS)))
    if not (named or in_runs or all(any(map(str.isdigit, level)) for level in first_levels)):
        return None
    order = np.argsort(codes, kind="stable")
    paired = (np.diff(codes[order]) == 0) & (codes[order][1:] >= 0)
    count = len(rows) - int(paired.sum()) - int(np.sum(codes < 0))
    if count < _FEWEST_GROUPS or paired.sum() < _FEWEST_ROWS / 2:
        return None
    likeness = _likeness(target[order][1:][paired], target[order][:-1][paired], target)
    small = len(rows) / count <= 50 and count >= 2 * _FEWEST_GROUPS
    if (likeness > 0.3 and (named or small)) or (named and small and in_runs):
        return _Groups(column, likeness, named, rows[codes == codes[order][1:][paired][0]])
    return None


def _split_by(method: str, column: str | None) -> dict[str, object]:
    return {"validation": {"method": method}, "roles": {SPLIT_ROLES[method]: column}}

"""Finds rows that are not independent, for which a random split would promise more than real use delivers."""

import re

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.data.selecting.sampling import random_sample
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.project.settings import SPLIT_ROLES

_FEWEST_ROWS = 50
_SAMPLE_ROWS = 50_000
_FEWEST_GROUPS = 10
_ENTITY_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|key|nr|no|number)$|patient|subject|customer|client|user|person|participant|account|"
    r"household|session|device|speaker|author|student|employee|machine|batch|kunde)|[a-z]I[Dd]$"
)


def report_dependent_rows(draft: ExamplesDraft) -> None:
    """Suggest validating by group or by time, where the rows come in groups or in order."""
    if draft.settings.validation.method not in SPLIT_ROLES and len(draft.rows) >= _FEWEST_ROWS:
        columns = [column for column in draft.dataset.columns if column.name != draft.label.name]
        grouped = _report_groups(draft, columns)
        _report_time_order(draft, [column for column in columns if column.kind == "date"], grouped)


def _report_time_order(draft: ExamplesDraft, dates: list[Column], grouped: bool) -> None:
    target, rows = draft.target[:_SAMPLE_ROWS], draft.rows[random_sample(len(draft.rows), _SAMPLE_ROWS)]
    alike, listed = _likeness(draft, target[1:], target[:-1]), draft.first_row_numbers()
    for column in dates:
        steps = np.diff(column.numbers(rows))
        forward, backward = np.sum(steps > 0), np.sum(steps < 0)
        if forward + backward >= 10 and min(forward, backward) <= 0.03 * (forward + backward):
            fix = _split_fix("Test on the latest rows", "time", column.name)
            severity = None if alike > 0.3 else "note"  # Sorting by date matters when the label moves with time.
            draft.add(checks.ORDERED_IN_TIME, column=column.name, rows=listed, fixes=[fix], severity=severity)
            return
    steps = np.diff(target)
    sorted_by_label = np.all(steps >= 0) or np.all(steps <= 0)
    if draft.predicts_number and alike > 0.6 and not sorted_by_label and not grouped:
        draft.add(checks.ORDERED_ROWS, rows=listed, fixes=[_split_fix("Test on the last rows", "time")])


def _likeness(draft: ExamplesDraft, first: np.ndarray, second: np.ndarray) -> float:
    """Return 1 if these pairs of targets are equal, and 0 if they are no closer than any two rows' are."""
    target = draft.target[:_SAMPLE_ROWS]
    if draft.predicts_number:
        scale = np.abs(target).max() or 1
        apart, anyhow = np.mean(((first - second) / scale) ** 2), 2 * np.var(target / scale)
    else:
        apart, anyhow = np.mean(first != second), 1 - np.sum((np.bincount(target) / len(target)) ** 2)
    return float(1 - apart / anyhow) if anyhow > 0 else 0.0


def _report_groups(draft: ExamplesDraft, columns: list[Column]) -> bool:
    """Report the column whose groups have the most alike labels, and return whether there is one."""
    repeating = [each for each in columns if _FEWEST_GROUPS <= len(each.raw.texts) <= 0.7 * draft.dataset.rows]
    found = {column: groups for column in repeating if (groups := _groups_by(draft, column))}
    if not found:
        return False
    best = max(found, key=lambda column: found[column][0])
    name, (likeness, listed) = best.name, found[best]
    misleading = likeness > (0.3 if _ENTITY_NAME.search(name) else 0.6) and best not in draft.unused_columns()
    fix, severity = _split_fix("Keep each group together", "group", name), None if misleading else "note"
    draft.add(checks.ROWS_GROUPED, column=name, groups=best.distinct, rows=listed, fixes=[fix], severity=severity)
    return True


def _groups_by(draft: ExamplesDraft, column: Column) -> tuple[float, np.ndarray] | None:
    """Return the likeness of labels within the column's groups and one group's row numbers, if it marks groups.

    Any good category groups like labels. It takes a name, codes or runs of rows to suggest one source for each group.
    """
    named = _ENTITY_NAME.search(column.name) is not None
    if column.kind != "category" and not (column.kind == "number" and named):
        return None
    rows = draft.rows[:_SAMPLE_ROWS]
    codes = column.codes(rows)
    in_runs = np.count_nonzero(np.diff(codes)) < 1.2 * np.count_nonzero(np.bincount(codes + 1))
    first_levels = column.spelled(np.arange(min(column.distinct, _FEWEST_GROUPS)))
    if not (named or in_runs or all(any(map(str.isdigit, level)) for level in first_levels)):
        return None
    order = np.argsort(codes, kind="stable")
    paired = (np.diff(codes[order]) == 0) & (codes[order][1:] >= 0)
    later, earlier = order[1:][paired], order[:-1][paired]
    count = len(rows) - len(later) - int(np.sum(codes < 0))
    if count < _FEWEST_GROUPS or len(later) < _FEWEST_ROWS / 2:
        return None
    likeness = _likeness(draft, draft.target[later], draft.target[earlier])
    small = len(rows) / count <= 50 and count >= 2 * _FEWEST_GROUPS
    if (likeness > 0.3 and (named or small)) or (named and small and in_runs):
        return likeness, draft.dataset.row_numbers[rows[codes == codes[later[0]]]]
    return None


def _split_fix(label: str, method: str, column: str | None = None) -> Fix:
    return Fix(label=label, patch={"validation": {"method": method}, "roles": {SPLIT_ROLES[method]: column}})

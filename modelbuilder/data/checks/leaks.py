"""Columns that give the label away. A column that merely predicts it well is the point of training, not a leak."""

import math
from itertools import combinations

import numpy as np

from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.column import Column
from modelbuilder.data.findings import column_fix
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue import checks

_SAMPLE_ROWS = 4_000
_FEWEST_ROWS = 20
_NEARLY_ALL = 0.98
_ROUNDING = 1e-3  # Of the label's spread: what writing few digits can explain.
_MOST_TERMS = 6
_COLUMNS_SUMMED = 150


def check_leaks(selection: Selection, label: Column, inputs: list[Column], target: np.ndarray) -> None:
    sample = selection.sample(_SAMPLE_ROWS if len(inputs) < 500 else _SAMPLE_ROWS // 8)
    rows, target = selection.rows[sample], target[sample]
    if len(rows) < _FEWEST_ROWS or np.all(target == target[0]):
        return
    numeric = label.kind == "number"
    leaks = [each for each in inputs if (_gives_number if numeric else _gives_class)(each, rows, target)]
    listed = selection.dataset.row_numbers[selection.rows[:20]]
    for column in leaks:
        fix = column_fix("Leave it out", column.name, role="ignore")
        selection.diagnostics.append(
            checks.COLUMN_LEAKS(column=column.name, label=label.name, rows=listed, fixes=[fix])
        )
    others = [each for each in inputs if each.kind == "number" and each not in leaks]
    if numeric and (names := [each.name for each in _summing_to(target, others, rows)]):
        fix = Fix(label="Leave them out", patch={"columns": {name: {"role": "ignore"} for name in names}})
        selection.diagnostics.append(
            checks.SUM_LEAKS(column=names[0], names=names, label=label.name, rows=listed, fixes=[fix])
        )


def _gives_number(column: Column, rows: np.ndarray, target: np.ndarray) -> bool:
    if column.kind != "number":
        return column.kind == "category" and _is_lookup(column.codes(rows), np.unique(target, return_inverse=True)[1])
    numbers = column.numbers(rows)
    known = ~np.isnan(numbers) if column.missing else slice(None)
    x, y = numbers[known], target[known]
    if len(x) < max(_FEWEST_ROWS, len(rows) / 4):
        return False
    order = x.argsort()
    ascending, beside = x[order], y[order]
    steps, moved = beside[1:] - beside[:-1], ascending[1:] > ascending[:-1]
    rising, falling = np.count_nonzero(moved & (steps > 0)), np.count_nonzero(moved & (steps < 0))
    if rising + falling < _FEWEST_ROWS - 1:
        return _is_lookup(np.unique(numbers, return_inverse=True)[1], np.unique(target, return_inverse=True)[1])
    # The same quantity in other units, as a logarithm or as a rank: sorting by one sorts the other.
    tied_apart = np.count_nonzero(steps) - rising - falling
    if min(rising, falling) + tied_apart <= (1 - _NEARLY_ALL) * (rising + falling):
        return True
    x = x if max(-ascending[0], ascending[-1]) < 1e100 else x.clip(-1e100, 1e100)
    x, y = x - x.sum() / len(x), y - y.sum() / len(y)
    if abs(x @ y) < 0.8 * math.sqrt(x @ x) * math.sqrt(y @ y):
        return False
    return _fits_exactly(x[:, None], y, rounded=_is_whole(numbers[known]))


def _is_whole(numbers: np.ndarray) -> bool:
    return bool(np.all(numbers == np.round(numbers)))


def _fits_exactly(terms: np.ndarray, y: np.ndarray, rounded: bool = False) -> bool:
    """Whether a straight line holds for nearly all rows. It is fitted twice, the second time without the worst."""
    design = np.column_stack([terms, np.ones(len(y))])
    close = np.ones(len(y), bool)
    for _ in range(2):
        slopes = np.linalg.lstsq(design[close], y[close])[0]
        errors = np.abs(design @ slopes - y)
        close = errors <= np.quantile(errors, 0.9)
    spread = np.mean(np.abs(y - np.median(y)))
    allowed = max(_ROUNDING * spread, min(0.55 * abs(slopes[0]), 0.02 * spread) if rounded else 0)
    # A label that is nearly always the same would be fitted by any line.
    return bool(np.mean(errors <= allowed) >= 0.95 and np.ptp(y[errors <= allowed]) > spread)


def _gives_class(column: Column, rows: np.ndarray, target: np.ndarray) -> bool:
    if column.kind == "text":
        return False
    if column.missing and _is_lookup(column.is_missing(rows).astype(int), target):
        return True
    if column.kind == "category":
        return _is_lookup(column.codes(rows), target)
    numbers = column.numbers(rows)
    if len(column.raw.texts) <= 2 * (target.max() + 1):
        return _is_lookup(np.unique(numbers, return_inverse=True)[1], target)
    # Classes cut from this column: each has a range of its own, with no overlap at all.
    known = np.flatnonzero(~np.isnan(numbers))
    order = known[np.argsort(numbers[known])]
    changes = np.flatnonzero(np.diff(target[order]))
    counts = np.bincount(target[known], minlength=1)
    if (
        len(known) < 0.9 * len(rows)
        or len(changes) >= np.count_nonzero(counts)
        or len(known) - counts.max() < _FEWEST_ROWS
    ):
        return False
    return bool(np.all(numbers[order][changes] < numbers[order][changes + 1]))


def _is_lookup(codes: np.ndarray, target: np.ndarray) -> bool:
    """Whether the other rows with a row's code nearly always tell its target, where guessing does not."""
    codes, width = codes.astype(np.int64) + 1, int(target.max()) + 1
    pairs, together = np.unique(codes * width + target, return_counts=True)
    best = np.zeros(codes.max() + 1, np.int64)
    np.maximum.at(best, pairs // width, together)
    sizes = np.bincount(codes)
    judged = sizes[sizes > 1].sum()
    wrong, wrong_by_guessing = judged - best[sizes > 1].sum(), len(target) - np.bincount(target).max()
    # A code for every few rows marks groups, which is another finding.
    few_codes = np.count_nonzero(sizes) <= max(3 * width, 10) and judged >= 0.9 * len(target)
    return bool(few_codes and wrong_by_guessing >= 5 and wrong <= 0.01 * wrong_by_guessing)


def _summing_to(target: np.ndarray, columns: list[Column], rows: np.ndarray) -> list[Column]:
    """A few columns that, added or subtracted, give the label."""
    rows, target = rows[:: len(rows) // 1_000 + 1], target[:: len(rows) // 1_000 + 1]
    if len(columns) < 2:
        return []
    table = np.nan_to_num(np.array([column.numbers(rows) for column in columns]).T).clip(-1e100, 1e100)
    centred, y = table - table.mean(axis=0), target - target.mean()
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    likeliest = np.argsort(-np.abs(y @ centred))[: min(_COLUMNS_SUMMED, len(rows) // 3)]
    design = np.column_stack([table[:, likeliest], np.ones(len(rows))])
    scale = np.maximum(np.abs(design).max(axis=0), 1e-300)
    close = np.ones(len(rows), bool)
    for _ in range(3):  # Rows that break the rule would blur the slopes.
        scaled = design[close] / scale
        gram = scaled.T @ scaled + 1e-9 * np.eye(len(scale))
        slopes = np.linalg.solve(gram, scaled.T @ target[close]) / scale
        errors = np.abs(design @ slopes - target)
        close = errors <= np.quantile(errors, 0.9)
    spread = np.mean(np.abs(target - np.median(target)))
    if np.median(errors) > 0.02 * spread:
        return []
    # Columns that are sums of each other share the slopes, so the terms are sought among the largest.
    effect = np.abs(slopes[:-1]) * table[:, likeliest].std(axis=0)
    ranked = [place for place in np.argsort(-effect)[:8] if effect[place] > 1e-4 * spread]
    for count in range(2, min(len(ranked), _MOST_TERMS + 2) + 1):
        for places in combinations(ranked, count):
            terms = design[:, places]
            rest = target - terms @ np.sign(slopes[list(places)])
            if np.mean(np.abs(rest - np.median(rest)) <= max(_ROUNDING * spread, min(0.011, 0.02 * spread))) >= 0.95:
                return [columns[place] for place in sorted(likeliest[list(places)])]
    return []

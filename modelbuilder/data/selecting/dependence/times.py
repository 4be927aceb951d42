"""Finds the columns that may stand for time, and has the probe measure drift along them or along the rows."""

from collections.abc import Sequence

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.sampling import random_sample
from modelbuilder.data.selecting.dependence import headings
from modelbuilder.data.selecting.dependence.labelled_rows import FEWEST_ROWS, LabelledRows
from modelbuilder.data.selecting.probe.memory import NO_GAP, Gap
from modelbuilder.runtime.parsing.dates import DAY
from modelbuilder.runtime.parsing.numerals import are_whole

_MOST_SUSPECTS = 3
_FEWEST_MOMENTS = 4
_MOSTLY, _NEARLY_ALL = 0.9, 0.97
_CYCLES = (7, 12, 24, 31)  # Weekdays, months, hours and days of the month end at these.
_FAINT_LIKENESS = 0.02
_YEAR, _FEW_YEARS = 365.25, 5
_SORTED_COLUMNS_SOUGHT = 200


def suspected_times(data: LabelledRows, columns: Sequence[Column]) -> list[Column]:
    """Return the few columns that most likely say when a row came about: dates, then counted time, then row numbers."""
    names = [column.name for column in columns]
    dates = [each for each in columns if each.kind == "date"]
    counted = [each for each in columns if each.kind == "number" and _counts_time(each, names)]
    numbered = [each.as_kind("number") for each in columns if each.kind == "id" and each.value_kind == "number"][:1]
    suspects: list[Column] = []
    sample = data.rows[random_sample(len(data), 2_000)]
    for column in [*dates, *counted, *filter(_is_running_number, numbered)]:
        times = column.numbers(sample)
        known = times[~np.isnan(times)]
        if len(known) < _MOSTLY * len(times):
            continue
        if headings.names_no_moment(column.name, column.kind == "date" and np.ptp(known) < _FEW_YEARS * _YEAR * DAY):
            continue
        counts = np.unique_counts(known).counts
        if len(counts) < _FEWEST_MOMENTS or counts.max() > len(known) / 2:
            continue
        if not any(_go_together(times, each.numbers(sample), 0.98) for each in suspects):
            suspects.append(column)
        if len(suspects) == _MOST_SUSPECTS:
            break
    return suspects


def follows_the_rows(data: LabelledRows, column: Column) -> bool:
    sample = random_sample(len(data), 2_000)
    return _go_together(sample, column.numbers(data.rows[sample]), 0.9)


def measure_drift(data: LabelledRows, column: Column | None, is_time: bool, units: np.ndarray | None) -> Gap | None:
    """Measure along the column, or else along the rows. None: too few rows have a time, or they were only sorted.

    A column that `is_time` needs no such doubt. `units` are subjects, whose likeness must not pass for drift.
    """
    times = np.arange(len(data), dtype=np.float64) if column is None else column.numbers(data.rows)
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(times)))
    in_order = np.arange(len(data)) if column is None else shuffled[np.argsort(times[shuffled])]
    if len(in_order) < FEWEST_ROWS or (not is_time and _is_sorted(data, in_order, column)):
        return None
    # Bursts of a class show without a model, which saves the most time where it is slowest: on texts and rare classes.
    if not is_time and not data.numeric and data.likeness(in_order[:-1], in_order[1:]) < _FAINT_LIKENESS:
        return NO_GAP
    sample = data.stretches(in_order)
    rows, times = data.rows[sample], times[sample]
    # The linear model would carry a trend on from any column that moves with time, which trees cannot.
    clocks = {each.name for each in data.inputs if each.is_ordered and _go_together(times, each.numbers(rows), 0.9)}
    calendar = _calendar(times / DAY) if column and column.kind == "date" else np.zeros((len(rows), 0), np.float32)
    subjects = np.arange(len(sample)) if units is None else np.unique(units[sample], return_inverse=True)[1]
    gap = data.probe(sample, without=clocks).by_time(times, calendar, subjects, forward=is_time and units is None)
    return gap if is_time else gap._replace(outdated=0.0)


def _counts_time(column: Column, names: list[str]) -> bool:
    """Return whether the numbers are years, or evenly used steps of time that do not come round again."""
    is_year = headings.names_a_year(column.name, names)
    if not is_year and not headings.names_counted_time(column.name):
        return False
    values, counts = column.values_and_counts()
    if len(values) < _FEWEST_MOMENTS:
        return False
    low, high = values.min(), values.max()
    if is_year:
        return bool(low >= 1800 and high <= 2100)
    if low >= 1e5:  # A Unix time, or a month such as 202401.
        return True
    if not are_whole(values) or (low <= 1 and high + 1 - low in _CYCLES):
        return False
    # Durations, such as the time until a relapse, crowd at one end.
    middle = np.average(values, weights=counts)
    return bool(len(values) > 0.5 * (high - low) and abs(middle - (low + high) / 2) < 0.1 * (high - low))


def _is_running_number(column: Column) -> bool:
    values = column.values_and_counts()[0]
    return bool(len(values)) and np.ptp(values) < 20 * len(values)


def _go_together(first: np.ndarray, second: np.ndarray, closely: float) -> bool:
    known = ~np.isnan(first + second)
    a, b = (each[known].clip(-1e50, 1e50) for each in (first, second))
    if len(a) < len(first) / 2:
        return False
    a, b = a - a.mean(), b - b.mean()
    return bool(abs(a @ b) > closely * np.sqrt((a @ a) * (b @ b)))


def _is_sorted(data: LabelledRows, in_order: np.ndarray, axis: Column | None) -> bool:
    """Return whether the label or an input has put the rows in this order, in one run or in several."""
    steps = random_sample(len(in_order) - 1, 3_000)
    before, after = in_order[steps], in_order[steps + 1]
    changes = data.target[in_order[1:]] - data.target[in_order[:-1]]
    if data.numeric and _go_one_way(changes, share=_MOSTLY):
        return True
    changed = np.flatnonzero(changes)
    if not data.numeric and len(changed) < 3 * (data.target.max() + 1):
        return True
    at_changes = changed[random_sample(len(changed), 1_000)]
    for column in data.inputs[:_SORTED_COLUMNS_SOUGHT]:
        if column.kind == "text" or (axis and column.name == axis.name):
            continue
        values = column.numbers if column.is_ordered else column.codes
        moves = np.nan_to_num(values(data.rows[after]) - values(data.rows[before]))
        many = len(column.raw.texts) > 10
        if many and column.is_ordered and _go_one_way(moves):
            return True
        runs = np.count_nonzero(moves) / len(moves) * len(in_order)
        if runs < min(2 * len(column.raw.texts), len(in_order) / 2):
            within = values(data.rows[in_order[at_changes]]) == values(data.rows[in_order[at_changes + 1]])
            if (many and not column.is_ordered) or _go_one_way(changes[at_changes][within], fewest=2):
                return True
    return False


def _go_one_way(steps: np.ndarray, fewest: int = 5, share: float = _NEARLY_ALL) -> bool:
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(up + down >= fewest and max(up, down) >= share * (up + down))


def _calendar(days: np.ndarray) -> np.ndarray:
    """Return inputs for the patterns that the dates go through more than once."""
    span, whole = days[-1] - days[0], np.floor(days).clip(-1e6, 1e6).astype("datetime64[D]")
    different = len(np.unique(whole))  # Among a few dates, the weekday would tell which one it is.
    months = whole.astype("datetime64[M]")
    parts: list[np.ndarray] = [np.zeros((len(days), 0))]
    if span >= 2 and np.any(days % 1):
        parts += [(days % 1 * 24).astype(int)[:, None] == np.arange(24), days % 1]
    if different >= np.clip(span / 2, 14, 50):
        parts += [whole.astype(int)[:, None] % 7 == np.arange(7), (whole.astype(int) + 3) % 7 >= 5]
    if different >= 100:
        parts.append((whole - months).astype(int) / 10)
    if span >= 1.5 * _YEAR and different >= 3 * span / _YEAR:
        turns = 2 * np.pi * days / _YEAR
        parts += [months.astype(int)[:, None] % 12 == np.arange(12), np.sin(turns), np.cos(turns)]
    return np.column_stack(parts).astype(np.float32)

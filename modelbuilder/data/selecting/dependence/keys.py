"""Finds the columns that may say whose row each is, and tells them from ordinary categories.

New rows come from the same forty shops, but from other patients. A column is taken for a key when it has so many
values, with so few rows each, that its list can hardly be complete.
"""

from collections.abc import Sequence

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.sampling import random_sample
from modelbuilder.data.selecting.dependence import headings
from modelbuilder.data.selecting.dependence.labelled_rows import LabelledRows
from modelbuilder.runtime.parsing.numerals import are_whole

FEWEST_UNITS = 10
FEWEST_REPEATS = 15
MOST_ROWS_EACH = 150  # Only a name can show that larger groups are subjects.
_MOST_EXAMINED, _MOST_SUSPECTS = 40, 3
_JAGGED = 0.03
_TRAITS_COMPARED = 30


def suspected_keys(data: LabelledRows, columns: Sequence[Column]) -> list[Column]:
    """Return the few likeliest keys, those that are named like one first."""
    possible = [each for each in columns if _may_be_key(each)]
    possible.sort(
        key=lambda each: (
            headings.names_a_category(each.name),
            not headings.names_a_key(each.name),
            each.kind == "number",
        )
    )
    ranked: list[tuple[bool, float, int, Column]] = []
    for column in possible[:_MOST_EXAMINED]:
        named, codes = headings.names_a_key(column.name), column.codes(data.rows)
        sizes = np.bincount(codes + 1)[1:]
        if sizes.sum() - np.count_nonzero(sizes) < max(FEWEST_REPEATS, 0.01 * len(data)):
            continue
        if not _are_subjects(data, column, codes, sizes[sizes > 0]):
            continue
        earlier, later = _neighbours(codes)
        same = codes[earlier] == codes[later]
        likeness = data.likeness(earlier[same], later[same])
        # Equal amounts have like labels, but so have nearly equal ones. A key's next value is another subject.
        if column.kind == "number" and not named:
            by_chance = 3 * np.sqrt(1 / same.sum() + 1 / (~same).sum())
            if likeness - data.likeness(earlier[~same], later[~same]) < max(_JAGGED, by_chance):
                continue
        ranked.append((not named, -likeness * same.sum(), len(ranked), column))
    return [each[-1] for each in sorted(ranked)[:_MOST_SUSPECTS]]


def only_names_subjects(key: Column) -> bool:
    """A number without a key's name may be a measure too, such as each subject's income."""
    return key.kind != "number" or headings.names_a_key(key.name)


def units_by(column: Column, rows: np.ndarray) -> np.ndarray:
    """Return a number from 0 for each row's group. A row with a blank stands alone."""
    codes = column.codes(rows).astype(np.int64)
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def _may_be_key(column: Column) -> bool:
    if column.kind in ("date", "text") or not FEWEST_UNITS <= len(column.raw.texts) < len(column.raw.codes):
        return False
    if column.rule.list_mark:  # Ticked options come in many combinations, which are no subjects.
        return False
    if column.kind == "number":
        some = column.text_values[:100]
        if not are_whole(some[~np.isnan(some)]):
            return False
    return not headings.names_counted_time(column.name)


def _are_subjects(data: LabelledRows, column: Column, codes: np.ndarray, sizes: np.ndarray) -> bool:
    """Judge by the groups' number and sizes. The more else speaks for subjects, the more rows each may have."""
    count, rows = len(sizes), int(sizes.sum())
    usual = float(sizes @ sizes / rows)  # The size of the group that the average row is in.
    if count < FEWEST_UNITS or sizes.max() > max(0.25 * len(data), 1):
        return False
    if headings.subjects_named(column.name):
        return True
    if count < 2 * FEWEST_UNITS or usual > MOST_ROWS_EACH:
        return False
    # A study gives each subject about as many rows, where chance would not.
    planned = bool(sizes.var() < 0.3 * sizes.mean() or np.mean(sizes == sizes.max()) > 0.4)
    if headings.names_a_category(column.name):
        return planned and sizes.mean() >= 2 and usual <= count / 5 and not _fills_a_grid(data, codes, usual)
    if headings.names_a_key(column.name):
        return planned or usual < 3 * count
    if usual <= min(12, count / 5):
        return True
    if usual < count:
        return planned or _count_traits(data, column, codes) >= 2
    return planned and _count_traits(data, column, codes) >= 2


def _fills_a_grid(data: LabelledRows, codes: np.ndarray, usual: float) -> bool:
    """Return whether each value has one row for each month or shop. That explains even sizes without any study."""
    for column in data.inputs:
        if usual / 2 <= len(column.raw.texts) <= 2 * usual:
            cells = codes.astype(np.int64) * len(column.raw.texts) + column.raw.codes[data.rows]
            if len(np.unique(cells)) > 0.95 * len(cells):
                return True
    steps = [each for each in data.inputs if each.kind == "date" or headings.names_counted_time(each.name)]
    return any(len(each.raw.texts) <= 2 * usual for each in steps)


def _count_traits(data: LabelledRows, key: Column, codes: np.ndarray) -> int:
    """Count the varied numbers that stay the same within each group, as a person's age and height do."""
    earlier, later = _neighbours(codes)
    pairs = np.flatnonzero(codes[earlier] == codes[later])
    pairs = pairs[random_sample(len(pairs), 500)]
    first, second = data.rows[earlier[pairs]], data.rows[later[pairs]]
    varied = [each for each in data.inputs if each.is_ordered and each.name != key.name and len(each.raw.texts) > 10]
    return sum(
        np.mean(each.raw.codes[first] == each.raw.codes[second]) > 0.9
        and np.mean(each.raw.codes[first] == each.raw.codes[second[::-1]]) < 0.3
        for each in varied[:_TRAITS_COMPARED]
    )


def _neighbours(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of rows that follow each other when sorted by their codes. Of many codes, some are taken."""
    taken = np.flatnonzero((codes >= 0) & (codes // 16 % (1 + len(codes) // 20_000) == 0))
    shuffled = np.random.default_rng(0).permutation(taken)
    order = shuffled[np.argsort(codes[shuffled], kind="stable")]
    return order[:-1], order[1:]

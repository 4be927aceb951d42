"""Says what added files change in a table: its rows, classes and categories, and the spread of its columns."""

from collections.abc import Sequence

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.parts import Part
from modelbuilder.features.profile import SAMPLE_ROWS, Profile
from modelbuilder.presentation.wording import shorten, show_number
from modelbuilder.tasks.table.drift import DriftWatch

_ROWS_FOR_EACH_CATEGORY = 5  # With fewer, as among names, new values are to be expected.


def new_values(dataset: Dataset, parts: Sequence[Part], column: Column, always: bool = False) -> list[str]:
    """Return the values that only these last parts of the data have, commonest first."""
    first, codes = _first_row(dataset, parts), column.codes() + 1
    before, after = (np.bincount(each, minlength=column.distinct + 1)[1:] for each in np.split(codes, [first]))
    if not first or (not always and first < _ROWS_FOR_EACH_CATEGORY * np.count_nonzero(before)):
        return []
    order = np.argsort(-after, kind="stable")
    return column.spelled(order[(after[order] > 0) & (before[order] == 0)])


def label_change(dataset: Dataset, parts: Sequence[Part], label: Column, has_classes: bool) -> str:
    """Set the label in these parts against the earlier rows: its median, or the share of the class that moved most."""
    values = label.codes() if has_classes else label.as_kind("number").numbers()
    first, filled = _first_row(dataset, parts), values >= 0 if has_classes else np.isfinite(values)
    before, after = values[:first][filled[:first]], values[first:][filled[first:]]
    if not (len(before) and len(after)):
        return ""
    if not has_classes:
        now, then = (show_number(float(np.median(each))) for each in (after, before))
        return f'The median of "{label.name}" is {now} in the new rows, against {then} before.'
    old, new = (np.bincount(each, minlength=label.distinct) / len(each) for each in (before, after))
    moved = np.lexsort((old, -np.abs(new - old).round(9)))[:1]  # Two classes move alike, and the rarer says more.
    name = shorten(label.spelled(moved)[0], 40)
    return f'"{label.name}" is "{name}" in {new[moved[0]]:.1%} of the new rows, against {old[moved[0]]:.1%} before.'


def shifted_columns(dataset: Dataset, parts: Sequence[Part], profile: Profile) -> dict[str, str]:
    """Describe each input whose values in these parts are unlike its profile. That dates are later is no news."""
    rows = np.arange(_first_row(dataset, parts), dataset.rows)
    rows = np.random.default_rng(0).permutation(rows)[:SAMPLE_ROWS]
    known = {name: each for name, each in profile.columns.items() if each.kind != "date" and dataset.find(name)}
    watch = DriftWatch(Profile(columns=known))
    watch.add({name: dataset.column(name).as_kind(each.kind).values(rows) for name, each in known.items()})
    return watch.changes()


def _first_row(dataset: Dataset, parts: Sequence[Part]) -> int:
    return int(dataset.row_numbers.searchsorted(parts[0].offset, "right")) if parts else dataset.rows

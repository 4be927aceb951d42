"""Measures each suspect, and keeps the strongest kind of subject and the strongest drift."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.selecting.dependence import headings, keys, times
from modelbuilder.data.selecting.dependence.labelled_rows import LabelledRows
from modelbuilder.data.selecting.dependence.twin_rows import find_twin_rows
from modelbuilder.data.selecting.dependence.twin_texts import find_twin_texts
from modelbuilder.data.selecting.probe.memory import Gap
from modelbuilder.project.dependence import DependenceKind, Suspect

# The share of the squared error that a random split must hide, for each kind of suspect.
_WORTH_CAUTION: dict[DependenceKind, float] = {"groups": 0.03, "twins": 0.05, "time": 0.04, "order": 0.06}
_WORTH_DOUBTING_A_MEASURE = 0.08
_CLEARLY_OUTDATED = 0.2
_MOST_OF_A_CLASS = 0.6


@dataclass(frozen=True)
class Culprit:
    kind: DependenceKind
    column: Column | None
    gap: Gap
    units: np.ndarray | None = None  # For groups and twins, a number for each row.


@dataclass
class DependenceSearch:
    data: LabelledRows
    columns: Sequence[Column]  # All but the label, whether they are used or not.
    cleared: list[Suspect] = field(default_factory=list)

    def subjects(self, named: Column | None) -> Culprit | None:
        """Try the keys, or only the one that the user `named`, and then twins."""
        data, found = self.data, []
        for key in [named] if named else keys.suspected_keys(data, self.columns):
            found.append(self._by_unit("groups", key, keys.units_by(key, data.rows)))
        if any(found) or named:
            return max(filter(None, found), key=_rank_of_key, default=None)
        if any(column.kind == "text" for column in data.inputs):
            units, column = find_twin_texts(data.inputs, data.rows) or (None, None)
            if units is not None and (culprit := self._by_unit("twins", column, units)):
                return culprit
        units = find_twin_rows(data.inputs, data.rows)
        if units is not None and not self._are_a_category(units):
            return self._by_unit("twins", None, units)
        self._clear("twins", None)
        return None

    def drift(self, named: Column | None, subjects: Culprit | None) -> Culprit | None:
        """Try the columns of time, or only the one that the user `named`, and then the order of the rows."""
        data, units = self.data, subjects.units if subjects else None
        key = subjects.column.name if subjects and subjects.column else None
        others = [column for column in self.columns if column.name != key]
        columns = [named] if named else times.suspected_times(data, others)
        ids = {column.name for column in self.columns if column.kind == "id" and not named}
        ids -= {name for name in ids if headings.names_counted_time(name)}
        found = [self._by_time(column, column.name not in ids, units) for column in columns]
        if not named and not any(found) and not any(times.follows_the_rows(data, column) for column in columns):
            found.append(self._by_time(None, False, units))
        return max(filter(None, found), key=lambda each: max(each.gap.remembered, each.gap.outdated), default=None)

    def are_neighbours_in_time(self, subjects: Culprit, drift: Culprit) -> bool:
        """Return whether twins are only the successive readings of a series, which a split by time keeps apart."""
        if subjects.units is None or subjects.column:
            return False
        when = drift.column.numbers(self.data.rows) if drift.column else np.arange(len(self.data))
        apart = np.abs(when - when[subjects.units])[subjects.units != np.arange(len(when))]
        return bool(np.mean(apart < 0.3 * np.nanstd(when)) > 0.8)

    def _by_unit(self, kind: DependenceKind, column: Column | None, units: np.ndarray) -> Culprit | None:
        if kind == "twins" and self._are_the_classes(units):
            self._clear(kind, column)
            return None
        sample = self.data.whole_units(units)
        if len(np.unique(units[sample])) < keys.FEWEST_UNITS:
            return None
        key = column if kind == "groups" else None
        may_be_a_measure = key is not None and not keys.only_names_subjects(key)
        gap = self.data.probe(sample, [key.name] if key and not may_be_a_measure else []).by_unit(units[sample])
        if gap.remembered >= (_WORTH_DOUBTING_A_MEASURE if may_be_a_measure else _WORTH_CAUTION[kind]):
            return Culprit(kind, column, gap, units)
        self._clear(kind, column)
        return None

    def _by_time(self, column: Column | None, is_time: bool, units: np.ndarray | None) -> Culprit | None:
        kind: DependenceKind = "time" if column else "order"
        if (gap := times.measure_drift(self.data, column, is_time, units)) is None:
            return None
        if gap.remembered >= _WORTH_CAUTION[kind if is_time else "order"] or gap.outdated >= _CLEARLY_OUTDATED:
            return Culprit(kind, column, gap)
        self._clear(kind, column)
        return None

    def _are_the_classes(self, units: np.ndarray) -> bool:
        """Return whether most twins are in their class's one large set. To hold that out would hide the class."""
        if self.data.numeric:
            return False
        twins = np.bincount(units)[units] > 1
        cells, sizes = np.unique_counts(self.data.target[twins].astype(np.int64) * len(units) + units[twins])
        largest = np.zeros(self.data.target.max() + 1)
        np.maximum.at(largest, cells // len(units), sizes)
        return bool(largest.sum() > _MOST_OF_A_CLASS * twins.sum())

    def _are_a_category(self, units: np.ndarray) -> bool:
        """Return whether the twins are just the rows of one product or one day, which share its details."""
        twins = np.flatnonzero(units != np.arange(len(units)))
        rows, firsts, sets = self.data.rows[twins], self.data.rows[units[twins]], len(np.unique(units[twins]))
        for column in self.columns:
            if column.kind in ("category", "date") or headings.names_a_category(column.name):
                codes = column.raw.codes[rows]
                shared = len(column.raw.texts) > sets / 2 and np.mean(codes == column.raw.codes[firsts]) > 0.9
                if shared and len(np.unique(codes)) > 0.9 * sets:
                    return True
        return False

    def _clear(self, kind: DependenceKind, column: Column | None) -> None:
        self.cleared.append(Suspect(kind=kind, column=column.name if column else None))


def _rank_of_key(culprit: Culprit) -> float:
    """A subject's income may group the rows as well as their key does, but says less to the user."""
    named = culprit.column is not None and headings.names_a_key(culprit.column.name)
    return culprit.gap.remembered * (1.5 if named else 1)

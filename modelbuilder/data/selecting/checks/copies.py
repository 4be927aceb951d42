"""Tells rows that are copies of each other from different cases that coarse columns make alike.

A model that is tested on a copy of a row that it learnt from is tested on its memory. Cases that are alike by chance
will also turn up among new rows, so keeping those apart would make the score too low.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.hashes import cell_hashes, first_of_each, row_hashes
from modelbuilder.data.sampling import random_sample

_COMMON_SHARE, _COMMON_ROWS = 0.05, 10  # Inputs that so many rows have are a usual case, such as a row of zeros.
_CHANCE_SHARE = 0.25  # Rows are alike by chance if chance can explain this share of the repeats.
_SAMPLE_ROWS = 20_000
_COLUMNS_LEFT_OUT = 20
_FEWEST_PASTED_ROWS = 20
_HARDLY_A_PAIR = 0.01


@dataclass(frozen=True)
class Copies:
    units: np.ndarray | None = None  # For each row, the position of the first of its copies, if any row has one.
    chance_share: float = 0.0  # The share of rows that equal another, label included, without being its copy.


class MatchingRows:
    """The sets of rows that agree in some columns and in the label, and how many of them chance would make."""

    def __init__(self, columns: Sequence[Column], label: Column, rows: np.ndarray) -> None:
        self.columns, self.label, self.rows = columns, label, rows
        hashes = row_hashes(columns, rows)
        self._hashes = hashes + cell_hashes(label, rows, len(columns))
        # For each row, the position of the first that agrees with it: without the label, and with it.
        self.same_inputs, self.same_row = first_of_each(hashes), first_of_each(self._hashes)
        self.repeated = self.same_row != np.arange(len(rows))
        self._sample = random_sample(len(rows), _SAMPLE_ROWS)
        self._distinct_sample = rows[~self.repeated][random_sample(np.sum(~self.repeated), _SAMPLE_ROWS)]

    def conflicting(self) -> np.ndarray:
        """Mark the rows whose inputs also come with another label."""
        return np.bincount(self.same_inputs[~self.repeated])[self.same_inputs] > 1

    def are_copies(self) -> bool:
        if not (limit := _CHANCE_SHARE * self.repeated.sum()):
            return False
        return self._look_pasted() or (self._independent_pairs() < limit and self._pairs_by_near_twins() < limit)

    def inputs_are_coarse(self) -> bool:
        """Return whether chance alone gives many rows the same inputs."""
        repeats = int(np.count_nonzero(self.same_inputs != np.arange(len(self.rows))))
        return self._independent_pairs() > 0.02 * repeats

    def are_separate_cases(self, marked: np.ndarray) -> bool:
        """Return whether the marked rows repeat several cases, as in oversampling, and not one state like all zeros."""
        cases = self.rows[marked & ~self.repeated]
        if len(cases) < 3 or len(cases) > len(np.unique(self.same_inputs[marked])):  # Then their labels vary.
            return False
        measures = (each for each in self.columns if each.kind == "number" and self._is_fine_grained(each))
        return any(len(np.unique(column.numbers(cases))) > 0.8 * len(cases) for column in measures)

    def _look_pasted(self) -> bool:
        """Return whether sets of one size stand out, as after pasting. Chance gives sets of every size."""
        sizes = np.bincount(self.same_row)[self.same_row[~self.repeated]]
        sets = np.bincount(sizes, minlength=sizes.max() + 2).astype(np.float64)
        peaks = sets[2:-1] ** 2 > 6 * (sets[1:-2] + 1) * (sets[3:] + 1)
        return bool(np.any(peaks & (sets[2:-1] >= max(_FEWEST_PASTED_ROWS, 0.1 * len(sizes)))))

    def _independent_pairs(self) -> float:
        """Return how many pairs of rows would agree in all the columns, if each column varied by itself."""
        pairs, sample = len(self.rows) ** 2 / 2, self._distinct_sample
        so_far, kinds_so_far = np.zeros(len(sample), np.uint64), 1
        for place, column in enumerate(sorted(self.columns, key=lambda column: -len(column.raw.texts))):
            so_far += cell_hashes(column, sample, place)
            kinds = _count_distinct(so_far)
            if kinds > kinds_so_far or self._is_fine_grained(column):  # A code's name, say, adds nothing.
                pairs, kinds_so_far = pairs * self._agreement(column), kinds
            if pairs < _HARDLY_A_PAIR:
                break
        return pairs

    def _pairs_by_near_twins(self) -> float:
        """Estimate the pairs that agree by chance from those that differ in one column, as linked columns need."""
        columns, hashes, rows = self.columns, self._hashes[self._sample], self.rows[self._sample]
        twins, estimates = _pairs(hashes), []
        for place in set(np.linspace(0, len(columns) - 1, _COLUMNS_LEFT_OUT).astype(int).tolist()):
            if near_twins := _pairs(hashes - cell_hashes(columns[place], rows, place)) - twins:
                agreeing = self._agreement(columns[place])
                estimates.append(near_twins * agreeing / max(1 - agreeing, 0.01))
        return max(estimates, default=0.0) * (len(self.rows) / len(rows)) ** 2

    def _agreement(self, column: Column) -> float:
        """Return how often two different cases have the same value in this column."""
        # The repeats of a text or of a fine-grained measure are the very copies in question, so each counts only once.
        rows = self._distinct_sample if self._is_fine_grained(column) else self.rows[self._sample]
        if column.kind == "text":  # Nor does a text come again by chance with another label.
            firsts = np.flatnonzero(self.same_inputs == np.arange(len(self.rows)))
            rows = self.rows[firsts[random_sample(len(firsts), _SAMPLE_ROWS)]]
        return _pairs(cell_hashes(column, rows, 0)) / max(len(rows) * (len(rows) - 1) / 2, 1)

    def _is_fine_grained(self, column: Column) -> bool:
        rows = self._distinct_sample
        many = max(len(rows) / 3, _COMMON_ROWS)
        return column.kind != "category" and _count_distinct(cell_hashes(column, rows, 0)) > many


def find_copies(matching: MatchingRows, unused: Sequence[Column]) -> Copies:
    """Decide which matching rows are copies. An id among the `unused` columns can show it for coarse rows."""
    columns, label, rows = matching.columns, matching.label, matching.rows
    if not matching.repeated.any():
        return Copies()
    alike = np.bincount(matching.same_inputs)[matching.same_inputs]
    common = alike > max(_COMMON_ROWS, _COMMON_SHARE * len(rows))
    oversampled = not common.all() and matching.are_separate_cases(common)
    units, uncommon = np.arange(len(rows)), np.flatnonzero(~common | oversampled)
    suspects = MatchingRows(columns, label, rows[uncommon]) if 0 < len(uncommon) < len(rows) else matching
    if len(uncommon) and suspects.are_copies():
        units[uncommon] = matching.same_row[uncommon]
    elif unused and (whole := MatchingRows([*columns, *unused], label, rows)).are_copies():
        units = whole.same_row
    is_first = units == np.arange(len(rows))
    cases = matching.same_row[is_first]
    return Copies(None if is_first.all() else units, float(np.mean(np.bincount(cases)[cases] > 1)))


def _count_distinct(hashes: np.ndarray) -> int:
    return len(np.unique_counts(hashes).counts)


def _pairs(hashes: np.ndarray) -> float:
    sizes = np.unique_counts(hashes).counts
    return float(sizes @ (sizes - 1) / 2)

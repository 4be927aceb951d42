"""Finds the cells that are unlike any in training, for try-it, scored files and exports alike."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from .parsing.cells import ColumnRule
from .words import words

Cause = Literal["blank", "far", "unseen", "words"]
TEXT_START = 300  # Characters of each text that are looked at.
HARDLY_KNOWN = 0.1  # The share of a text's words.
MOST_COLUMNS_APART = 4  # If more columns have the same cause, they are one finding.
_FALSE_ALARMS = 0.02
_UNEXPECTED = 0.15  # Where ordinary rows would have fewer unseen values than this, even one is worth saying.
_MOST_ROWS_KEPT, _MOST_CELLS_KEPT = 10_000, 1_000_000


@dataclass(frozen=True)
class Familiar:
    """What training says about one column's values, beside the categories in its rule."""

    blanks: bool = True  # Whether it had any.
    limits: Sequence[Any] = ()  # A number or an ISO date outside of these two is far.
    words: Sequence[str] = ()  # The common ones.
    fewest_words: int = 0  # A shorter text is not judged.
    chance: float = 0.0  # The share of ordinary new rows whose category is unseen, or whose words are unknown.
    withheld: bool = False  # The rule lacks rare categories of training, which look unseen and count in `chance`.

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value or name == "blanks"}


class ColumnWatch:
    """Judges one column's values, as `parse_cells` gives them."""

    def __init__(self, rule: ColumnRule, familiar: Familiar) -> None:
        self.rule, self._familiar = rule, familiar

    def marks(self, values: Any) -> Iterator[tuple[Cause, list[int]]]:
        """Yield each cause that applies, with the positions of its cells."""
        familiar, kind = self._familiar, self.rule.kind
        if kind == "number":
            numbers = np.asarray(values, np.float64)
            if not familiar.blanks and (blank := np.isnan(numbers)).any():
                yield "blank", np.flatnonzero(blank).tolist()
            if familiar.limits and (far := (numbers < familiar.limits[0]) | (numbers > familiar.limits[1])).any():
                yield "far", np.flatnonzero(far).tolist()
            return
        different = set(values)
        odd: dict[Cause, set[str]] = {"blank": set() if familiar.blanks else different & {""}}
        different.discard("")
        if kind == "date" and familiar.limits:
            odd["far"] = {date for date in different if not familiar.limits[0] <= date <= familiar.limits[1]}
        elif kind == "category" and familiar.chance < 1:
            odd["unseen"] = {value for value in different - self._known if not self._has_known_options(value)}
        elif kind == "text" and familiar.words:
            odd["words"] = set(filter(self._has_unknown_words, different))
        for cause, cells in odd.items():
            if cells:
                yield cause, [row for row, value in enumerate(values) if value in cells]

    def _chance(self, cause: Cause) -> float:
        """Return the share of ordinary new rows that have this cause."""
        return self._familiar.chance if cause in ("unseen", "words") else 0.0

    def is_finding(self, cause: Cause, count: int, rows: int) -> bool:
        """Return whether so many of the rows, one at least, are more than ordinary ones would have with this cause."""
        certain = cause == "unseen" and not self._familiar.withheld
        return (certain and rows * self._chance(cause) < _UNEXPECTED) or beyond_chance(count, rows, self._chance(cause))

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self._familiar.words or self.rule.categories)

    @cached_property
    def _known_options(self) -> set[str]:
        return {option.strip() for value in self._known for option in value.split(self.rule.list_mark)}

    def _has_known_options(self, value: str) -> bool:
        mark = self.rule.list_mark
        return bool(mark) and self._known_options.issuperset(option.strip() for option in value.split(mark))

    def _has_unknown_words(self, text: str) -> bool:
        pieces = text[:TEXT_START].lower().split()  # This is many times quicker, and settles nearly every text.
        if len(self._known.intersection(pieces)) > 2 * HARDLY_KNOWN * len(pieces):
            return False
        found = words(text[:TEXT_START])
        known = sum(word in self._known for word in found)
        return len(found) >= self._familiar.fewest_words and known < HARDLY_KNOWN * len(found)


def column_watches(rules: Sequence[ColumnRule], familiar: Mapping[str, Mapping[str, Any]]) -> dict[str, ColumnWatch]:
    """Return a watch for each column that a schema's `familiar` describes."""
    return {rule.name: ColumnWatch(rule, Familiar(**familiar[rule.name])) for rule in rules if rule.name in familiar}


@dataclass
class UnfamiliarCells:
    """The cells that have one cause, in one column or in many."""

    cause: Cause
    columns: list[str]
    example: str | float
    rows: list[int] = field(default_factory=list)  # The first of them.
    count: int = 0  # Of the rows. For many columns and very many rows, there may be more.


class InputWatch:
    """Gathers the unfamiliar cells of any number of batches, in flat memory."""

    def __init__(self, columns: Mapping[str, ColumnWatch]) -> None:
        self.columns = columns
        self._rows_kept = min(_MOST_ROWS_KEPT, max(100, _MOST_CELLS_KEPT // max(1, len(self.columns))))
        self._found: dict[tuple[str, Cause], UnfamiliarCells] = {}
        self._rows = 0

    def add(self, values: Mapping[str, Any], row_numbers: np.ndarray, scored: np.ndarray) -> None:
        """Take a batch. A row that is not `scored` has a finding of its own, and its values mean little."""
        self._rows += int(scored.sum())
        for name, column in self.columns.items():
            for cause, marked in column.marks(values[name]):
                if len(rows := np.compress(scored[marked], marked)):
                    found = self._found.setdefault((name, cause), UnfamiliarCells(cause, [name], values[name][rows[0]]))
                    found.rows += row_numbers[rows[: self._rows_kept - len(found.rows)]].tolist()
                    found.count += len(rows)

    def findings(self, unreadable: Mapping[str | None, int]) -> list[UnfamiliarCells]:
        """Return what is beyond chance. `unreadable` counts each column's blanks that another finding explains."""
        by_cause: dict[Cause, list[UnfamiliarCells]] = {}
        for (name, cause), cells in self._found.items():
            explained = cause == "blank" and cells.count <= unreadable.get(name, 0)
            if not explained and self.columns[name].is_finding(cause, cells.count, self._rows):
                by_cause.setdefault(cause, []).append(cells)
        return [each for same in by_cause.values() for each in _merged_if_many(same)]

    def of_each_row(self, values: Mapping[str, Any]) -> Iterator[tuple[int, str, Cause]]:
        """Yield the position, column and cause of each cell that would be a finding if its row had come alone."""
        for name, column in self.columns.items():
            for cause, rows in column.marks(values[name]):
                yield from ((row, name, cause) for row in rows if column.is_finding(cause, 1, 1))


def _merged_if_many(same: list[UnfamiliarCells]) -> list[UnfamiliarCells]:
    if len(same) <= MOST_COLUMNS_APART:
        return same
    same = sorted(same, key=lambda cells: -cells.count)
    rows = sorted({row for cells in same for row in cells.rows})[:_MOST_ROWS_KEPT]
    columns = [cells.columns[0] for cells in same]
    return [UnfamiliarCells(same[0].cause, columns, same[0].example, rows, max(len(rows), same[0].count))]


def beyond_chance(count: int, rows: int, chance: float) -> bool:
    """Return whether so many of the rows would seldom have something that each has by this chance."""
    if count <= rows * chance or not chance:
        return count > rows * chance
    ways = math.lgamma(rows + 1) - math.lgamma(count + 1) - math.lgamma(rows - count + 1)
    exactly = math.exp(ways + count * math.log(chance) + (rows - count) * math.log1p(-chance))
    next_to_this = (rows - count) * chance / ((count + 1) * (1 - chance))  # Later terms fall off faster still.
    return exactly / (1 - next_to_this) < _FALSE_ALARMS

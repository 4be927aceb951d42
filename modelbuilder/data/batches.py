"""A source to be scored, a batch at a time, read by the rules of the training data."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.data.cells import Cells
from modelbuilder.data.column import Column
from modelbuilder.data.dataset import column_not_found
from modelbuilder.data.findings import Finding, convention_findings
from modelbuilder.data.shapes import OPPOSITE, Shapes
from modelbuilder.data.sources.grid import rechunked
from modelbuilder.data.table import Table
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.reading import NO_ROWS
from modelbuilder.diagnostics.catalogue.values import VALUE_UNREADABLE
from modelbuilder.diagnostics.record import MAX_ROWS_LISTED
from modelbuilder.project.source import Source
from modelbuilder.runtime.cells import ColumnRule
from modelbuilder.runtime.names import match_columns
from modelbuilder.runtime.settling import settle_by_proofs


@dataclass
class Batch:
    values: dict[str, np.ndarray | list[str]]  # By the rules' names.
    row_numbers: np.ndarray
    scored: np.ndarray  # False for the rows that get no prediction. Their values are read as well as they can be.
    fraction: float
    _columns: dict[str, pa.StringArray]

    @cached_property
    def cells(self) -> dict[str, list[str]]:
        """Every column of the source, by its own name."""
        return {name: arrow.as_shown(column) for name, column in self._columns.items()}

    def only_scored(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        """Take the rows without a prediction out of this batch's values, or out of its outputs."""
        if self.scored.all():
            return dict(columns)
        return {
            name: column[self.scored] if isinstance(column, np.ndarray) else list(compress(column, self.scored))
            for name, column in columns.items()
        }


@dataclass
class _Tally:
    """One finding on a column's cells, gathered over all batches."""

    first: Finding
    count: int = 0
    rows: list[int] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)

    def add(self, column: Column, texts: np.ndarray, row_numbers: np.ndarray) -> None:
        rows = column.raw.rows_with(texts)
        self.count += len(rows)
        self.rows += row_numbers[rows[: MAX_ROWS_LISTED - len(self.rows)]].tolist()
        self.examples = list(dict.fromkeys(self.examples + column.cells(rows[:20])))[:3]


class Batches:
    """Reads the source twice: first to see how all of it writes numbers and dates, which settles `rules`."""

    def __init__(self, source: Source, rules: Sequence[ColumnRule], optional: Sequence[ColumnRule], size: int) -> None:
        self._table = Table(source, [rule.name for rule in rules])
        self._size = size
        self._place = self._match(rules, optional)
        present = [rule for rule in (*rules, *optional) if rule.name in self._place]
        self.rows, self._proven, self._empty = self._survey(present)
        if not self.rows:
            raise NO_ROWS.error(name=self._table.grid.title)
        # Cells of a workbook were typed by many hands, and stored numbers say nothing about those typed as text.
        settled = settle_by_proofs(present, self._proven, one_writer=self._table.format["type"] == "text")
        chosen: dict[str, Any] = {name: value for name in ("decimal", "date_order") if (value := getattr(source, name))}
        self.rules = [replace(rule, **chosen) for rule in settled]
        known = {rule.kind for rule in present if self._proven.get(rule.name)}
        known |= {kind for kind, name in (("number", "decimal"), ("date", "date_order")) if name in chosen}
        self._guessed = {rule.name for rule in present if rule.basis == "none" and rule.kind not in known}
        self.names = [name for place, name in enumerate(self._table.names) if place not in self._empty]
        marks = [rule.decimal for rule in self.rules if rule.kind == "number"]
        self.format = self._table.format | {"decimal": max(".,", key=marks.count)}
        self._found = self._table.diagnostics(self._empty)
        self._tallies: dict[tuple[str, str], _Tally] = {}  # By column and title.

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Complete once every batch has been read."""
        tallies = self._tallies.items()
        return self._found + [
            each.first.worded(name, each.count, each.rows, each.examples) for (name, _), each in tallies
        ]

    def __iter__(self) -> Iterator[Batch]:
        self._tallies, done = {}, 0
        for chunk in rechunked(self._table.chunks(keep_blank_rows=True), self._size):
            columns, numbers = chunk.columns, chunk.row_numbers
            values = {rule.name: self._values(rule, columns[self._place[rule.name]], numbers) for rule in self.rules}
            shown = {name: columns[at] for at, name in enumerate(self._table.names) if at not in self._empty}
            done += len(chunk)
            yield Batch(values, numbers, np.ones(len(chunk), bool), min(done / self.rows, 1), shown)

    def _match(self, rules: Sequence[ColumnRule], optional: Sequence[ColumnRule]) -> dict[str, int]:
        names, wanted = self._table.names, {rule.name for rule in (*rules, *optional)}
        places = match_columns(wanted, names)
        if absent := [rule.name for rule in rules if rule.name not in places]:
            spare = [name for name in names if name not in wanted] or names
            raise Error(*(column_not_found(name, spare).diagnostics[0] for name in absent[:20]))
        return places

    def _survey(self, rules: list[ColumnRule]) -> tuple[int, dict[str, Counter[str]], set[int]]:
        """The number of rows, what each column proves, and the columns that have neither a name nor a value."""
        rows, empty = 0, set(self._table.unnamed) - set(self._place.values())
        proven: dict[str, Counter[str]] = {rule.name: Counter() for rule in rules if rule.convention}
        for chunk in self._table.chunks(keep_blank_rows=True):
            rows += len(chunk)
            empty = {place for place in empty if not arrow.lengths(arrow.trimmed(chunk.columns[place])).any()}
            for rule in (rule for rule in rules if rule.name in proven):
                proven[rule.name] += Shapes(chunk.columns[self._place[rule.name]], np.ones(len(chunk))).proofs(
                    rule.kind
                )
        return rows, proven, empty

    def _values(self, rule: ColumnRule, texts: pa.StringArray, row_numbers: np.ndarray) -> np.ndarray | list[str]:
        cells = Cells(*arrow.encode(texts))
        shapes = Shapes(cells.texts, cells.counts) if rule.convention else None
        column = Column(cells, rule, shapes)
        found, guessed = [Finding(VALUE_UNREADABLE, column.unreadable, {"kind": rule.kind})], rule.name in self._guessed
        if shapes and (guessed or self._proven[rule.name][OPPOSITE[rule.convention]]):
            found += convention_findings(column, shapes, guessed, fixable=False)
        for each in found:
            if each.texts.any():
                tally = self._tallies.setdefault((rule.name, each.entry.title), _Tally(each))
                tally.add(column, each.texts, row_numbers)
        return column.values()


def read_batches(
    source: Source, rules: Sequence[ColumnRule], optional: Sequence[ColumnRule] = (), size: int = 20_000
) -> Batches:
    """Every row is a row here, blank or not. A column of `optional` that is absent has no values."""
    return Batches(source, rules, optional, size)

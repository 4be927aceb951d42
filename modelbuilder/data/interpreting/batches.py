"""Reads a source to be scored, a batch at a time, by the rules of the training data."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import column_not_found
from modelbuilder.data.interpreting.findings import Finding, convention_findings, mend_findings
from modelbuilder.data.interpreting.join_notices import join_findings
from modelbuilder.data.interpreting.new_table import open_new_table
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.reading.findings import KEEP_AS_DATA
from modelbuilder.data.reading.sources.grid import Chunk, rechunked
from modelbuilder.data.reading.stored import StoredCells
from modelbuilder.data.shapes import OPPOSITE, TextsByShape
from modelbuilder.diagnostics import Diagnostic, Error, Fix
from modelbuilder.diagnostics.catalogue.formulas import TOO_LARGE, subject
from modelbuilder.diagnostics.catalogue.reading import NO_ROWS
from modelbuilder.diagnostics.catalogue.scoring import DATE_IN_DOUBT, NUMBER_IN_DOUBT, ROWS_SLIPPED
from modelbuilder.diagnostics.catalogue.table_layout import NOT_SCORED
from modelbuilder.diagnostics.catalogue.values import NEW_SENTINEL, VALUE_UNREADABLE
from modelbuilder.diagnostics.record import MAX_ROWS_LISTED
from modelbuilder.project.source import Source
from modelbuilder.runtime.formula_step import TooMuchText
from modelbuilder.runtime.header_names import match_columns
from modelbuilder.runtime.joins.step import noting
from modelbuilder.runtime.notices import Notices
from modelbuilder.runtime.parsing.adapting import AdaptedRule, FormatHints, adapt_to_evidence
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.columns import HOW_READ
from modelbuilder.runtime.parsing.evidence import ROWS_OF_OTHER_COLUMNS, FormatEvidence
from modelbuilder.runtime.slips import SlipFinder
from modelbuilder.runtime.steps import Replay


@dataclass
class Batch:
    """Some rows to be scored, with the values of the model's columns."""

    values: dict[str, np.ndarray | list[str]]  # By the rules' names.
    row_numbers: np.ndarray
    scored: np.ndarray  # False for the rows that get no prediction. Their values are read as well as they can be.
    extra_cells: list[Sequence[str]]  # Each row's cells beyond the table's width.
    _columns: dict[str, pa.StringArray]

    @cached_property
    def cells(self) -> dict[str, list[str]]:
        """Return every column of the source, by its own name."""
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
class _RunningFinding:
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


class BatchReader:
    """Gives every row of a source, blank or not, in batches. A column of `optional` that is absent has no values.

    It reads the source twice: first to see how all of it writes numbers and dates, to which it adapts `rules`.
    `training_format` is the schema's `dialect`. Each of `replays` whose columns are there adds its derived values.
    """

    def __init__(
        self,
        source: Source,
        rules: Sequence[ColumnRule],
        optional: Sequence[ColumnRule] = (),
        size: int = 20_000,
        training_format: Mapping[str, Any] | None = None,
        replays: Sequence[Replay] = (),
    ) -> None:
        table, self._on_opening = open_new_table(source, rules, training_format)
        self._table = table
        if table.grid.follow_rules:
            table.grid.follow_rules([*rules, *optional])
        self._size, self._required = size, {rule.name for rule in rules}
        wanted = {rule.name for rule in (*rules, *optional)}
        self._place = match_columns(wanted, table.names)
        if absent := [rule.name for rule in rules if rule.name not in self._place]:
            spare = [name for name in table.names if name not in wanted] or table.names
            raise Error(*(column_not_found(name, spare).diagnostics[0] for name in absent[:20]))
        present = [rule for rule in (*rules, *optional) if rule.name in self._place]
        self._replays = [each for each in replays if each.steps and all(r.name in self._place for r in each.rules)]
        self._joins, self._unjoined = replays[0].joins if replays else [], Notices()  # The first makes the inputs.
        self.about_related: list[Diagnostic] = []  # The caller's findings on the tables that it gave to the joins.
        self.rows = self.most_extra_cells = 0
        self._evidence = {rule.name: FormatEvidence() for rule in present if rule.convention}
        self._empty = table.header.unnamed - set(self._place.values())  # Columns with neither a name nor a value.
        first_rows = self._survey(present)
        if not self.rows:
            raise NO_ROWS.error(name=table.grid.title)
        delimiters = table.format["delimiter"], (training_format or {}).get("delimiter")
        hints = FormatHints(source.decimal, source.date_order, *delimiters)
        # An export knows no rule for the label, and must read the inputs in the same way.
        self._adapted = self._adapt(rules, hints, first_rows)
        self._adapted += self._adapt(present, hints, first_rows)[len(rules) :] if present[len(rules) :] else []
        self.rules = [each.rule for each in self._adapted]
        self.format = table.format | {"decimal": self._usual_decimal()}
        by_place = {self._place[rule.name]: rule for rule in self.rules[: len(rules)]}
        self._slips = SlipFinder(by_place, table.header, self._place.values())
        self._slipped: list[int] = []
        self._outside: list[int] = []  # Footnotes and the like, which keep their place and get no prediction.
        self._findings: dict[tuple[str, str], _RunningFinding] = {}  # By column and title.

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Return the findings, which are complete once every batch has been read."""
        self._table.overlook(set(self._outside))
        found = self._on_opening + self._table.diagnostics(self._empty, self._slipped)
        if self._outside:
            found.append(NOT_SCORED(count=len(self._outside), rows=self._outside, fixes=[KEEP_AS_DATA]))
        if self._slipped:
            found.append(ROWS_SLIPPED(count=len(self._slipped), rows=self._slipped))
        for (name, _), each in self._findings.items():
            found.append(each.first.worded(name, each.count, each.rows, each.examples))
        return [*found, *self.about_related, *join_findings(self._joins, self._unjoined, self.rows)]

    def unchanged(self) -> AbstractContextManager[None]:
        """Guard work that reads the source by another way, as `TableReader.unchanged` does."""
        return self._table.unchanged()

    def stored_cells(self) -> StoredCells:
        return StoredCells.of(self._table)

    def __iter__(self) -> Iterator[Batch]:
        self._findings, self._slipped, self._outside, self._unjoined = {}, [], [], Notices()
        for chunk in rechunked(self._table.chunks(keep_blank_rows=True), self._size):
            numbers, values, outside = chunk.row_numbers, {}, self._table.end.excludes(chunk.row_numbers)
            scored, inside = ~outside, chunk.blanked(outside)
            self._outside += numbers[outside].tolist()
            for each in self._adapted:
                values[each.rule.name], doubted = self._read(each, inside)
                scored &= ~doubted
            overlong = chunk.overlong()
            slipped = ~outside & (overlong | self._slips.find(chunk.cell_counts(), values, inside.cells_at))
            self._slipped += numbers[slipped].tolist()
            for replay in self._replays:
                values = self._with_derived(replay, values, inside)
            extra_cells: list[Sequence[str]] = [()] * len(chunk)
            for row in np.flatnonzero(overlong).tolist():
                extra_cells[row] = chunk.extra_cells[numbers[row]]
            shown = {name: chunk.columns[at] for at, name in enumerate(self._table.names) if at not in self._empty}
            yield Batch(values, numbers, scored & ~slipped, extra_cells, shown)

    def _with_derived(self, replay: Replay, values: dict[str, Any], chunk: Chunk) -> dict[str, Any]:
        cells = {name: chunk.columns[self._place[name]].to_pylist() for name in replay.read_as_cells}
        on_join = noting(chunk.row_numbers, self._unjoined) if replay.joins is self._joins else None
        try:
            return replay.add_derived(values, cells, len(chunk), on_join)
        except TooMuchText as problem:
            raise TOO_LARGE.error(subject=subject(problem.column)) from None

    def _survey(self, rules: list[ColumnRule]) -> Chunk:
        """Count the rows, gather the evidence and find the empty columns. Return the first rows."""
        first_chunks = []
        for chunk in self._table.chunks(keep_blank_rows=True):
            if self.rows < ROWS_OF_OTHER_COLUMNS:
                first_chunks.append(chunk)
            self.rows += len(chunk)
            beyond = (len(chunk.extra_cells[number]) for number in chunk.row_numbers[chunk.overlong()].tolist())
            self.most_extra_cells = max([self.most_extra_cells, *beyond])
            self._empty = {at for at in self._empty if not arrow.lengths(arrow.trimmed(chunk.columns[at])).any()}
            for rule in (rule for rule in rules if rule.convention):
                shapes = TextsByShape(chunk.columns[self._place[rule.name]], np.ones(len(chunk)))
                self._evidence[rule.name].add(shapes.format_evidence(rule))
        return next(rechunked(first_chunks, ROWS_OF_OTHER_COLUMNS), Chunk([], np.zeros(0)))

    def _adapt(self, rules: Sequence[ColumnRule], hints: FormatHints, first_rows: Chunk) -> list[AdaptedRule]:
        used = {self._place[rule.name] for rule in rules}
        unused = (cells.to_pylist() for place, cells in enumerate(first_rows.columns) if place not in used)
        return adapt_to_evidence(rules, self._evidence, hints, unused)

    def _usual_decimal(self) -> str:
        """Return the decimal mark of most columns. Those with only whole numbers count where no other does."""
        numbers = [(rule.decimal, self._evidence[rule.name]) for rule in self.rules if rule.kind == "number"]
        telling = [mark for mark, evidence in numbers if evidence.proofs or evidence.open_marks]
        return max(".,", key=(telling or [mark for mark, _ in numbers]).count)

    def _read(self, adapted: AdaptedRule, chunk: Chunk) -> tuple[np.ndarray | list[str], np.ndarray]:
        """Return a column's values, and whether each row loses its prediction by a cell that stays in doubt."""
        rule = adapted.rule
        cells = Cells(*arrow.encode(chunk.columns[self._place[rule.name]]))
        if not rule.convention:
            return Column(cells, rule).values(), np.zeros(len(chunk), bool)
        shapes = TextsByShape(cells.texts, cells.counts)
        column, doubted = Column(cells, rule, shapes), np.zeros(len(cells.texts), bool)
        found = [Finding(VALUE_UNREADABLE, column.unreadable, {"kind": rule.kind}), *mend_findings(column, shapes)]
        if "sentinel" in column.mends:
            found.append(
                Finding(NEW_SENTINEL, column.mends["sentinel"], {"severity": "note" if rule.sentinels else None})
            )
        if adapted.doubted_marks and rule.name in self._required:
            doubted = np.isin(shapes.open_marks(rule.kind), list(adapted.doubted_marks))
            entry, both = (NUMBER_IN_DOUBT, ".,") if rule.kind == "number" else (DATE_IN_DOUBT, ("dmy", "mdy"))
            found.append(Finding(entry, doubted, {"fixes": [_reading_fix(each) for each in both]}))
        inferred = adapted.inferred or (bool(adapted.doubted_marks) and rule.name not in self._required)
        if inferred or self._evidence[rule.name].proofs[OPPOSITE[rule.convention]]:
            texts = arrow.changed(cells.texts, doubted, lambda _: "")  # Cells in doubt were not read in any way.
            shapes = TextsByShape(texts, cells.counts) if doubted.any() else shapes
            found += convention_findings(column, shapes, inferred, _reading_fix(OPPOSITE[rule.convention]))
        for each in found:
            if each.texts.any():
                running = self._findings.setdefault((rule.name, each.entry.title), _RunningFinding(each))
                running.add(column, each.texts, chunk.row_numbers)
        return column.values(), doubted[cells.codes]


def _reading_fix(convention: str) -> Fix:
    option = "decimal" if convention in ".," else "date_order"
    return Fix(label=f"Read them {HOW_READ[convention]}", patch={"source": {option: convention}})

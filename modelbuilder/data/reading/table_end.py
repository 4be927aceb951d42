"""Finds where a table ends, from the rows at its end and around its gaps. The rest of it costs almost nothing."""

from dataclasses import dataclass, field

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.reading.footers import footer_start
from modelbuilder.data.reading.formula_rows import FormulaRows
from modelbuilder.data.reading.sources.grid import Chunk
from modelbuilder.runtime.layout.blocks import ROWS_BELOW, is_section_header, opens_table
from modelbuilder.runtime.layout.kinds import COLUMNS_JUDGED, Row, count_values, filled, judged
from modelbuilder.runtime.layout.table import Layout

_TAIL_ROWS = 300
_ROWS_AROUND = 30  # Looked at on each side of a gap.
_MOST_GAPS, _MOST_ODD_ROWS = 150, 30


@dataclass
class TableEnd:
    """The rows below the header that are no part of the table, by their numbers."""

    footer: int | None = None  # The first footnote.
    next_table: int | None = None  # The first title of another table, or else its header.
    next_header: int | None = None
    formula_rows: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    section_headers: list[int] = field(default_factory=list)

    @property
    def first_outside(self) -> int | None:
        return self.footer or self.next_table

    def excludes(self, row_numbers: np.ndarray) -> np.ndarray:
        """Return whether each of these rows is no part of the table."""
        excluded = row_numbers >= (self.first_outside or np.inf)
        for numbers in (self.formula_rows, self.section_headers):
            if len(numbers):
                excluded |= np.isin(row_numbers, numbers)
        return excluded


class EndFinder:
    """Is shown a table's chunks in turn, without their blank rows."""

    def __init__(self, layout: Layout, names: Row, scoring: bool) -> None:
        self._kinds, self._names, self._scoring = layout.kinds, judged(names), scoring
        self._formulas = FormulaRows(layout.kinds)
        self._last = layout.header.first_data_row - 1
        self._gaps: list[int] = []  # The rows that follow a blank one.
        self._odd: list[int] = []  # The rows with a word in a column of numbers.
        self._kept: dict[int, Row] = {}
        self._tail: list[Chunk] = []

    def add(self, chunk: Chunk) -> None:
        numbers, earlier = chunk.row_numbers, self._last
        self._last = int(numbers[-1])
        gaps = numbers[np.diff(numbers, prepend=earlier) > 1]
        self._gaps += gaps[: _MOST_GAPS - len(self._gaps)].tolist()
        self._odd += self._odd_rows(chunk)[: _MOST_ODD_ROWS - len(self._odd)].tolist()
        if near := [number for number in (*self._gaps, *self._odd) if number + _ROWS_AROUND > earlier]:
            wanted = np.unique(np.add.outer(near, np.arange(-_ROWS_AROUND, _ROWS_AROUND)))
            for each in (*self._tail, chunk):
                self._keep(each, np.flatnonzero(np.isin(each.row_numbers, wanted)))
        if len(formulas := self._formulas.add(chunk)):
            chunk = chunk.taken(np.delete(np.arange(len(chunk)), formulas)[-_TAIL_ROWS:])
        self._tail.append(chunk.between(max(len(chunk) - _TAIL_ROWS, 0), len(chunk)))
        while sum(map(len, self._tail[1:])) >= _TAIL_ROWS:
            del self._tail[0]

    def result(self, repeated_headers: list[int], is_marked: bool) -> TableEnd:
        """Judge the rows. If the last row `is_marked` by the user, the table reaches that far."""
        for chunk in self._tail:
            self._keep(chunk, np.arange(len(chunk)))
        end = TableEnd()
        self._find_headers(end, np.inf if is_marked else max(repeated_headers, default=0))
        end.section_headers += self._titles_above([*repeated_headers, *end.section_headers])
        rows = self._last_rows(end.next_table)
        if not is_marked and len(self._kinds.columns) > 1:
            end.footer = footer_start(rows, self._kinds, self._scoring)
        last = max((number for number, _ in rows if number < (end.footer or np.inf)), default=0)
        formula_rows = self._formulas.numbers(last - 1)  # A total may follow them.
        end.formula_rows = formula_rows[formula_rows < (end.first_outside or np.inf)]
        return end

    def _odd_rows(self, chunk: Chunk) -> np.ndarray:
        """Return the numbers of the rows whose first column of numbers starts with a letter."""
        places = [place for place in self._kinds.typed if place < len(chunk.columns)]
        if places and len(self._odd) < _MOST_ODD_ROWS:
            starts, data = arrow.to_bytes(chunk.columns[places[0]])
            rows = np.flatnonzero(np.diff(starts))
            return chunk.row_numbers[rows[data[starts[rows]] >= ord("A")]]
        return np.zeros(0, np.int64)

    def _keep(self, chunk: Chunk, positions: np.ndarray) -> None:
        if len(positions):
            columns = [chunk.cells_at(place, positions) for place in range(min(len(chunk.columns), COLUMNS_JUDGED))]
            for number, row in zip(chunk.row_numbers[positions].tolist(), zip(*columns, strict=True), strict=True):
                self._kept[number] = judged([*row, *chunk.extra_cells.get(number, ())])

    def _find_headers(self, end: TableEnd, table_goes_on_to: float) -> None:
        """Note the headers of sections, up to that of another table."""
        kept, opening = self._kept, set()
        for number in self._gaps:
            opening.add(number)
            while filled(kept.get(number, [])) == 1 or (number not in kept and number + 1 in kept):
                number += 1
            opening.add(number)
        first = min(kept, default=0)
        for number in sorted(opening.union(self._odd).intersection(kept)):
            after_gap = number in opening or filled(kept.get(number - 1, [])) == 1
            rows = [kept.get(each, []) for each in range(number, number + ROWS_BELOW)]
            if filled(rows[0]) > 1 and is_section_header(rows[0], self._names, self._kinds):
                end.section_headers.append(number)
            elif number > max(table_goes_on_to, first + 1) and opens_table(rows, after_gap, self._names, self._kinds):
                end.next_table = end.next_header = number
                titles = number
                while filled(kept.get(titles - 1, [])) == 1:
                    titles -= 1
                end.next_table = titles if titles - 1 not in kept else number
                return

    def _titles_above(self, headers: list[int]) -> list[int]:
        """Return the rows that only hold a section's title, between a gap and its header."""
        titles = sorted({number - 1 for number in headers}.intersection(self._gaps, self._kept))
        lone = [number for number in titles if filled(self._kept[number]) == 1 < self._kinds.fewest]
        return [number for number in lone if not count_values(self._kept[number])]

    def _last_rows(self, before: int | None) -> list[tuple[int, Row]]:
        """Return the table's last rows that were kept, back to where some were not."""
        if before is None:
            numbers = [number for chunk in self._tail for number in chunk.row_numbers.tolist()]
        else:
            numbers = [number for number in sorted(self._kept) if number < before]
            unseen = [at for at in range(1, len(numbers)) if numbers[at] - numbers[at - 1] > _ROWS_AROUND]
            numbers = numbers[max(unseen, default=0) :]
        return [(number, self._kept[number]) for number in numbers]

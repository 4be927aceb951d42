"""Reads a source as named columns of text, without its titles, blank rows and repeated headers."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow.compute as pc

from modelbuilder.data import arrow, limits
from modelbuilder.data.reading import findings
from modelbuilder.data.reading.sources import open_grid, source_stamp
from modelbuilder.data.reading.sources.grid import Chunk, Grid
from modelbuilder.data.reading.sources.one_column import split_if_one_column
from modelbuilder.data.reading.sources.side_by_side import narrowed_to_one_table
from modelbuilder.data.reading.table_end import EndFinder, TableEnd
from modelbuilder.data.reading.tokens.tables import as_texts
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import reading
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.catalogue.table_layout import BELOW_LAST_ROW
from modelbuilder.diagnostics.record import MAX_ROWS_LISTED, Severity
from modelbuilder.project.source import Source
from modelbuilder.runtime.header_names import Header, column_names, repeated_header
from modelbuilder.runtime.layout.kinds import ColumnKinds, filled, judged
from modelbuilder.runtime.layout.table import Layout, Marks, find_layout

_ROWS_OF_GROWTH = 3


class TableReader:
    """Reads the table in a source. Its lists of rows and its diagnostics are complete once `chunks` has ended.

    So is `end`: only then is it known which of the rows that were given lie outside the table.
    """

    def __init__(
        self, source: Source, expected: Collection[str] = (), quick: bool = False, trained_on: str | None = None
    ) -> None:
        self._source, self._stamp = source, None if quick else source_stamp(source)
        self.grid = open_grid(source, expected, quick, trained_on)
        if self.grid.format["type"] == "database":  # A query reads one state of it, whoever writes meanwhile.
            self._stamp = None
        if self.grid.format.get("conll") and source.header_row is None:
            source = self._source = source.model_copy(update={"header_row": 0})
        self.grid = as_texts(self.grid, source, expected)
        if self.grid.names is None:
            self.grid = _one_table(self.grid, source, expected)
        self.layout = _layout_of(self.grid, source, expected)
        self.header, self.end, self._scoring = self.layout.header, TableEnd(), bool(expected)
        limits.COLUMNS.check(len(self.header.cells))
        if not self.header.cells:
            raise reading.FILE_EMPTY.error(name=self.grid.title)
        self.names = column_names(self.header.cells)
        self._fewest_cells = self.header.named_width if self.header.row else len(self.names)
        self.format: dict[str, Any] = {"encoding": None, "delimiter": None, **self.grid.format}
        self.format["header_row"] = self.header.row
        if self.header.row and (rows := self.header.first_data_row - self.header.row) > 1:
            self.format["header_rows"] = rows
        self._lower_header = pc.utf8_lower(arrow.trimmed(arrow.strings(self.header.cells)))
        self.blank_rows: list[int] = []
        self.repeated_headers: list[int] = []
        self.short_rows: list[int] = []
        self.long_rows: list[int] = []
        self._cut_off: list[int] = []  # The rows below the last that the user marked.
        self._has_grown = False  # They look like data, as if the mark was made for a shorter file.

    def chunks(self, on_read: Callable[[Chunk], None] | None = None, keep_blank_rows: bool = False) -> Iterator[Chunk]:
        """Yield the rows of data. `on_read` sees each chunk before any row is left out."""
        self.blank_rows, self.repeated_headers, self.short_rows, self.long_rows = [], [], [], []
        self._cut_off = []
        judges = self.grid.names is None and not self._source.keep_totals
        main_names = self.grid.head[self.layout.main_row - 1] if self.layout.main_row else []
        ends = EndFinder(self.layout, main_names, self._scoring) if judges else None
        for part in self._parts(on_read):
            used = self._checked(part)
            if not keep_blank_rows:
                self.blank_rows += part.row_numbers[~used].tolist()
            rows = part if used.all() else part.taken(np.flatnonzero(used))
            if ends and len(rows):
                ends.add(rows)
            if keep_blank_rows or len(rows):
                yield part if keep_blank_rows else rows
        if ends:
            self.end = ends.result(self.repeated_headers, is_marked=self._source.last_row is not None)

    def overlook(self, rows: set[int]) -> None:
        """Say nothing of the width of these rows, which are no part of the table, or of what lies below it."""
        self.short_rows, self.long_rows = (
            [n for n in each if n not in rows] for each in (self.short_rows, self.long_rows)
        )
        self.blank_rows = [number for number in self.blank_rows if number < (self.end.first_outside or np.inf)]

    def _parts(self, on_read: Callable[[Chunk], None] | None) -> Iterator[Chunk]:
        """Yield the rows between the header and the marked last row, but for repeats of the header."""
        order, last_row = list(range(len(self.names))), self._source.last_row
        for chunk in self._steady_chunks():
            if on_read:
                on_read(chunk)
            end = len(chunk) if last_row is None else int(chunk.row_numbers.searchsorted(last_row, "right"))
            if end < len(chunk):
                below = chunk.between(end, len(chunk))
                self._has_grown |= not self._cut_off and self._starts_with_data(below)
                self._cut_off += np.delete(below.row_numbers, _blank_rows(below)).tolist()
            chunk = chunk.between(min(int(chunk.row_numbers.searchsorted(self.header.first_data_row)), end), end)
            start = 0
            for end, next_order in [*self._headers_in(chunk), (len(chunk), None)]:
                part = chunk.between(start, end)
                part.columns = [part.columns[place] for place in order]
                if len(part):
                    yield part
                if next_order:
                    self.repeated_headers.append(int(chunk.row_numbers[end]))
                    start, order = end + 1, next_order

    def _starts_with_data(self, chunk: Chunk) -> bool:
        columns = [column[:_ROWS_OF_GROWTH].to_pylist() for column in chunk.columns]
        rows, kinds = [judged(row) for row in zip(*columns, strict=True)], self.layout.kinds
        like_data = (kinds.is_data(row) if kinds.typed else filled(row) >= kinds.typical for row in rows)
        return sum(like_data) == _ROWS_OF_GROWTH

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Fail if the source has changed since it was opened, which is then also the cause of any other failure."""
        try:
            yield
        except Exception:
            self._check_stamp()
            raise
        self._check_stamp()

    def _check_stamp(self) -> None:
        if self._stamp is not None and source_stamp(self._source) != self._stamp:
            raise reading.CHANGED_WHILE_READ.error(name=self.grid.title)

    def _steady_chunks(self) -> Iterator[Chunk]:
        with self.unchanged():
            for chunk in self.grid.chunks(len(self.names)):
                if self.format["type"] not in ("folder", "pictures"):  # Its stamp costs a look at every file.
                    self._check_stamp()  # The caller may stop before the end.
                yield chunk

    def _headers_in(self, chunk: Chunk) -> list[tuple[int, list[int]]]:
        """Return where the header comes again, and where each column lies from there on."""
        if self.grid.names is not None or not self.header.row or self.header.shifted:
            return []
        found = dict(self._repeats_of_names(chunk))
        if "header_rows" in self.format:
            same_order = list(range(len(self.names)))
            for row in self.grid.head[self.header.row - 1 : self.header.first_data_row - 1]:
                if sum(map(bool, row)) > 1:
                    found = dict.fromkeys(_rows_like(row, chunk).tolist(), same_order) | found
        return sorted(found.items())

    def _repeats_of_names(self, chunk: Chunk) -> list[tuple[int, list[int]]]:
        positions = np.arange(len(chunk))
        for place, column in enumerate(chunk.columns):
            cells = arrow.trimmed(arrow.take(column, positions) if place else column)
            positions = positions[arrow.to_numpy(pc.is_in(pc.utf8_lower(cells), self._lower_header), bool)]
            if len(positions) == 0:
                return []
        header = self._lower_header.to_pylist()
        columns = [pc.utf8_lower(arrow.trimmed(arrow.take(column, positions))).to_pylist() for column in chunk.columns]
        orders = (repeated_header(list(row), header) for row in zip(*columns, strict=True))
        return [(position, order) for position, order in zip(positions.tolist(), orders, strict=True) if order]

    def _checked(self, chunk: Chunk) -> np.ndarray:
        """Check the size of the cells, note the ragged rows, and return whether each row has any content."""
        for column in chunk.columns:
            if column.get_total_buffer_size() > limits.CELL_BYTES.most:
                sizes = arrow.lengths(column)
                limits.CELL_BYTES.check(int(sizes.max()), [int(chunk.row_numbers[sizes.argmax()])])
        used = np.ones(len(chunk), bool)
        used[_blank_rows(chunk)] = False
        if chunk.widths is not None:
            self.short_rows += chunk.row_numbers[used & (chunk.widths < self._fewest_cells)].tolist()
            self.long_rows += chunk.row_numbers[overlong := chunk.overlong()].tolist()
            used |= overlong
        return used

    def skipped(self) -> dict[int, list[str]]:
        """Return the cells of the rows that findings list and `chunks` leaves out, by row number."""
        blank = [""] * len(self.names)
        above = enumerate(self.grid.head[: self.header.first_data_row - 1], start=1)
        return (
            {number: (row + blank)[: len(blank)] for number, row in above}
            | dict.fromkeys(self.blank_rows[:MAX_ROWS_LISTED], blank)
            | dict.fromkeys(self.repeated_headers[:MAX_ROWS_LISTED], self.header.cells)
        )

    def diagnostics(self, dropped: Collection[int] = (), slipped_rows: Collection[int] = ()) -> list[Diagnostic]:
        """Return the findings on the reading, but none on `dropped` columns. The caller reports `slipped_rows`."""
        width, found = len(self.names), list(self.grid.diagnostics)
        if self.grid.names is None:
            found += findings.above_the_data(self.layout, self.grid.head, self._source)
        found += findings.about_names(self.layout, self.names, dropped, self._source)
        if repeats := sorted(self.repeated_headers + self.end.section_headers):
            found.append(reading.HEADER_REPEATED(count=len(repeats), rows=repeats))
        if ragged := sorted({*self.short_rows, *self.long_rows}.difference(slipped_rows)):
            entry = reading.ROWS_LONG if set(self.long_rows).difference(slipped_rows) else reading.ROWS_SHORT
            found.append(entry(count=len(ragged), rows=ragged, width=width))
        if self.blank_rows:
            found.append(reading.BLANKS_SKIPPED(count=len(self.blank_rows), rows=self.blank_rows))
        if rows := self._cut_off:
            fixes = [findings.fix("Detect the last row", last_row=None)]
            severity: Severity = "warning" if self._has_grown else "note"
            last = self._source.last_row
            found.append(BELOW_LAST_ROW(count=len(rows), rows=rows, last=last, fixes=fixes, severity=severity))
        return found


def _one_table(grid: Grid, source: Source, expected: Collection[str]) -> Grid:
    if grid.format["type"] != "text":
        grid = split_if_one_column(grid, source, expected)
    limits.COLUMNS.check(max(map(len, grid.head), default=0))
    return narrowed_to_one_table(grid, source, expected)


def _layout_of(grid: Grid, source: Source, expected: Collection[str]) -> Layout:
    if grid.names is not None:
        # Sentences keep the numbers of their lines, and may have no header above them.
        return Layout(Header(grid.names, first_data_row=1 if grid.format["type"] == "tokens" else 2), ColumnKinds([]))
    if (source.header_row or 0) > len(grid.head):
        advice = f"Choose a row from 1 to {len(grid.head)}, or 0 if there is no header."
        raise SETTING_INVALID.error(value=source.header_row, setting="the header row", advice=advice)
    if source.last_row is not None and source.last_row <= (source.header_row or 0):
        raise SETTING_INVALID.error(
            value=source.last_row, setting="the last row", advice="Choose one below the header."
        )
    row_names = grid.row_names if source.row_names is None else source.row_names
    marks = Marks(source.header_row, source.header_rows, row_names, source.last_row is not None)
    return find_layout(grid.head[: source.last_row], marks, expected)


def _blank_rows(chunk: Chunk) -> np.ndarray:
    return _rows_like([], chunk)


def _rows_like(row: list[str], chunk: Chunk) -> np.ndarray:
    """Return the positions of the rows with these cells, and blanks after them."""
    positions = np.arange(len(chunk))
    for place, column in enumerate(chunk.columns):
        cells = arrow.trimmed(arrow.take(column, positions) if place else column)
        wanted = arrow.trimmed(arrow.strings(row[place : place + 1] or [""]))
        positions = positions[arrow.to_numpy(pc.equal(cells, wanted[0]), bool)]
        if len(positions) == 0:
            break
    return positions

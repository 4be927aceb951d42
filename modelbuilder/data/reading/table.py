"""Reads a source as named columns of text, without its titles, blank rows and repeated headers."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow.compute as pc

from modelbuilder.data import arrow, limits
from modelbuilder.data.reading.header import find_header
from modelbuilder.data.reading.sources import open_grid, source_stamp
from modelbuilder.data.reading.sources.grid import Chunk
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue import reading
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.record import MAX_ROWS_LISTED
from modelbuilder.project.source import Source
from modelbuilder.runtime.header_names import Header, column_names, repeated_header
from modelbuilder.runtime.parsing.cells import tidy_text


class TableReader:
    """Reads the table in a source. Its lists of rows and its diagnostics are complete once `chunks` has ended."""

    def __init__(
        self, source: Source, expected: Collection[str] = (), quick: bool = False, trained_on: str | None = None
    ) -> None:
        self._source, self._stamp = source, None if quick else source_stamp(source)
        self.grid = open_grid(source, expected, quick, trained_on)
        if self.grid.format["type"] == "database":  # A query reads one state of it, whoever writes meanwhile.
            self._stamp = None
        if self.grid.names is not None:
            self.header, self._titles = Header(self.grid.names), list[int]()
        elif (source.header_row or 0) > len(self.grid.head):
            advice = f"Choose a row from 1 to {len(self.grid.head)}, or 0 if there is no header."
            raise SETTING_INVALID.error(value=source.header_row, setting="the header row", advice=advice)
        else:
            limits.COLUMNS.check(max(map(len, self.grid.head), default=0))
            self.header, self._titles = find_header(self.grid.head, source.header_row, expected)
        limits.COLUMNS.check(len(self.header.cells))
        if not self.header.cells:
            raise reading.FILE_EMPTY.error(name=self.grid.title)
        self.names = column_names(self.header.cells)
        self._fewest_cells = self.header.named_width if self.header.row else len(self.names)
        self.format: dict[str, Any] = {"encoding": None, "delimiter": None, **self.grid.format}
        self.format["header_row"] = self.header.row
        self._lower_header = pc.utf8_lower(arrow.trimmed(arrow.strings(self.header.cells)))
        self.blank_rows: list[int] = []
        self.repeated_headers: list[int] = []
        self.short_rows: list[int] = []
        self.long_rows: list[int] = []

    def chunks(self, on_read: Callable[[Chunk], None] | None = None, keep_blank_rows: bool = False) -> Iterator[Chunk]:
        """Yield the rows of data. `on_read` sees each chunk before any row is left out."""
        self.blank_rows, self.repeated_headers, self.short_rows, self.long_rows = [], [], [], []
        order = list(range(len(self.names)))
        for chunk in self._steady_chunks():
            if on_read:
                on_read(chunk)
            chunk = chunk.between(int(chunk.row_numbers.searchsorted(self.header.first_data_row)), len(chunk))
            start = 0
            for end, next_order in [*self._headers_in(chunk), (len(chunk), None)]:
                part = chunk.between(start, end)
                part.columns = [part.columns[place] for place in order]
                if len(part) and len(part := self._checked(part, keep_blank_rows)):
                    yield part
                if next_order:
                    self.repeated_headers.append(int(chunk.row_numbers[end]))
                    start, order = end + 1, next_order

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
                if self.format["type"] != "folder":  # Its stamp costs a look at every file.
                    self._check_stamp()  # The caller may stop before the end.
                yield chunk

    def _headers_in(self, chunk: Chunk) -> list[tuple[int, list[int]]]:
        """Return where the header comes again, and where each column lies from there on."""
        if self.grid.names is not None or not self.header.row or self.header.shifted:
            return []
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

    def _checked(self, chunk: Chunk, keep_blank_rows: bool) -> Chunk:
        """Check the size of the cells, note the ragged rows, and leave out the blank ones."""
        blank = np.arange(len(chunk))
        for place, column in enumerate(chunk.columns):
            blank = blank[arrow.lengths(arrow.trimmed(arrow.take(column, blank) if place else column)) == 0]
            if len(blank) == 0:
                break
        for column in chunk.columns:
            if column.get_total_buffer_size() > limits.CELL_BYTES.most:
                sizes = arrow.lengths(column)
                limits.CELL_BYTES.check(int(sizes.max()), [int(chunk.row_numbers[sizes.argmax()])])
        filled = np.ones(len(chunk), bool)
        filled[blank] = False
        if chunk.widths is not None:
            self.short_rows += chunk.row_numbers[filled & (chunk.widths < self._fewest_cells)].tolist()
            self.long_rows += chunk.row_numbers[overlong := chunk.overlong()].tolist()
            filled |= overlong
        if keep_blank_rows or filled.all():
            return chunk
        self.blank_rows += chunk.row_numbers[~filled].tolist()
        return chunk.taken(np.flatnonzero(filled))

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
        header, width, found = self.header, len(self.names), list(self.grid.diagnostics)
        first_row = Fix(label="Use the first row as the header", patch={"source": {"header_row": 1}})
        if not header.row and self._source.header_row is None:
            found.append(reading.HEADER_ABSENT(rows=[header.first_data_row], fixes=[first_row]))
        if self._titles:
            fixes = [first_row] if header.row != 1 else []
            found.append(reading.TITLES_SKIPPED(count=len(self._titles), rows=self._titles, fixes=fixes))
        if header.shifted:
            found.append(reading.HEADER_SHORT(rows=[header.row]))
        if any(place not in dropped for place in range(width - header.lacking, width)):
            found.append(reading.ROWS_WIDER(rows=[header.row], width=width, named=width - header.lacking))
        written = [" ".join(tidy_text(cell).split()) for cell in header.cells]
        renamed = [name for place, name in enumerate(self.names) if name != written[place] and place not in dropped]
        if renamed and header.row:
            found.append(reading.COLUMNS_RENAMED(count=len(renamed), names=renamed))
        if self.repeated_headers:
            found.append(reading.HEADER_REPEATED(count=len(self.repeated_headers), rows=self.repeated_headers))
        if ragged := sorted({*self.short_rows, *self.long_rows}.difference(slipped_rows)):
            entry = reading.ROWS_LONG if set(self.long_rows).difference(slipped_rows) else reading.ROWS_SHORT
            found.append(entry(count=len(ragged), rows=ragged, width=width))
        if self.blank_rows:
            found.append(reading.BLANKS_SKIPPED(count=len(self.blank_rows), rows=self.blank_rows))
        return found

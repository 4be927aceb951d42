"""Holds what every source gives: rows of text cells, a chunk at a time, with nothing yet made of them."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.splitting import cells_beyond

HEAD_ROWS = 400
FIRST_STORED_ROWS = 100  # A column's type and format are judged by these.
CHUNK_CELLS = 500_000
_BATCH_BYTES, _SHORT_CELL_BYTES = 6_000_000, 24  # A batch's long texts, and what is not counted of each cell.


@dataclass
class Chunk:
    """Some rows of a source, column by column."""

    columns: list[pa.StringArray]
    row_numbers: np.ndarray
    fraction: float | None = None  # The share of the source that has been read.
    widths: np.ndarray | None = None  # Only where rows can differ: how many cells each had.
    # By row number, the cells beyond the table's width, unless they are blank. It may hold other chunks' rows too.
    extra_cells: dict[int, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def between(self, start: int, end: int) -> "Chunk":
        columns = self.columns if end - start == len(self) else [column[start:end] for column in self.columns]
        return self._part(columns, slice(start, end))

    def taken(self, positions: np.ndarray) -> "Chunk":
        return self._part([arrow.take(column, positions) for column in self.columns], positions)

    def blanked(self, rows: np.ndarray) -> "Chunk":
        """Return the chunk with nothing in the rows that are marked true."""
        return self._part([arrow.changed(column, rows, lambda _: "") for column in self.columns], slice(None))

    def overlong(self) -> np.ndarray:
        """Return whether each row has extra cells."""
        return np.isin(self.row_numbers, list(self.extra_cells))

    def cells_at(self, place: int, rows: np.ndarray) -> list[str]:
        return arrow.take(self.columns[place], rows).to_pylist()

    def cell_counts(self) -> np.ndarray:
        return np.full(len(self), len(self.columns)) if self.widths is None else self.widths

    def _part(self, columns: list[pa.StringArray], rows: np.ndarray | slice) -> "Chunk":
        widths = None if self.widths is None else self.widths[rows]
        return Chunk(columns, self.row_numbers[rows], self.fraction, widths, self.extra_cells)


class StoredRow(NamedTuple):
    number: int
    texts: Sequence[str]  # As the chunks have them.
    values: Sequence[Any]


@dataclass
class Grid:
    """An opened source. It has either column `names`, or a `head` of first rows in which to look for them."""

    title: str
    format: dict[str, Any]
    chunks: Callable[[int], Iterator[Chunk]]  # Every row from the first, cut or padded to a number of columns.
    names: list[str] | None = None
    head: list[list[str]] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)  # Reading the chunks may add to them.
    row_names: bool | None = None  # The file's form shows that each row starts with its name.
    # A source whose cells have types gives them in one of two ways, for the files that are written from it.
    stored_rows: Callable[[], Generator[StoredRow, None, None]] | None = None
    stored_batches: Callable[[], Generator[pa.RecordBatch, None, None]] | None = None
    # A source that can spell a column in two ways is told here how a model's training data did.
    follow_rules: Callable[[Sequence[ColumnRule]], None] | None = None


class RowsHash:
    """The hash of a source that has no bytes of its own."""

    def __init__(self, grid: Grid) -> None:
        self._digest = hashlib.sha256(repr(grid.names or []).encode("utf-8"))

    def add(self, chunk: Chunk) -> None:
        for column in chunk.columns:
            for part in arrow.to_bytes(column):
                self._digest.update(part.tobytes())

    def __str__(self) -> str:
        return self._digest.hexdigest()


def chunks_of(rows: Iterable[list[str]], width: int, first_row: int, count: int | None = None) -> Iterator[Chunk]:
    """Gather rows into chunks of this width. The first is small, for a quick look. `count` is that of all the rows."""
    remaining, done = iter(rows), 0
    while some := list(islice(remaining, max(CHUNK_CELLS // max(width, 1), 500) if done else HEAD_ROWS)):
        widths, extra_cells = np.fromiter(map(len, some), np.int64, len(some)), {}
        for position in np.flatnonzero(widths != width).tolist():
            if beyond := cells_beyond(some[position], width):
                extra_cells[first_row + done + position] = beyond
            some[position] = (some[position] + [""] * width)[:width]
        columns = [arrow.strings(column) for column in zip(*some, strict=True)]
        numbers = first_row + done + np.arange(len(some))
        done += len(some)
        yield Chunk(columns, numbers, done / count if count else None, widths, extra_cells)


def rechunked(chunks: Iterable[Chunk], size: int) -> Iterator[Chunk]:
    """Yield the same rows in chunks of `size`, but for the last and for those whose texts are long."""
    parts: list[Chunk] = []
    filled = 0.0  # The share of `_BATCH_BYTES` that the parts take.
    for chunk in chunks:
        long_bytes = sum(max(0, each.nbytes - _SHORT_CELL_BYTES * len(each)) for each in chunk.columns)
        start, row_share = 0, max(1, long_bytes) / max(1, len(chunk)) / _BATCH_BYTES
        while start < len(chunk):
            room = min(size - sum(map(len, parts)), max(1, int((1 - filled) / row_share)))
            parts.append(chunk.between(start, min(start + room, len(chunk))))
            start, filled = start + room, filled + row_share * len(parts[-1])
            if len(parts[-1]) == room:
                yield _joined(parts)
                parts, filled = [], 0.0
    if parts:
        yield _joined(parts)


def _joined(parts: list[Chunk]) -> Chunk:
    columns = [pa.concat_arrays(list(column)) for column in zip(*(part.columns for part in parts), strict=True)]
    numbers = np.concatenate([part.row_numbers for part in parts])
    extra_cells = {number: cells for part in parts for number, cells in part.extra_cells.items()}
    return Chunk(columns, numbers, None, np.concatenate([part.cell_counts() for part in parts]), extra_cells)

"""Reads all of a source's cells into memory, before anything is made of them."""

import os
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from modelbuilder.data import limits
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.reading.findings import below_the_data
from modelbuilder.data.reading.sources import is_hashed_by_rows, source_hash
from modelbuilder.data.reading.sources.grid import Chunk, RowsHash
from modelbuilder.data.reading.stored import StoredCells
from modelbuilder.data.reading.table import TableReader
from modelbuilder.data.reading.totals import find_totals
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.reading import NO_ROWS
from modelbuilder.diagnostics.record import MAX_ROWS_LISTED
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import ColumnRule

Progress = Callable[[float | None, str], None]

_ROWS_WORTH_THREADS = 50_000
_MOST_THREADS = 4  # Each holds a column's hash table.


class NoRows(Error):
    """The source has a header with nothing below it. Its format can still be shown."""

    def __init__(self, table: TableReader) -> None:
        super().__init__(NO_ROWS(name=table.grid.title))
        self.format = table.format | {"decimal": ".", "date_order": None}


@dataclass
class Contents:
    """A source's cells by column, with what reading found out about its rows."""

    cells: dict[str, Cells]
    row_numbers: np.ndarray
    format: dict[str, Any]
    hash: str
    diagnostics: list[Diagnostic]
    overlong_rows: list[int]
    short_rows: list[int]
    skipped: dict[int, list[str]]  # The cells of rows that are not data, by row number.
    shown_as_percents: set[str]  # The columns that a workbook formats so.
    stored: StoredCells  # The first rows, with their types.


@contextmanager
def column_map(rows: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """Give a `map` for work on columns, in threads if they are long enough to repay them."""
    if rows <= _ROWS_WORTH_THREADS:
        yield map
        return
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        yield threads.map


def read_contents(
    source: Source, progress: Progress, as_codes: Collection[str] = (), table: TableReader | None = None
) -> Contents:
    """Read a source, or its open `table`. The columns in `as_codes` give their numbers even if these have labels."""
    if table is None:
        table = TableReader(source)
        if table.grid.follow_rules:
            table.grid.follow_rules([ColumnRule(name, "number") for name in as_codes])
    if is_hashed_by_rows(source):
        rows_hash = RowsHash(table.grid)
        columns, row_numbers = _gather(table, table.chunks(rows_hash.add), progress)
        digest = str(rows_hash)
    else:
        with table.unchanged(), ThreadPoolExecutor(1) as background:
            hashing = background.submit(source_hash, source)
            columns, row_numbers = _gather(table, table.chunks(), progress)
            digest = hashing.result()
    cells = dict(zip(table.names, columns, strict=True))
    percents = {name for place, name in enumerate(table.names) if place in table.format.get("percent_columns", ())}
    stored = StoredCells.of_first_rows(table)
    contents = Contents(cells, row_numbers, table.format, digest, [], [], [], table.skipped(), percents, stored)
    outside = _take_out(contents, np.flatnonzero(table.end.excludes(row_numbers)))
    if len(contents.row_numbers) == 0:
        raise NoRows(table)
    _drop_empty_columns(contents, table)
    totals = []
    if table.grid.names is None and not source.keep_totals:
        positions = find_totals(list(contents.cells.values()))
        totals = _take_out(contents, positions[contents.row_numbers[positions] != source.last_row])
        _drop_empty_columns(contents, table)  # They may have been all that a column held.
    table.overlook({*outside, *totals})
    contents.overlong_rows, contents.short_rows = table.long_rows, table.short_rows
    dropped = {place for place in table.header.unnamed if table.names[place] not in contents.cells}
    contents.diagnostics = [*table.diagnostics(dropped), *below_the_data(table.end, outside, totals)]
    return contents


def _gather(table: TableReader, chunks: Iterator[Chunk], progress: Progress) -> tuple[list[Cells], np.ndarray]:
    parts: list[list[pa.StringArray]] = [[] for _ in table.names]
    numbers, count = [], 0
    for chunk in chunks:
        for column_parts, column in zip(parts, chunk.columns, strict=True):
            column_parts.append(column)
        numbers.append(chunk.row_numbers)
        count += len(chunk)
        limits.ROWS.check(count)
        progress(chunk.fraction and chunk.fraction / 2, "Reading the data")
    if not count:
        raise NoRows(table)

    def encoded(place: int) -> Cells:
        taken, parts[place] = parts[place], []  # Freed as soon as it is encoded.
        return Cells.of(taken)

    columns = []
    with column_map(count) as each:
        for cells in each(encoded, range(len(parts))):
            columns.append(cells)
            progress(0.5 + 0.3 * len(columns) / len(parts), "Reading the data")
    return columns, np.concatenate(numbers)


def _drop_empty_columns(contents: Contents, table: TableReader) -> None:
    """Drop the columns with neither a name nor a value."""
    unnamed = {table.names[place] for place in table.header.unnamed}
    kept = [name not in unnamed or not cells.blank.all() for name, cells in contents.cells.items()]
    contents.cells = dict(compress(contents.cells.items(), kept))
    contents.skipped = {number: list(compress(row, kept)) for number, row in contents.skipped.items()}


def _take_out(contents: Contents, positions: np.ndarray) -> list[int]:
    """Take some rows out of `contents`, and return their numbers."""
    numbers: list[int] = contents.row_numbers[positions].tolist()
    if numbers:
        for row, number in zip(positions[:MAX_ROWS_LISTED], numbers, strict=False):
            contents.skipped[number] = [cells.text(row) for cells in contents.cells.values()]
        rest = np.delete(np.arange(len(contents.row_numbers)), positions)
        for name, cells in contents.cells.items():
            contents.cells[name] = cells.only(rest)
        contents.row_numbers = contents.row_numbers[rest]
    return numbers

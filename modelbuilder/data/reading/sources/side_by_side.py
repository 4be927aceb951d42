"""Narrows a grid to the columns of one table, where others or stray cells stand beside it."""

from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from modelbuilder.data.reading.sources.grid import Chunk, Grid, StoredRow
from modelbuilder.data.reading.sources.percent_formats import column_letters, column_number
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.catalogue.table_layout import COLUMNS_SET_ASIDE
from modelbuilder.project.source import Source
from modelbuilder.runtime.layout.kinds import is_date
from modelbuilder.runtime.parsing.cells import is_value
from modelbuilder.runtime.parsing.folding import folded

_FAR = 50  # So many empty columns part a table from whatever lies beyond them.
_MOST_TABLES = 6


@dataclass
class _Strip:
    """Some columns between empty ones."""

    start: int
    end: int
    rows: list[int]  # Those in which most of its cells are filled.


def narrowed_to_one_table(grid: Grid, source: Source, expected: Collection[str]) -> Grid:
    left, width = grid.format.get("first_column", 1), max(map(len, grid.head), default=0)

    def lettered(start: int, end: int) -> str:
        return f"{column_letters(left + start)}:{column_letters(left + end - 1)}"

    if source.table_columns:
        first, last = sorted(map(column_number, source.table_columns.upper().encode().split(b":")))
        start, end = max(first - left, 0), min(last - left + 1, width)
        if start >= end:
            advice = f"Choose columns within {lettered(0, max(width, 1))}."
            raise SETTING_INVALID.error(value=source.table_columns, setting="the table's columns", advice=advice)
        return _narrowed(grid, start, end, lettered(start, end))
    strips = _strips(grid.head, width)
    if len(strips) < 2 or (chosen := _table_among(strips, grid.head, expected)) is None:
        return grid
    start, end = chosen
    others = [each for each in strips if not start <= each.start < end]
    ranges = [lettered(each.start, each.end) for each in others if each.end - each.start > 1][:2]
    fixes = [Fix(label=f"Read columns {each}", patch={"source": {"table_columns": each}}) for each in ranges]
    fixes.append(Fix(label="Read all as one table", patch={"source": {"table_columns": lettered(0, width)}}))
    aside = ", ".join(lettered(each.start, each.end) for each in others[:_MOST_TABLES])
    narrow = _narrowed(grid, start, end, lettered(start, end))
    grid.diagnostics.append(COLUMNS_SET_ASIDE(read=lettered(start, end), others=aside, fixes=fixes))
    return narrow


def _strips(head: list[list[str]], width: int) -> list[_Strip]:
    if any(len(row) == width and all(row) for row in head[:20]):
        return []
    filled = np.zeros((len(head), width), bool)
    for number, row in enumerate(head):
        filled[number, : len(row)] = list(map(bool, row))
    strips, start = [], 0
    for used, columns in groupby(map(any, filled.T.tolist())):
        end = start + len(list(columns))
        if used:
            strips.append(_Strip(start, end, np.flatnonzero(filled[:, start:end].mean(axis=1) > 0.5).tolist()))
        start = end
    return strips


def _table_among(strips: list[_Strip], head: list[list[str]], expected: Collection[str]) -> tuple[int, int] | None:
    """Return the columns of the table, or None if the empty columns only space out a single one."""
    tables: list[list[_Strip]] = []
    for strip in strips:
        if tables and _go_together(tables[-1], strip) and not _starts_anew(tables[-1][0], strip, head):
            tables[-1].append(strip)
        else:
            tables.append([strip])
    if len(tables) < 2:
        return None
    spans = {(each[0].start, each[-1].end): max(len(strip.rows) for strip in each) for each in tables}
    if wanted := set(map(folded, expected)):
        held = {span: {folded(cell) for row in head[:100] for cell in row[slice(*span)]} & wanted for span in spans}
        most = max(map(len, held.values()))
        if most < len(set().union(*held.values())):  # The model takes its columns from both.
            return None
        spans = {span: rows for span, rows in spans.items() if len(held[span]) == most}
    sizes = {(start, end): rows * (end - start - 0.9) for (start, end), rows in spans.items()}
    return next(span for span, size in sizes.items() if size * 2 >= max(sizes.values()))


def _go_together(table: list[_Strip], strip: _Strip) -> bool:
    """Return whether a strip belongs to the table on its left. Another table is solid, and ends on another row."""
    if strip.start - table[-1].end >= _FAR:
        return False
    main = max(table, key=lambda each: len(each.rows))
    if table[-1].end - table[0].start < 2 or strip.end - strip.start < 2 or min(len(main.rows), len(strip.rows)) < 2:
        return True
    shorter, longer = sorted((main.rows, strip.rows), key=lambda rows: rows[-1])
    beyond = sum(row > shorter[-1] for row in longer)
    solid = len(shorter) >= 0.9 * (shorter[-1] - shorter[0])
    return not solid or beyond < max(3, len(longer) / 20)


def _starts_anew(first: _Strip, strip: _Strip, head: list[list[str]]) -> bool:
    """Return whether a strip has its header on another row, or names its rows otherwise under the same first name."""
    if min(first.end - first.start, strip.end - strip.start) < 2 or min(len(first.rows), len(strip.rows)) < 4:
        return False
    left, right = ([head[row][each.start : each.end] or [""] for row in each.rows] for each in (first, strip))
    if folded(left[0][0]) == folded(right[0][0]) != "":  # A group of measures may repeat its names too.
        keys = [row[0] for row in right[1:]]
        are_keys = not any(map(is_value, keys)) or (all(map(is_date, keys)) and len(set(keys)) == len(keys))
        return are_keys and keys != [row[0] for row in left[1:]]
    return abs(first.rows[0] - strip.rows[0]) > 1 and _has_header(left) and _has_header(right)


def _has_header(rows: list[list[str]]) -> bool:
    return not any(map(is_value, rows[0])) and any(map(is_value, rows[1]))


def _narrowed(grid: Grid, start: int, end: int, letters: str) -> Grid:
    def chunks(width: int) -> Iterator[Chunk]:
        for chunk in grid.chunks(max(start + width, end)):
            yield Chunk(chunk.columns[start : start + width], chunk.row_numbers, chunk.fraction)

    def stored_rows() -> Generator[StoredRow, None, None]:
        assert grid.stored_rows
        with closing(grid.stored_rows()) as rows:
            yield from (StoredRow(row.number, row.texts[start:end], row.values[start:end]) for row in rows)

    format: dict[str, Any] = grid.format | {
        "table_columns": letters,
        "first_column": grid.format.get("first_column", 1) + start,
    }
    if "percent_columns" in format:
        format["percent_columns"] = [place - start for place in format["percent_columns"] if start <= place < end]
    head = [(row[start:end] + [""] * (end - start))[: end - start] for row in grid.head]
    return replace(grid, format=format, chunks=chunks, head=head, stored_rows=grid.stored_rows and stored_rows)

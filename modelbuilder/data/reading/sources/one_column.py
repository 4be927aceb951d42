"""Splits delimited text that was pasted into one column of a sheet."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from modelbuilder.data import arrow
from modelbuilder.data.reading.sources.dialect import detect_dialect
from modelbuilder.data.reading.sources.grid import Chunk, Grid, chunks_of
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue.table_layout import COLUMN_SPLIT
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.numerals import STORED_NUMBER


def split_if_one_column(grid: Grid, source: Source, expected: Collection[str]) -> Grid:
    rows = [row for row in grid.head if any(row)]
    if len(rows) < 2 or any(rows[0][1:]):
        return grid
    # Where the text has semicolons, a spreadsheet may have split it at its decimal commas.
    spilt = any(any(row[1:]) for row in rows)
    if spilt and not all(row[0].count(";") for row in rows[:2]):
        return grid
    lines = [_line(row) for row in grid.head]
    dialect = detect_dialect("\n".join(lines) + "\n", source.delimiter, source.quote, expected)
    if not dialect.delimiter or (spilt and dialect.delimiter != ";"):
        return grid

    def split(line: str) -> list[str]:
        return (dialect.split(line).rows or [[""]])[0]

    def chunks(width: int) -> Iterator[Chunk]:
        whole = (zip(*map(arrow.as_shown, each.columns), strict=True) for each in grid.chunks(len(rows[0])))
        return chunks_of((split(_line(list(row))) for row in chain.from_iterable(whole)), width, 1)

    format: dict[str, Any] = {name: grid.format[name] for name in ("type", "sheet") if name in grid.format}
    format |= {"delimiter": dialect.delimiter, "one_column": True}
    fix = Fix(label="Keep it as one column", patch={"source": {"delimiter": "none"}})
    found = [*grid.diagnostics, *([] if source.delimiter else [COLUMN_SPLIT(mark=dialect.delimiter, fixes=[fix])])]
    return replace(
        grid, format=format, chunks=chunks, head=list(map(split, lines)), diagnostics=found, stored_rows=None
    )


def _line(row: list[str]) -> str:
    last = max((place for place, cell in enumerate(row) if cell), default=0)
    return " ".join(",".join(row[: last + 1]).replace(STORED_NUMBER, "").splitlines())

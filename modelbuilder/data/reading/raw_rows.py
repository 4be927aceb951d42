"""Gives a file's rows as they are written, around the ends of its table, so that the user can mark these."""

from typing import Any

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.reading.sources import open_grid
from modelbuilder.data.reading.sources.one_column import split_if_one_column
from modelbuilder.data.reading.sources.percent_formats import column_letters
from modelbuilder.project.source import Source

_ROWS_AROUND = 60
_MOST_COLUMNS = 100
_SHOWN_LENGTH = 300


def raw_rows(source: Source, around: list[int]) -> dict[str, Any]:
    """Return the first and the last rows, and those around some others. The columns are named by their letters."""
    grid = open_grid(source)
    if grid.format["type"] != "text":
        grid = split_if_one_column(grid, source, ())
    width = min(max(map(len, grid.head), default=0), _MOST_COLUMNS)
    wanted = np.add.outer([1, *around], np.arange(-_ROWS_AROUND, _ROWS_AROUND + 1))
    rows: dict[int, list[str]] = {}
    last: dict[int, list[str]] = {}
    for chunk in grid.chunks(width) if width else ():
        tail = np.arange(max(len(chunk) - _ROWS_AROUND, 0), len(chunk))
        for kept, positions in ((rows, np.flatnonzero(np.isin(chunk.row_numbers, wanted))), (last, tail)):
            columns = [arrow.as_shown(arrow.take(column, positions)) for column in chunk.columns]
            cells = ([cell[:_SHOWN_LENGTH] for cell in row] for row in zip(*columns, strict=True))
            kept.update(zip(chunk.row_numbers[positions].tolist(), cells, strict=True))
        last = dict(list(last.items())[-_ROWS_AROUND:])
    rows = dict(sorted((rows | last).items()))
    names = [column_letters(grid.format.get("first_column", 1) + place) for place in range(width)]
    return {"names": names, "cells": list(rows.values()), "row_numbers": list(rows)}

"""What the Data page and `inspect` say about a source."""

from typing import Any

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.reading.table import TableReader
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.dates import iso_dates

BARS = 20
_PREVIEW_ROWS = 200
_PREVIEW_CELLS = 20_000
_SHOWN_LENGTH = 2_000


def describe(column: Column) -> dict[str, Any]:
    """Return a column's facts. `histogram` runs from min to max, over the categories in `top`, or over text lengths."""
    facts = {"name": column.name, "kind": column.kind, "missing": column.missing, "distinct": column.distinct}
    if column.distinct == 0 or column.kind == "id":
        return facts | {"histogram": []} | ({"top": []} if column.kind == "category" else {})
    if column.kind == "category":
        counts = column.level_counts()
        top = np.argsort(-counts, kind="stable")[:BARS]
        return facts | {"top": column.spelled(top), "histogram": counts[top].tolist()}
    if column.kind == "text":
        filled = ~column.raw.blank
        return facts | {"histogram": _histogram(arrow.lengths(column.raw.texts)[filled], column.raw.counts[filled])}
    values, counts = column.values_and_counts()
    low, high = float(values.min()), float(values.max())
    facts["histogram"] = _histogram(values, counts)
    if column.kind == "date":
        return facts | dict(zip(("min", "max"), iso_dates(np.array([low, high])), strict=True))
    mean = float((values * (counts / counts.sum())).sum())
    return facts | {"min": low, "max": high, "mean": min(max(mean, low), high)}


def _histogram(values: np.ndarray, counts: np.ndarray) -> list[int]:
    low = values.min()
    span = values.max() / 2 - low / 2  # Halved, so that it cannot overflow.
    if span == 0:
        return [int(counts.sum())]
    # A bar for each whole number, where they are few, leaves no false gaps.
    bars = int(span * 2) + 1 if span < BARS / 2 and (values == np.floor(values)).all() else BARS
    places = np.minimum(((values / 2 - low / 2) / span * bars).astype(np.int64), bars - 1)
    return np.bincount(places, counts, bars).astype(np.int64).tolist()


def some_rows(dataset: Dataset, rows: np.ndarray) -> dict[str, Any]:
    names = [column.name for column in dataset.columns]
    return _page(names, [column.shown(rows) for column in dataset.columns], dataset.row_numbers[rows])


def numbered_rows(dataset: Dataset, row_numbers: list[int]) -> dict[str, Any]:
    """Return rows in the order asked, including skipped titles and totals. Unknown numbers are left out."""
    wanted = np.array(row_numbers, np.int64)
    positions = np.searchsorted(dataset.row_numbers, wanted).clip(max=dataset.rows - 1)
    page = some_rows(dataset, positions[dataset.row_numbers[positions] == wanted])
    known = dataset.contents.skipped | dict(zip(page["row_numbers"], page["cells"], strict=True))
    numbers = [number for number in row_numbers if number in known]
    return page | {"cells": [known[number] for number in numbers], "row_numbers": numbers}


def first_rows(source: Source) -> dict[str, Any]:
    """Return the first rows without reading the rest, which may yet show another encoding."""
    table = TableReader(source, quick=True)
    chunk = next(table.chunks(), None)
    count = max(min(_PREVIEW_ROWS, _PREVIEW_CELLS // len(table.names)), 1)
    facts = {"format": table.format, "has_layout": table.grid.names is None}
    if chunk is None:
        return _page(table.names, [], np.zeros(0)) | facts
    columns = [arrow.as_shown(each.slice(0, count)) for each in chunk.columns]
    kept = [place for place, cells in enumerate(columns) if place not in table.header.unnamed or "".join(cells).strip()]
    names, columns = [table.names[place] for place in kept], [columns[place] for place in kept]
    return _page(names, columns, chunk.row_numbers[:count]) | facts


def _page(names: list[str], columns: list[list[str]], row_numbers: np.ndarray) -> dict[str, Any]:
    cells = [[cell[:_SHOWN_LENGTH] for cell in row] for row in zip(*columns, strict=True)]
    return {"names": names, "cells": cells, "row_numbers": row_numbers.tolist()}

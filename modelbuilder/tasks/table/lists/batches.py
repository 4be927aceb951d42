"""Takes rows from scored batches, and joins them again."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from modelbuilder.data.reading.stored import StoredColumn
from modelbuilder.data.writers.columns import rows_of
from modelbuilder.engine.file_scorer import ScoredBatch

_TABLES, _ARRAYS = ("predictions", "inputs", "values", "suggestions"), ("scored", "row_numbers", "positions")


def some_rows(batch: ScoredBatch, rows: np.ndarray) -> ScoredBatch:
    parts: dict[str, Any] = {field: getattr(batch, field)[rows] for field in _ARRAYS}
    for field in (*_TABLES, "typed_inputs"):
        parts[field] = {name: rows_of(column, rows) for name, column in getattr(batch, field).items()}
    return batch._replace(**parts, extra_cells=[[each[row] for row in rows.tolist()] for each in batch.extra_cells])


def joined(first: ScoredBatch, second: ScoredBatch) -> ScoredBatch:
    """Return the rows of both, without extra cells: a row that has any gets no prediction, so is never ranked."""
    parts: dict[str, Any] = {field: np.append(getattr(first, field), getattr(second, field)) for field in _ARRAYS}
    for field in _TABLES:
        ours, theirs = getattr(first, field), getattr(second, field)
        parts[field] = {name: _end_to_end([column, theirs[name]]) for name, column in ours.items()}
    typed = {}
    for name in {*first.typed_inputs, *second.typed_inputs}:
        # For a text file, only the batches that have a time zone keep their types.
        ours, theirs = (each.typed_inputs.get(name) or _untyped(each.inputs[name]) for each in (first, second))
        typed[name] = StoredColumn(ours.texts + theirs.texts, _end_to_end([ours.values, theirs.values]))
    return first._replace(**parts, typed_inputs=typed, extra_cells=())


def _untyped(texts: list[str]) -> StoredColumn:
    return StoredColumn(texts, [None] * len(texts))


def _end_to_end(parts: Sequence[Any]) -> Any:
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    if all(isinstance(part, pa.Array) for part in parts):
        return pa.concat_arrays(parts)
    return list(chain.from_iterable(parts))

"""Writes a frame as Parquet, so that it is read exactly as a file is. Those not of pandas come through narwhals."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from modelbuilder.data import limits
from modelbuilder.data.writers.label_styles import FRAME_NOTES
from modelbuilder.project.outputs.files import write_failed
from modelbuilder.runtime.parsing.cells import cell_text

_Column = tuple[pa.Field, pa.Array | pa.ChunkedArray]
_TYPES_OF_OBJECTS = {"boolean": pa.bool_(), "integer": pa.int64()}
_NULLABLE_ARRAYS = pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray


def as_frame(data: Any) -> pd.DataFrame | nw.DataFrame[Any] | None:
    """Return a frame, with one column if the data is a series, or None if the data is neither."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return data if isinstance(data, pd.DataFrame) else data.to_frame("input" if data.name is None else data.name)
    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.Series):
        return wrapped.alias(wrapped.name or "input").to_frame()
    if isinstance(wrapped, nw.LazyFrame):
        return wrapped.collect()
    return wrapped if isinstance(wrapped, nw.DataFrame) else None


def as_table(data: Any) -> pa.Table:
    frame = as_frame(data)
    if frame is None:
        raise TypeError(f"expected a path, a DataFrame or a Series, not {type(data).__name__}")
    if isinstance(frame, pd.DataFrame):
        columns = [_from_pandas(str(name), column) for name, column in frame.items()]
    else:
        table = frame.to_arrow()
        columns = [_from_arrow(name, column) for name, column in zip(table.column_names, table.columns, strict=True)]
    return pa.Table.from_arrays([cells for _, cells in columns], schema=pa.schema([field for field, _ in columns]))


def with_labels(data: Any, labels: Any) -> tuple[pa.Table, str | list[str]]:
    """Return the data with the labels as its last column, and that column's name. It replaces one of that name.

    A frame or a matrix has a column for each label, and gives a list of names.
    """
    if len(labels.shape) == 2:
        if isinstance(labels, np.ndarray):
            data, labels = as_table(data), pd.DataFrame(labels).add_prefix("label ")
        if isinstance(labels, pd.DataFrame) and isinstance(data, pd.DataFrame | pd.Series):
            labels = labels.loc[data.index] if _is_shuffled(labels, data) else labels
        return _with_columns(as_table(data), columns := as_table(labels)), columns.column_names
    if isinstance(labels, pd.Series) and isinstance(data, pd.DataFrame | pd.Series) and _is_shuffled(labels, data):
        labels = labels.loc[data.index]
    table, column = as_table(data), as_table(pd.Series(labels) if isinstance(labels, np.ndarray) else labels)
    own_name = getattr(labels, "name", None)
    name = "label" if own_name is None or own_name == "" else str(own_name)
    while name != str(own_name) and name in table.column_names:
        name += "_"
    return _with_columns(table, pa.table(column.columns, schema=pa.schema([column.field(0).with_name(name)]))), name


def _with_columns(table: pa.Table, labels: pa.Table) -> pa.Table:
    if len(labels) != len(table):
        raise ValueError(f"there are {len(labels):,} labels for {len(table):,} rows")
    names = set(labels.column_names)
    others = table.select([place for place, each in enumerate(table.column_names) if each not in names])
    return pa.table([*others.columns, *labels.columns], schema=pa.schema([*others.schema, *labels.schema]))


def write_table(table: pa.Table, path: Path) -> None:
    try:
        pq.write_table(table, path)
    except OSError as error:
        raise write_failed(path, error) from error


def _is_shuffled(labels: pd.Series | pd.DataFrame, data: pd.DataFrame | pd.Series) -> bool:
    """Return whether the labels are of the same rows by their index, which pandas would then go by."""
    indexes = labels.index, data.index
    return len(labels) == len(data) and all(each.is_unique for each in indexes) and labels.index.isin(data.index).all()


def _from_pandas(name: str, column: pd.Series) -> _Column:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, categories = column.cat.codes.to_numpy(), _as_arrow(pd.Series(column.cat.categories))
        cells = categories.take(pa.array(codes, mask=codes < 0))
        return _noted(name, cells, **_category_notes(categories, column.cat.ordered))
    if isinstance(column.array, _NULLABLE_ARRAYS):
        return _noted(name, pa.array(column), nullable=True)
    return _from_arrow(name, _as_arrow(column))


def _from_arrow(name: str, cells: pa.Array | pa.ChunkedArray) -> _Column:
    if not pa.types.is_dictionary(cells.type):
        return _noted(name, _without_views(cells))
    whole = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    categories = _without_views(whole.dictionary)
    return _noted(name, categories.take(whole.indices), **_category_notes(categories, cells.type.ordered))


def _without_views(cells: Any) -> Any:
    return cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells


def _category_notes(categories: pa.Array, ordered: bool) -> dict[str, Any]:
    """Return what a label needs to be given back as the same categorical. Parquet would lose most of it."""
    values = categories.to_pylist() if len(categories) <= limits.CLASSES.most else [None]
    is_plain = all(isinstance(each, str | int) or (isinstance(each, float) and np.isfinite(each)) for each in values)
    return {"categories": values, "ordered": bool(ordered)} if is_plain else {}


def _noted(name: str, cells: pa.Array | pa.ChunkedArray, **notes: Any) -> _Column:
    return pa.field(name, cells.type, metadata={FRAME_NOTES: json.dumps(notes)} if notes else None), cells


def _as_arrow(column: pd.Series) -> pa.Array:
    dtype = column.dtype
    if isinstance(dtype, pd.SparseDtype):
        return _as_arrow(column.sparse.to_dense())
    if isinstance(dtype, pd.StringDtype) or dtype.kind in "biufM":
        return pa.array(column)
    if kind := _TYPES_OF_OBJECTS.get(pd.api.types.infer_dtype(column)):  # A blank among booleans makes them objects.
        with suppress(OverflowError, pa.ArrowException):
            return pa.array(column, kind, from_pandas=True)
    # Arrow would refuse Python objects of mixed types, or pick one type for all.
    return pa.array([cell_text(cell).encode(errors="replace") for cell in column], pa.string())

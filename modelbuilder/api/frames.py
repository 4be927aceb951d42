"""Writes a DataFrame as Parquet, so that it is read exactly as a file is."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from modelbuilder.project.outputs.files import write_failed
from modelbuilder.runtime.parsing.cells import cell_text


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"expected a path or a DataFrame, not {type(frame).__name__}")
    table = pa.Table.from_arrays(
        [_as_arrow(column) for _, column in frame.items()], [str(name) for name in frame.columns]
    )
    try:
        pq.write_table(table, path)
    except OSError as error:
        raise write_failed(path, error) from error


def _as_arrow(column: pd.Series) -> pa.Array:
    dtype = column.dtype
    if isinstance(dtype, pd.SparseDtype):
        return _as_arrow(column.sparse.to_dense())
    if isinstance(dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return _as_arrow(pd.Series(dtype.categories)).take(pa.array(codes, mask=codes < 0))
    if isinstance(dtype, pd.StringDtype) or dtype.kind in "biufM":
        return pa.array(column)
    # Arrow would refuse Python objects of mixed types, or pick one type for all.
    return pa.array([cell_text(cell).encode(errors="replace") for cell in column], pa.string())

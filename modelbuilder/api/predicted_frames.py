"""Makes the frame that `predict` returns, of the same library as the one that it was given."""

from collections.abc import Iterable, Mapping
from typing import Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from modelbuilder.data.writers.columns import StyledColumn, as_arrow
from modelbuilder.runtime.output import header_names


def pandas_result(frame: pd.DataFrame | None, predictions: Mapping[str, StyledColumn]) -> pd.DataFrame:
    """Return the predictions, after the columns of the frame if there is one."""
    predicted = pd.DataFrame({name: _as_pandas(column) for name, column in predictions.items()})
    if frame is None:
        return predicted
    # They are joined by position, since an index may repeat itself.
    own = frame.rename(columns=_clashes([str(name) for name in frame.columns], predictions))
    return pd.concat([own.reset_index(drop=True), predicted], axis=1).set_axis(frame.index)


def native_result(frame: nw.DataFrame[Any], predictions: Mapping[str, StyledColumn], with_inputs: bool) -> Any:
    table = pa.table({name: as_arrow(column) for name, column in predictions.items()})
    predicted = nw.from_arrow(table, backend=frame.implementation)
    for name, (_, style) in predictions.items() if frame.implementation.is_polars() else ():
        if style.ordered and style.categories and style.type == "string":
            in_order = nw.Enum(map(str, style.categories))
            predicted = predicted.with_columns(nw.col(name).cast(nw.String).cast(in_order))
    if with_inputs:
        predicted = nw.concat([frame.rename(_clashes(frame.columns, predictions)), predicted], how="horizontal")
    return predicted.to_native()


def with_ranks(listed: Any, name: str) -> Any:
    """Return the frame with a first column that counts its rows from 1."""
    if isinstance(listed, pd.DataFrame):
        listed = listed.rename(columns=_clashes([str(each) for each in listed.columns], [name]))
        listed.insert(0, name, range(1, len(listed) + 1))
        return listed
    frame = nw.from_native(listed, eager_only=True)
    frame = frame.rename(_clashes(frame.columns, [name])).with_row_index(name)
    return frame.with_columns(nw.col(name).cast(nw.Int64) + 1).to_native()


def _clashes(own: list[str], predictions: Iterable[str]) -> dict[str, str]:
    return {old: new for old, new in zip(own, header_names(own, list(predictions)), strict=False) if old != new}


def _as_pandas(column: StyledColumn) -> Any:
    if column.values.dtype.kind in "fiu":
        return column.values
    cells, style = as_arrow(column), column.style
    needs_blanks = cells.null_count and not pa.types.is_floating(cells.type)
    if style.categories is None and style.type != "string" and (style.nullable or needs_blanks):
        return pd.array(column.classes(), pd.array(cells.drop_null().to_numpy(zero_copy_only=False)).dtype)
    return cells.to_pandas()

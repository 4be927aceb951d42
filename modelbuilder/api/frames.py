"""DataFrames in and out. They go through Parquet, so that they are read exactly as files are."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.project.outputs import write_failed
from modelbuilder.project.source import Source
from modelbuilder.project.store import Project
from modelbuilder.runtime.cells import cell_text, folded
from modelbuilder.runtime.output import output_columns, output_names


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"expected a path or a DataFrame, not {type(frame).__name__}")
    table = pa.Table.from_arrays([_arrow(column) for _, column in frame.items()], [str(name) for name in frame.columns])
    try:
        pq.write_table(table, path)
    except OSError as error:
        raise write_failed(path, error) from error


def _arrow(column: pd.Series) -> pa.Array:
    dtype = column.dtype
    if isinstance(dtype, pd.StringDtype) or (dtype.kind in "biufM" and not isinstance(dtype, pd.SparseDtype)):
        return pa.array(column)
    # Python objects of any mixture of types. Arrow would refuse them, or pick one type for all.
    return pa.array([cell_text(cell).encode(errors="replace") for cell in column], pa.string())


class FramePredictor:
    def __init__(self, path: Path) -> None:
        # Training on a frame has no use for these.
        from modelbuilder.engine.models import open_run
        from modelbuilder.runtime.model import Model

        with Project.open(path) as project:
            self._model = Model(open_run(project).bundle())

    def predict(
        self, rows: pd.DataFrame | Iterable[Mapping[str, Any]], probabilities: bool
    ) -> tuple[pd.DataFrame, list[Diagnostic]]:
        frame = rows if isinstance(rows, pd.DataFrame) else _frame_of(rows)
        schema = self._model.schema
        outputs, diagnostics = self._run(frame) if len(frame) else (self._model.run({}, rows=0), [])
        added = pd.DataFrame(output_columns(outputs, schema, probabilities))
        own = [str(name) for name in frame.columns]
        renamed = {
            old: new for old, new in zip(own, output_names(own, schema, probabilities), strict=False) if old != new
        }
        # Side by side by position: an index may repeat itself.
        predicted = pd.concat([frame.rename(columns=renamed).reset_index(drop=True), added], axis=1)
        return predicted.set_axis(frame.index), diagnostics

    def _run(self, frame: pd.DataFrame) -> tuple[dict[str, np.ndarray], list[Diagnostic]]:
        from modelbuilder.data.batches import read_batches

        wanted = {folded(rule.name) for rule in self._model.rules}
        names = [folded(str(name)) for name in frame.columns]
        if wanted <= set(names):  # Otherwise the reader needs them all, to suggest what was meant.
            frame = frame.iloc[:, [name in wanted for name in names]]
        with tempfile.TemporaryDirectory(prefix="modelbuilder-frame-") as folder:
            path = Path(folder, "frame.parquet")
            write_frame(frame, path)
            batches = read_batches(Source(path=str(path)), self._model.rules)
            parts = [self._model.run(batch.values) for batch in batches]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, batches.diagnostics


def _frame_of(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    if isinstance(rows, str | Path):
        raise TypeError("predict takes a DataFrame or a list of dicts; for a file, use predict_file")
    one_row = isinstance(rows, Mapping) and not any(map(pd.api.types.is_list_like, rows.values()))
    return pd.DataFrame([rows] if one_row else rows)

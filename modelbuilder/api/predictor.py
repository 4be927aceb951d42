"""Predictions for a DataFrame, made in the caller's own process."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modelbuilder.api.frames import write_frame
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.project.source import DateOrder, Decimal, Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.cells import folded, is_value
from modelbuilder.runtime.clues import ROWS_OF_OTHER_COLUMNS
from modelbuilder.runtime.output import output_columns, output_names


class FramePredictor:
    def __init__(self, path: Path) -> None:
        # Training on a frame has no use for these.
        from modelbuilder.engine.stored_run import open_run
        from modelbuilder.runtime.model import Model

        with ProjectStore.open(path) as project:
            self._model = Model(open_run(project).bundle())

    def predict(
        self,
        rows: pd.DataFrame | Iterable[Mapping[str, Any]],
        probabilities: bool,
        decimal: Decimal | None = None,
        date_order: DateOrder | None = None,
    ) -> tuple[pd.DataFrame, list[Diagnostic]]:
        frame = rows if isinstance(rows, pd.DataFrame) else _frame_of(rows)
        schema = self._model.schema
        if len(frame):
            outputs, scored, diagnostics = self._run(frame, Source(decimal=decimal, date_order=date_order))
        else:
            outputs, scored, diagnostics = self._model.run({}, rows=0), None, []
        added = pd.DataFrame(output_columns(outputs, schema, probabilities, scored))
        own = [str(name) for name in frame.columns]
        renamed = {
            old: new for old, new in zip(own, output_names(own, schema, probabilities), strict=False) if old != new
        }
        # Side by side by position: an index may repeat itself.
        predicted = pd.concat([frame.rename(columns=renamed).reset_index(drop=True), added], axis=1)
        return predicted.set_axis(frame.index), diagnostics

    def _run(self, frame: pd.DataFrame, source: Source) -> tuple[dict[str, np.ndarray], np.ndarray, list[Diagnostic]]:
        from modelbuilder.data.batches import read_batches

        wanted = {folded(rule.name) for rule in self._model.rules}
        names = [folded(str(name)) for name in frame.columns]
        if wanted <= set(names):  # Otherwise the reader needs them all, to suggest what was meant.
            columns = zip(names, frame.items(), strict=True)
            frame = frame.iloc[:, [name in wanted or _spells_values(cells) for name, (_, cells) in columns]]
        with tempfile.TemporaryDirectory(prefix="modelbuilder-frame-") as folder:
            path = Path(folder, "frame.parquet")
            write_frame(frame, path)
            batches = read_batches(source.model_copy(update={"path": str(path)}), self._model.rules)
            parts, scored = zip(*((self._model.run(batch.values), batch.scored) for batch in batches), strict=True)
        outputs = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return outputs, np.concatenate(scored), batches.diagnostics


def _spells_values(cells: pd.Series) -> bool:
    """Whether a column has numbers or dates as text, which can show how the model's own columns are written."""
    return any(isinstance(cell, str) and is_value(cell) for cell in cells.iloc[:ROWS_OF_OTHER_COLUMNS])


def _frame_of(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    if isinstance(rows, str | Path):
        raise TypeError("predict takes a DataFrame or a list of dicts; for a file, use predict_file")
    one_row = isinstance(rows, Mapping) and not any(map(pd.api.types.is_list_like, rows.values()))
    return pd.DataFrame([rows] if one_row else rows)

"""Predictions for a DataFrame, made in the caller's own process."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modelbuilder.api.frames import write_frame
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.project.source import Source
from modelbuilder.project.store import Project
from modelbuilder.runtime.cells import folded
from modelbuilder.runtime.output import output_columns, output_names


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

"""Predictions for a DataFrame, made in the caller's own process."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from modelbuilder.api.frames import write_frame
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.engine.stored_run import open_run
from modelbuilder.engine.task import task_for
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.output import header_names
from modelbuilder.runtime.parsing.cells import folded, is_value
from modelbuilder.runtime.parsing.evidence import ROWS_OF_OTHER_COLUMNS
from modelbuilder.runtime.predictor import DATA, load_predictor
from modelbuilder.scenarios.checking import checked_options


class FramePredictor:
    """Holds a project's model in use, loaded."""

    def __init__(self, path: Path) -> None:
        with ProjectStore.open(path) as project:
            run = open_run(project)
            self._scenario, self._task = run.scenario, task_for(run.scenario.name)
            self._predictor = load_predictor(run.bundle())

    def predict(
        self, rows: pd.DataFrame | Iterable[Mapping[str, Any]], options: Mapping[str, Any], **reading: Any
    ) -> tuple[pd.DataFrame, list[Diagnostic]]:
        """Return the predictions, after the frame's own columns if each row gets one, and the findings."""
        frame = rows if isinstance(rows, pd.DataFrame) else _frame_of(rows)
        options = checked_options(self._scenario, self._scenario.predict_options, options)
        predictor, findings = self._predictor, list[Diagnostic]()
        if len(frame) or not predictor.row_for_row:
            with tempfile.TemporaryDirectory(prefix="modelbuilder-frame-") as folder:
                write_frame(self._needed_columns(frame), path := Path(folder, "frame.parquet"))
                predictions, findings = self._task.predict(Source(path=str(path), **reading), predictor, options)
        else:
            predictions = predictor.run({DATA: predictor.table_of([])}, **options)
        if not predictor.row_for_row:
            return pd.DataFrame(predictions), findings
        own = [str(name) for name in frame.columns]
        renamed = {old: new for old, new in zip(own, header_names(own, list(predictions)), strict=False) if old != new}
        # They are joined by position, since an index may repeat itself.
        parts = [frame.rename(columns=renamed).reset_index(drop=True), pd.DataFrame(predictions)]
        return pd.concat(parts, axis=1).set_axis(frame.index), findings

    def _needed_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        wanted = {folded(rule.name) for rule in self._predictor.rules}
        names = [folded(str(name)) for name in frame.columns]
        if not wanted or not wanted <= set(names):  # The reader needs them all, to suggest what was meant.
            return frame
        columns = zip(names, frame.items(), strict=True)
        return frame.iloc[:, [name in wanted or _spells_values(cells) for name, (_, cells) in columns]]


def _spells_values(cells: pd.Series) -> bool:
    """Return whether a column has numbers or dates as text, which can show how the model's columns are written."""
    return any(isinstance(cell, str) and is_value(cell) for cell in cells.iloc[:ROWS_OF_OTHER_COLUMNS])


def _frame_of(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    if isinstance(rows, str | Path):
        raise TypeError("predict takes a DataFrame or a list of dicts; for a file, use predict_file")
    one_row = isinstance(rows, Mapping) and not any(map(pd.api.types.is_list_like, rows.values()))
    return pd.DataFrame([rows] if one_row else rows)

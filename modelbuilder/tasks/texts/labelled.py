"""The labelled rows of a file that is not the run's own data: a test file, or one that is scored."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.labelled import ROWS_SEEN, ROWS_SEEN_ONLY
from modelbuilder.engine.held_out import Truth
from modelbuilder.project.runs import RunRecord
from modelbuilder.runtime.predictor import Predictions
from modelbuilder.tasks.texts.files import joined_predictions
from modelbuilder.tasks.texts.rows import Cells, TextRows, is_blank, taken, text_hashes
from modelbuilder.tasks.texts.task import TextTask

MOST_ROWS, MOST_CHARACTERS = 50_000, 50_000_000


class LabelledSample:
    """Collects rows that have the label's column. Past a limit it keeps a fair sample, so that memory stays flat."""

    def __init__(self, task: TextTask, run: RunRecord) -> None:
        self._task, self._run, self._random = task, run, np.random.default_rng(0)
        self._cells: dict[str, list[str]] = {}
        self._arrays: list[dict[str, np.ndarray]] = []  # The row numbers, under the name "", and any predictions.
        self._characters = 0
        self.share = 1.0  # Of the rows that were added.

    def add(self, cells: Cells, row_numbers: np.ndarray, scored: np.ndarray, predictions: Mapping[str, Any]) -> None:
        if self._run.label not in cells:
            return
        has_text = ~np.all([is_blank(cells[name]) for name in self._run.source_names], axis=0)
        places = np.flatnonzero(scored & has_text & (self._random.random(len(scored)) < self.share))
        for name, column in taken(cells, places).items():
            self._cells.setdefault(name, []).extend(column)
            self._characters += sum(map(len, column))
        self._arrays.append({name: each[places] for name, each in {"": row_numbers, **predictions}.items()})
        while (count := len(self._cells[self._run.label])) > MOST_ROWS or self._characters > MOST_CHARACTERS:
            half, self.share = np.flatnonzero(self._random.random(count) < 0.5), self.share / 2
            self._cells = taken(self._cells, half)
            self._arrays = [{name: each[half] for name, each in joined_predictions(self._arrays).items()}]
            self._characters = sum(len(cell) for column in self._cells.values() for cell in column)

    def read(self) -> tuple[TextRows, Predictions, list[Diagnostic]] | None:
        """Return the rows with a usable label, their predictions, and the findings. None if no label is filled in."""
        if is_blank(self._cells.get(self._run.label, [])).all():
            return None
        predictions = joined_predictions(self._arrays)
        numbers = predictions.pop("")
        labels = self._task.read_labels(self._run, self._cells, numbers)
        texts, usable = {name: self._cells[name] for name in self._run.source_names}, np.flatnonzero(labels.usable)
        rows = TextRows(texts, labels.values, np.arange(len(numbers)), numbers)[usable]
        return rows, {name: each[usable] for name, each in predictions.items()}, labels.findings


def unseen(task: TextTask, rows: TextRows, known: np.ndarray) -> tuple[np.ndarray, list[Diagnostic]]:
    """Return the positions of the rows whose fingerprints are not `known`, and what to say of the others."""
    seen = np.isin(task.fingerprints(rows.texts), known)
    if not seen.any():
        return np.arange(len(rows)), []
    entry = ROWS_SEEN_ONLY if seen.all() else ROWS_SEEN
    return np.flatnonzero(~seen), [entry(count=int(seen.sum()), total=len(rows), rows=np.sort(rows.row_numbers[seen]))]


def truth_of(task: TextTask, rows: TextRows) -> Truth:
    """Rows with the same first text, such as the questions about one passage, are one piece of evidence."""
    return Truth(task.judging_labels(rows), units=text_hashes(next(iter(rows.texts.values()))))

"""Scores a file of texts of any length in flat memory, and judges the rows that have a label."""

from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from typing import Any

import numpy as np

from modelbuilder.engine.file_scorer import FileScorer, ScoredBatch
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.project.source import Source
from modelbuilder.runtime.output import extra_columns
from modelbuilder.tasks.table.labelled import ScoreOnRows, file_score
from modelbuilder.tasks.texts.files import TextFile, predict_in_steps
from modelbuilder.tasks.texts.labelled import LabelledSample, truth_of, unseen
from modelbuilder.tasks.texts.task import TextTask


class TextScorer(FileScorer):
    task: TextTask

    def __init__(self, task: TextTask, run: StoredRun) -> None:
        super().__init__(task, task.loaded_predictor(run))
        self._record, self._target, self._known = run.record, run.target, run.arrays("seen")["fingerprints"]

    def batches(
        self, source: Source, options: Mapping[str, Any], output: str, report: Callable[[float | None, str], None]
    ) -> Generator[ScoredBatch, None, None]:
        file = TextFile.for_run(self.task, source, self._record)
        reader, sample, done = file.batches, LabelledSample(self.task, self._record), 0

        def progress(rows: int) -> None:
            report((done + rows) / reader.rows, "Predicting")

        with reader.unchanged(), closing(reader.stored_cells()) as stored:
            for batch in reader:
                predictions = predict_in_steps(self.predictor, file.inputs(batch), options, progress)
                sample.add(file.cells(batch), batch.row_numbers, batch.scored, predictions)
                yield ScoredBatch(
                    {name: _blanked(each, ~batch.scored) for name, each in predictions.items()},
                    batch.cells,
                    stored.take(batch.cells, batch.row_numbers, output),
                    extra_columns(batch.extra_cells, reader.most_extra_cells, reader.format["delimiter"] or ","),
                )
                done += len(batch.row_numbers)
                self.unscored += int((~batch.scored).sum())
        self.unscored += len(set().union(*file.blank_rows.values()))
        self.findings = file.diagnostics
        self._judge(sample)

    def _judge(self, sample: LabelledSample) -> None:
        if not (labelled := sample.read()):
            return
        rows, predictions, findings = labelled
        new, about_seen = unseen(self.task, rows, self._known)
        self.findings += findings + about_seen
        if len(new):
            predicted = self.task.judged(self._record, {name: each[new] for name, each in predictions.items()})
            truth = truth_of(self.task, rows[new])
            score, among = self._target.evaluate(predicted, truth), round(len(new) / sample.share)
            self.labelled = file_score(self._record, ScoreOnRows(score, truth, predicted, among, False, None))


def _blanked(column: np.ndarray, marked: np.ndarray) -> np.ndarray:
    blank: Any = np.nan if column.dtype.kind == "f" else None
    return np.where(marked, blank, column) if marked.any() else column

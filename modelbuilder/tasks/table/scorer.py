"""Scores a table of any length in flat memory, watches for unfamiliar rows, and judges those with a label."""

from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from typing import Any

import numpy as np

from modelbuilder.engine.file_scorer import FileScorer, ScoredBatch
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.task import Task
from modelbuilder.features.profile import Profile
from modelbuilder.project.source import Source
from modelbuilder.runtime.output import extra_columns, output_columns, prediction_names
from modelbuilder.targets.classes.review import suggestions
from modelbuilder.tasks.table.capacity import CapacityWatch
from modelbuilder.tasks.table.cautions import Cautions, ProjectPredictor
from modelbuilder.tasks.table.drift import DriftWatch
from modelbuilder.tasks.table.labelled import LabelledRows, file_score, open_labelled

ROWS_IN_BATCH, VALUES_IN_BATCH = 20_480, 2_000_000


class TableScorer(FileScorer):
    predictor: ProjectPredictor

    def __init__(self, task: Task, run: StoredRun) -> None:
        super().__init__(task, ProjectPredictor(run))
        self._record, self._labelled_rows = run.record, LabelledRows(run, self.predictor.seen)
        self._drift = DriftWatch(Profile.from_arrays(run.arrays("profile")))

    def batches(
        self, source: Source, options: Mapping[str, Any], output: str, report: Callable[[float | None, str], None]
    ) -> Generator[ScoredBatch, None, None]:
        rules, schema, done = self.predictor.rules, self.predictor.schema, 0
        size = min(ROWS_IN_BATCH, VALUES_IN_BATCH // (len(rules) + len(prediction_names(schema, every_column=True))))
        batches = open_labelled(self._record, source, self.predictor.replay, size, fresh=options.get("join", ()))
        self.decimal = batches.format["decimal"]
        cautions, capacity = Cautions(self.predictor, judged=True), CapacityWatch(self._record)

        def progress(rows: int) -> None:
            report((done + rows) / batches.rows, "Predicting")

        with batches.unchanged(), closing(batches.stored_cells()) as stored:
            for batch in batches:
                count = len(batch.row_numbers)
                outputs = self.predictor.graph.run(batch.values, count, progress)
                yield ScoredBatch(
                    output_columns(outputs, schema, options.get("probabilities", False), batch.scored),
                    batch.cells,
                    stored.take(batch.cells, batch.row_numbers, output),
                    extra_columns(batch.extra_cells, batches.most_extra_cells, batches.format["delimiter"] or ","),
                    suggestions(outputs, schema.classes or [], batch.scored) if self._record.review else {},
                    values=batch.values,
                    scored=batch.scored,
                    row_numbers=batch.row_numbers,
                    positions=done + np.arange(count),
                    total=batches.rows,
                )
                values = batch.only_scored(batch.values)
                cautions.add(batch)
                capacity.add(batch.only_scored(outputs))
                self._drift.add(values)
                self._labelled_rows.add(values, batch.only_scored(outputs), batch.row_numbers[batch.scored])
                done += count
                self.unscored += int((~batch.scored).sum())
        read = batches.diagnostics
        self.findings = [*read, *cautions.findings(read), *self._drift.findings(), *self._labelled_rows.findings()]
        self.findings += capacity.findings()
        if judged := self._labelled_rows.score():
            self.labelled = file_score(self._record, judged)

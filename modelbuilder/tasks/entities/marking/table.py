"""A project's texts as labelling sees them. Suggestions come from its model, once it has one."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

import numpy as np

from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue import labelling
from modelbuilder.engine.task import stoppable_progress
from modelbuilder.labelling.table import LabelTable, Offer
from modelbuilder.project.labels import LabelBatch
from modelbuilder.project.marks import Mark, marks_in, marks_label
from modelbuilder.project.settings import Settings
from modelbuilder.tasks.entities.marking.written import read_marks, written_marks
from modelbuilder.tasks.entities.reading.labelled import read_texts
from modelbuilder.tasks.entities.spans import KIND
from modelbuilder.tasks.entities.views.evaluated import EvaluatedEntities
from modelbuilder.worker.job import Job

_NEW_COLUMN = "entities"
_LONGEST_SUGGESTED = 20_000  # A longer text does not fit into a spreadsheet's cell with much to spare.


class SpanTable(LabelTable):
    unfit_labels = labelling.MARKS_UNFIT
    labels_are_names = False

    def __init__(self, job: Job, settings: Settings, project: Path | None) -> None:
        self._progress, self._project = stoppable_progress(job), project
        if settings.label and not prepared_dataset(settings, self._progress).find(settings.label):
            settings = settings.with_labels(LabelBatch(column=settings.label))
        self._read = read = read_texts(settings, self._progress)
        if (name := read.label_column) is None:
            name = _NEW_COLUMN
            while prepared_dataset(settings).find(name):
                name = f"marked {name}"
            settings = settings.with_labels(LabelBatch(column=name))
        settings = settings.patched({"roles": {"label": name}})
        super().__init__(prepared_dataset(settings, self._progress), settings)
        self.inputs, self.classes = [self.dataset.column(read.text_column).as_kind("text")], read.kinds
        self.labelled, self.unlabelled = read.rows[read.labelled], read.rows[~read.labelled]

    def text(self, row: int) -> str:
        return self.inputs[0].cells(np.array([row]))[0]

    def labels(self, rows: np.ndarray) -> list[str]:
        """Whatever form the file has them in, they are given as the project keeps them."""
        places = zip(np.searchsorted(self._read.rows, rows).tolist(), np.isin(rows, self.labelled), strict=True)
        return [self._label(place) if is_labelled else "" for place, is_labelled in places]

    def _label(self, place: int) -> str:
        first, last = self._read.spans.offsets[place : place + 2]
        spans = self._read.spans.items[first:last, : KIND + 1].tolist()
        marks = (Mark(start, end, self.classes[kind]) for start, end, kind in spans)
        return marks_label(self._read.texts[place], marks, self._read.unread.get(place, ()))

    def label_from(self, row: int, cell: str) -> str:
        marks = read_marks(self.text(row), cell, self.classes) if cell else None
        return "" if marks is None else marks_label(self.text(row), marks)

    def classes_in(self, label: str) -> list[str]:
        return [each.kind for each in marks_in(label)]

    def offer(self, count: int, passed_over: Collection[int] = ()) -> Offer:
        """Offer half-marked texts, and then the unmarked ones that best cover the rest, or else all in their order."""
        begun = self._read.rows[list(self._read.unread)]
        rest = super().offer(count, passed_over).rows if len(self.unlabelled) else self.labelled
        rows = np.append(begun, rest[~np.isin(rest, begun)])
        return self.offer_these(rows[~np.isin(self.dataset.row_numbers[rows], list(passed_over))][:count])

    def offer_these(self, rows: np.ndarray) -> Offer:
        suggestions = []
        for done, text in enumerate(map(self.text, rows.tolist())):
            self._progress(done / len(rows), "Reading the texts")
            found = self._run.find(text) if self._run and len(text) <= _LONGEST_SUGGESTED else None
            marks = [Mark(each.start, each.end, each.kind) for each in found or ()]
            suggestions.append([] if found is None else [written_marks(text, marks)])
        return Offer(rows, suggestions)

    def _model(self) -> None:
        """The quick model knows classes and numbers, and nothing of spans."""

    @cached_property
    def _run(self) -> EvaluatedEntities | None:
        try:
            evaluated = open_evaluated(self._project) if self._project else None
        except Error:
            return None
        return evaluated if isinstance(evaluated, EvaluatedEntities) else None

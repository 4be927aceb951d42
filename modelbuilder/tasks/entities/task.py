"""The task of finding entities in text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from modelbuilder.engine.export_contents import ExportContents
from modelbuilder.engine.file_scorer import FileScorer
from modelbuilder.engine.target import Target
from modelbuilder.engine.task import CheckedData, PreparedData, stoppable_progress
from modelbuilder.project.runs import DataDescription, ModelRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.runtime.predictor import Predictions
from modelbuilder.runtime.schema import Bundle
from modelbuilder.tasks.entities.checking import check_entities
from modelbuilder.tasks.entities.diagnostics import KINDS_UNKNOWN, PARTLY_MARKED_UNSCORED
from modelbuilder.tasks.entities.known_names import KnownNames
from modelbuilder.tasks.entities.reading.kinds import key_of, numbered
from modelbuilder.tasks.entities.reading.labelled import read_texts
from modelbuilder.tasks.entities.reading.marks import FileMarks
from modelbuilder.tasks.entities.reading.roles import columns_in
from modelbuilder.tasks.entities.spans import KIND, from_cell, ragged_spans, true_spans
from modelbuilder.tasks.texts.checking import CheckedTexts
from modelbuilder.tasks.texts.exporting import text_contents
from modelbuilder.tasks.texts.rows import Cells, Labels, TextRows
from modelbuilder.tasks.texts.task import TextTask, TrainerInputs
from modelbuilder.trainers.ragged import Ragged, owners
from modelbuilder.worker.job import Job

if TYPE_CHECKING:
    from modelbuilder.engine.stored_run import StoredRun
    from modelbuilder.tasks.table.validation import ValidationPlan

_CROSS_VALIDATED_CHARACTERS, _HELD_OUT_CHARACTERS, _FEWEST_HELD_OUT = 50_000, 120_000, 10
_MADE_UP = (
    "Maria Keller of Northgate Tools flew from Lisbon to Oslo on 3 May.",
    "Please send order 48213 to Sam Okafor, 12 Mill Road, Leeds.",
    "Nothing to report today.",
)


class CheckedEntities(CheckedTexts):
    def prepare(self, settings: Settings, folder: Path) -> PreparedData:
        """Judge each fold's rows by the names in its own training rows."""
        prepared = super().prepare(settings, folder)
        (texts,), spans = prepared.arrays.all_texts().values(), prepared.arrays.ragged("spans")
        by_fold = {}
        for fold in (folds := range(prepared.held.fold_count)):
            sides = prepared.arrays.split(fold)
            training, held = (([texts[row] for row in rows.tolist()], spans[rows]) for rows in sides)
            by_fold[fold] = KnownNames.of(*training).judging_labels(*held)
        prepared.held.labels = prepared.held.gather(by_fold, folds)
        return prepared


@dataclass
class EntityTask(TextTask):
    known: KnownNames = field(default_factory=KnownNames)  # Other files' rows are judged by these.

    fits_all_rows = reads_sentences = True
    test_seconds_a_character = 1e-4

    def check(self, job: Job, settings: Settings, for_training: bool) -> CheckedData:
        checked = check_entities(self, read_texts(settings, stoppable_progress(job), fresh=for_training))
        return CheckedEntities(**vars(checked))

    def plan_splits(
        self, rows: TextRows, units: np.ndarray, kept_together: str, settings: Settings
    ) -> "ValidationPlan":
        """Go by characters, since each trial must read all that is held out, however long the texts are."""
        from modelbuilder.tasks.texts.splits import plan_splits

        (texts,) = rows.texts.values()
        length = sum(map(len, texts)) / len(texts)
        held_out = max(_FEWEST_HELD_OUT, int(_HELD_OUT_CHARACTERS / length))
        return plan_splits(units, kept_together, settings, int(_CROSS_VALIDATED_CHARACTERS / length), held_out)

    def trainer_inputs(self, rows: TextRows, data: DataDescription) -> TrainerInputs:
        (texts,) = rows.texts.values()
        stored = {"names": KnownNames.of(texts, rows.labels).to_arrays()}
        return TrainerInputs("entities", {"spans": rows.labels}, {"kinds": data.classes}, stored=stored)

    def judging_labels(self, rows: TextRows) -> Ragged:
        (texts,) = rows.texts.values()
        return self.known.judging_labels(texts, rows.labels)

    def file_scorer(self, run: "StoredRun") -> FileScorer:
        return TextTask.file_scorer(EntityTask(KnownNames.from_arrays(run.arrays("names"))), run)

    def names_in(self, source: Source, names: Sequence[str]) -> Mapping[str, str]:
        return columns_in(source, names)

    def read_labels(self, data: DataDescription, cells: Cells, row_numbers: np.ndarray) -> Labels:
        read, kinds = FileMarks(cells, row_numbers, data.details["without_entities"]).read(), data.classes or []
        spans = numbered(read.marks, kinds)
        if len(rows := np.unique(owners(spans)[spans.items[:, KIND] == len(kinds)])):
            keys, given = set(map(key_of, kinds)), {mark.kind for row in rows for mark in read.marks[row] or ()}
            unknown = sorted(kind for kind in given if key_of(kind) not in keys)
            read.findings.append(KINDS_UNKNOWN(count=len(rows), rows=row_numbers[rows], kinds=unknown))
        usable = np.array([row is not None for row in read.marks], bool)
        if partial := list(read.unread):
            usable[partial] = False
            read.findings.append(PARTLY_MARKED_UNSCORED(count=len(partial), rows=row_numbers[partial]))
        return Labels(spans, usable, read.findings)

    def judged(self, data: DataDescription, predictions: Predictions) -> Ragged:
        return ragged_spans(from_cell(cell, data.classes or []) for cell in predictions["prediction"])

    def in_words(self, target: Target, labels: Ragged, predicted: Ragged) -> tuple[list[str], list[str]]:
        kinds = [*(target.record.classes or []), "(another kind)"]

        def cells(spans: Ragged) -> list[str]:
            rows = (row[:, : KIND + 1].astype(int).tolist() for row in spans.rows())
            return [json.dumps([[*span[:KIND], kinds[span[KIND]]] for span in row], ensure_ascii=False) for row in rows]

        return cells(true_spans(labels)), cells(predicted)

    def bundle(self, run: "StoredRun", model: ModelRecord, fold: int | None) -> Bundle:
        from modelbuilder.tasks.entities.assembly import assemble

        return assemble(run, model, fold)

    def export_contents(self, run: "StoredRun", model: ModelRecord) -> ExportContents:
        from modelbuilder.tasks.entities.assembly import card

        return text_contents(self.bundle(run, model, None), [[text] for text in _MADE_UP], card(run, model))

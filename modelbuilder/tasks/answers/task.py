"""The task of finding the words in a passage that answer a question."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from modelbuilder.engine.export_contents import ExportContents
from modelbuilder.engine.target import Target
from modelbuilder.engine.task import CheckedData, stoppable_progress
from modelbuilder.project.runs import DataDescription, ModelRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.runtime.predictor import Predictions
from modelbuilder.runtime.schema import Bundle
from modelbuilder.tasks.answers.diagnostics import NOT_ASKED, NOT_JUDGED
from modelbuilder.tasks.answers.judging import Said, asked_in, labels_of, packed, said_in
from modelbuilder.tasks.answers.reading.guessing import names_in_squad
from modelbuilder.tasks.answers.reading.labels import read_spans
from modelbuilder.tasks.answers.reading.questions import Questions
from modelbuilder.tasks.texts.exporting import text_contents
from modelbuilder.tasks.texts.rows import Cells, Labels, TextRows, text_hashes
from modelbuilder.tasks.texts.task import TextTask, TrainerInputs
from modelbuilder.trainers.ragged import Ragged
from modelbuilder.worker.job import Job

if TYPE_CHECKING:
    from modelbuilder.engine.stored_run import StoredRun
    from modelbuilder.tasks.table.validation import ValidationPlan

_MADE_UP_PASSAGE = "The workshop is at 12 Mill Lane. It opens at 9 am on weekdays, and repairs take about three days."
MADE_UP = [
    (_MADE_UP_PASSAGE, question)
    for question in ("When does the workshop open?", "Where is the workshop?", "How long do repairs take?")
]


class AnswersTask(TextTask):
    if_blank = NOT_ASKED
    test_seconds_a_character = 1.2e-4

    def check(self, job: Job, settings: Settings, for_training: bool) -> CheckedData:
        read = Questions(settings, stoppable_progress(job), fresh=for_training)
        passages = text_hashes(read.passages)
        checked = read.checked(self, passages, "each passage on one side")
        checked.description.details |= {
            "passage": read.roles["text"],
            "question": read.roles["question"],
            "passages": len(np.unique(passages)),
            "unanswerable": int(read.unanswerable.sum()),
        }
        return checked

    def read_labels(self, data: DataDescription, cells: Cells, row_numbers: np.ndarray) -> Labels:
        passages, questions, answers, *starts = map(cells.get, [*data.source_names, *data.details["label_columns"]])
        assert passages and questions and answers
        labels = read_spans(passages, questions, answers, next(iter(starts), None), row_numbers, data.label)
        findings = [each for each in labels.findings if each.severity != "note"]  # A score needs only the words.
        blank = labels.usable & (np.diff(labels.values.offsets) == 0) & (not data.details["unanswerable"])
        if blank.any():
            findings.append(NOT_JUDGED(column=data.label, count=blank.sum(), rows=row_numbers[blank]))
        return Labels(labels.values, labels.usable & ~blank, findings)

    def names_in(self, source: Source, names: Sequence[str]) -> dict[str, str]:
        return names_in_squad(source, names)

    def plan_splits(
        self, rows: TextRows, units: np.ndarray, kept_together: str, settings: Settings
    ) -> "ValidationPlan":
        from modelbuilder.tasks.answers.splits import plan_small_folds

        return plan_small_folds(next(iter(rows.texts.values())), units, kept_together, settings)

    def trainer_inputs(self, rows: TextRows, data: DataDescription) -> TrainerInputs:
        from modelbuilder.tasks.answers.trainers.specs import OBJECTIVE, default_encoder

        return TrainerInputs(OBJECTIVE, {"answers": rows.labels}, {"default_encoder": default_encoder(rows.texts)})

    def judging_labels(self, rows: TextRows) -> Ragged:
        passages, questions = rows.texts.values()
        return labels_of(passages, questions, rows.labels)

    def judged(self, data: DataDescription, predictions: Predictions) -> Ragged:
        numbers = (np.nan_to_num(predictions[name].astype(np.float64)) for name in ("start", "end", "confidence"))
        rows = zip(predictions["prediction"], *numbers, strict=True)
        return packed(Said(text or "", int(start), int(end), sure) for text, start, end, sure in rows)

    def in_words(self, target: Target, labels: Ragged, predicted: Ragged) -> tuple[list[str], list[str]]:
        true = [" | ".join(dict.fromkeys(each.accepted)) for each in asked_in(labels)]
        return true, [each.text for each in said_in(predicted)]

    def bundle(self, run: "StoredRun", model: ModelRecord, fold: int | None) -> Bundle:
        from modelbuilder.tasks.answers.assembly import assemble

        return assemble(run, model, fold)

    def export_contents(self, run: "StoredRun", model: ModelRecord) -> ExportContents:
        from modelbuilder.tasks.answers.assembly import card

        return text_contents(self.bundle(run, model, None), MADE_UP, card(run, model))

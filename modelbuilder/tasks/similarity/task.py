"""Checks the pairs, splits them, and assembles a model that compares texts."""

import json
from typing import TYPE_CHECKING

import numpy as np

from modelbuilder.data.interpreting.hashes import scrambled
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.engine.answerer import Answerer
from modelbuilder.engine.export_contents import CardText, ExportContents
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.target import Target
from modelbuilder.engine.task import CheckedData, stoppable_progress
from modelbuilder.features.weights import text_array
from modelbuilder.project.runs import DataDescription, ModelRecord
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.predictor import Predictions
from modelbuilder.runtime.schema import Bundle
from modelbuilder.tasks.similarity import labels as pair_labels
from modelbuilder.tasks.similarity import links
from modelbuilder.tasks.similarity.assembly import assemble
from modelbuilder.tasks.similarity.checking import KEPT_TOGETHER, check_pairs
from modelbuilder.tasks.similarity.diagnostics import TEXT_BLANK
from modelbuilder.tasks.similarity.predictor.scale import PREDICTION, Scale
from modelbuilder.tasks.similarity.rarities import word_rarities
from modelbuilder.tasks.similarity.trainers.specs import LIKENESS
from modelbuilder.tasks.texts.exporting import text_contents
from modelbuilder.tasks.texts.rows import Cells, Labels, TextRows, is_blank, text_hashes
from modelbuilder.tasks.texts.task import TextTask, TrainerInputs
from modelbuilder.worker.job import Job

if TYPE_CHECKING:
    from modelbuilder.tasks.table.validation import ValidationPlan

_MADE_UP = (
    ("The parcel arrived on Monday.", "The package came on Monday."),
    ("The parcel arrived on Monday.", "The parcel did not arrive."),
    ("12 Example Road", "A blue kettle, 2 litres"),
)
_CARD = CardText(
    limits=["It reads the first 10,000 characters of a text, and its encoder, if it has one, at most 256 word pieces."],
    reveals=[
        "It lists the words that many of the texts share and that do not look like names, with a weight for each."
    ],
)


class SimilarityTask(TextTask):
    cross_validated_rows, most_held_out, fits_all_rows = 2000, 600, True
    test_seconds_a_character, if_blank = 3e-5, TEXT_BLANK

    def check(self, job: Job, settings: Settings, for_training: bool) -> CheckedData:
        return check_pairs(self, prepared_dataset(settings, stoppable_progress(job), fresh=for_training), settings)

    def read_labels(self, data: DataDescription, cells: Cells, row_numbers: np.ndarray) -> Labels:
        read = pair_labels.read_labels(
            Scale.of(data.details), ColumnRule.from_dict(data.label_rule), cells[data.label], row_numbers
        )
        has_both = ~np.any([is_blank(cells[name]) for name in data.source_names], axis=0)
        return read._replace(usable=read.usable & has_both)

    def fingerprints(self, texts: Cells) -> np.ndarray:
        """A pair is the same in either order."""
        first, second = (scrambled(text_hashes(column), 0) for column in texts.values())
        return first + second

    def row_keys(self, row_numbers: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """A pair that was made up has the number of its first text's row, as that row itself does."""
        return row_numbers.astype(np.int64) * 2**32 + labels[:, pair_labels.SECOND_ROW].astype(np.int64)

    def plan_splits(
        self, rows: TextRows, units: np.ndarray, kept_together: str, settings: Settings
    ) -> "ValidationPlan":
        plan = super().plan_splits(rows, units, kept_together, settings)
        if KEPT_TOGETHER in kept_together or (rows.labels[:, pair_labels.SECOND_ROW] >= 0).any():
            return plan
        random, may_move = np.random.default_rng(settings.training.seed), settings.validation.method != "time"
        held = [validation for _, validation in plan.splits]
        if splits := links.cut_apart(links.text_codes(rows.texts), units, held, may_move, random):
            plan.splits, plan.folds = splits, np.full(len(rows), -1, np.int8)
            for fold, (_, validation) in enumerate(splits):
                plan.folds[validation] = fold
            count = np.count_nonzero(plan.folds >= 0)
            plan.description = f"{count:,} rows, each predicted by a model that had seen neither of its texts."
        return plan

    def trainer_inputs(self, rows: TextRows, data: DataDescription) -> TrainerInputs:
        likeness, rarities = rows.labels[:, pair_labels.LIKENESS], word_rarities(rows.texts)
        return TrainerInputs(
            LIKENESS,
            {"likeness": likeness},
            details={"rarities": rarities},
            constants={"guess": likeness.mean(keepdims=True)},
            stored={"words": {"rarities": text_array(json.dumps(rarities))}},
        )

    def judged(self, data: DataDescription, predictions: Predictions) -> np.ndarray:
        scale = Scale.of(data.details)
        return scale.likeness(predictions[scale.score_column].astype(float))

    def in_words(self, target: Target, labels: np.ndarray, predicted: np.ndarray) -> tuple[list[str], list[str]]:
        scale = Scale.of(target.record.details)
        actual, said = (
            scale.outputs(each)[PREDICTION].tolist() for each in (labels[:, pair_labels.LIKENESS], predicted)
        )
        return (actual, said) if scale.match else ([f"{each:.4g}" for each in actual], [f"{each:.2g}" for each in said])

    def bundle(self, run: StoredRun, model: ModelRecord, fold: int | None) -> Bundle:
        return assemble(run, model, fold)

    def answerer(self, run: StoredRun) -> Answerer:
        from modelbuilder.tasks.similarity.answerer import MatchAnswerer

        return MatchAnswerer(run)

    def export_contents(self, run: StoredRun, model: ModelRecord) -> ExportContents:
        return text_contents(assemble(run, model, None), _MADE_UP, _CARD)

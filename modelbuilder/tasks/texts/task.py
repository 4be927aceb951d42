"""The base of the tasks whose rows are exact texts."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from modelbuilder.data.interpreting.hashes import scrambled
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.engine.export_contents import CheckRows
from modelbuilder.engine.file_scorer import FileScorer
from modelbuilder.engine.target import Target
from modelbuilder.engine.task import Task
from modelbuilder.project.runs import DataDescription
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.runtime.predictor import Predictions, Predictor
from modelbuilder.tasks.texts.rows import Cells, Labels, TextRows, text_hashes
from modelbuilder.trainers.ragged import PerRow

if TYPE_CHECKING:
    from modelbuilder.diagnostics.entry import Entry
    from modelbuilder.engine.stored_run import StoredRun
    from modelbuilder.tasks.table.validation import ValidationPlan


class TrainerInputs(NamedTuple):
    """What a task adds to the texts, the splits and the `units`, which every trainer is given."""

    objective: str
    arrays: Mapping[str, PerRow]  # Each has an entry for each row.
    details: Mapping[str, Any] = {}  # For `DataSummary.details`.
    constants: Mapping[str, np.ndarray] = {}  # For `HeldOutRows.constants`.
    stored: Mapping[str, dict[str, np.ndarray]] = {}  # Kept with the run.


class TextTask(Task):
    """Splits, tests and scores files for a task, whose `check` goes through a `TextDraft`."""

    rows_to_verify = 8
    cross_validated_rows = 0  # Each fold costs a tuning of its own, so only few rows are worth that.
    most_held_out = 1_000
    fits_all_rows = False  # Whether its trainers can fit the fold `ALL_ROWS`.
    reads_sentences = False  # Whether a file's tagged words are joined into a row for each sentence.
    if_blank: "Entry | None" = None  # What to say of the scored rows that lack a text, if those get no prediction.
    test_seconds_a_character = 2e-5  # Time is set aside for the test by this. It scores the rows that fit in.

    @abstractmethod
    def read_labels(self, data: DataDescription, cells: Cells, row_numbers: np.ndarray) -> Labels:
        """Read a test file's or a scored file's labels. `cells` has the inputs, and the label columns that it has."""

    @abstractmethod
    def trainer_inputs(self, rows: TextRows, data: DataDescription) -> TrainerInputs: ...

    @abstractmethod
    def judged(self, data: DataDescription, predictions: Predictions) -> PerRow:
        """Return the predictor's outputs as the target takes predictions."""

    def plan_splits(
        self, rows: TextRows, units: np.ndarray, kept_together: str, settings: Settings
    ) -> "ValidationPlan":
        """Make the folds over the rows that are not set aside for the test."""
        from modelbuilder.tasks.texts.splits import plan_splits

        return plan_splits(units, kept_together, settings, self.cross_validated_rows, self.most_held_out)

    def in_words(self, target: Target, labels: PerRow, predicted: PerRow) -> tuple[list[str], list[str]]:
        """Return each row's label and prediction as text. Only a scenario whose runs can be compared needs it."""
        raise NotImplementedError

    def row_keys(self, row_numbers: np.ndarray, labels: PerRow) -> np.ndarray:
        """Return a number for each held-out row, which it has in every run on the same data."""
        return row_numbers

    def judging_labels(self, rows: TextRows) -> PerRow:
        """Return these rows' labels as the target takes them, if that needs more than training does."""
        return rows.labels

    def names_in(self, source: Source, names: Sequence[str]) -> Mapping[str, str]:
        """Return what a source calls any of these columns, which are the inputs and then the label's, and any more."""
        return {}

    def fingerprints(self, texts: Cells) -> np.ndarray:
        """Return a number for each row's inputs, by which copies and training rows are known."""
        hashes = [scrambled(text_hashes(column), place) for place, column in enumerate(texts.values())]
        return np.add.reduce(hashes)

    def warm_up(self) -> None:
        import modelbuilder.tasks.texts.preparing  # noqa: F401

    def file_scorer(self, run: "StoredRun") -> FileScorer:
        from modelbuilder.tasks.texts.scorer import TextScorer

        return TextScorer(self, run)

    def predict(
        self, source: Source, predictor: Predictor, options: Mapping[str, Any]
    ) -> tuple[Predictions, list[Diagnostic]]:
        from modelbuilder.tasks.texts.files import TextFile, joined_predictions, predict_in_steps

        file = TextFile.for_predictor(self, source, predictor)
        parts = [predict_in_steps(predictor, file.inputs(batch), options) for batch in file.batches]
        return joined_predictions(parts), file.diagnostics

    def real_rows(self, source: Source, predictor: Predictor, options: Mapping[str, Any], parsed: bool) -> CheckRows:
        from modelbuilder.tasks.texts.files import TextFile

        file = TextFile.for_predictor(self, source, predictor)
        texts = file.inputs(next(iter(file.batches)))
        rows = list(zip(*texts.values(), strict=True))[: self.rows_to_verify]
        records = [dict(zip(texts, row, strict=True)) for row in rows]
        return CheckRows(records, predictor.predict(records, **options))

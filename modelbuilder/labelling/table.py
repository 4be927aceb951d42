"""A project's table as labelling sees it: which rows have a label, and what to suggest for the others."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.label_classes import as_classes
from modelbuilder.data.preparing.row_keys import RowKeys, key_columns
from modelbuilder.data.selecting.checks.columns import choose_inputs
from modelbuilder.data.selecting.suggest import scenario_named, suggest_scenario
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.checks import LABEL_NOT_CHOSEN
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.catalogue.labelling import LABELS_NOT_NUMBERS
from modelbuilder.labelling.choosing import worth_labelling
from modelbuilder.labelling.quick_model import MOST_ROWS, QuickModel, at_most, one_column_each
from modelbuilder.labelling.vectors import FITTED_ROWS, RowVectors
from modelbuilder.project.data_status import data_changed
from modelbuilder.project.labels import LabelBatch
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.parsing.numerals import are_whole, number_text

_FEWEST_TO_SUGGEST = 5
_MOST_NUMBERED_CLASSES = 10
_last_vectors: dict[str, RowVectors] = {}  # It holds at most one table's, which every batch of a sitting needs.


@dataclass
class Offer:
    """Rows to label, the most useful first."""

    rows: np.ndarray
    ranked: list[list[str]]  # Each row's likeliest labels. The first is its suggestion, if it has any.


class LabelTable:
    unfit_labels = LABELS_NOT_NUMBERS  # What is said of a file's cells that give no label.
    labels_are_names = True  # Of classes or numbers. Otherwise `label_from` reads each by its row.

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        if settings.label is None:
            raise LABEL_NOT_CHOSEN.error()
        if settings.is_derived(settings.label):
            advice = "A step makes this column. Label a column of the data, or a new one."
            raise SETTING_INVALID.error(value=settings.label, setting="the column to label", advice=advice)
        if len(names := settings.columns_for("label")) > 1:
            advice = "Rows can be labelled here only if one column holds all of their labels."
            raise SETTING_INVALID.error(value=", ".join(names), setting="the column to label", advice=advice)
        self.dataset, self._settings = dataset, settings
        label = dataset.column(settings.label)
        self.inputs = choose_inputs(dataset, settings, label)
        if settings.scenario:
            self.numbers = scenario_named(settings.scenario).label_kind == "number"
        else:  # The first few labels 1, 2 and 3 look like a scale, and may well be classes.
            self.numbers = suggest_scenario(label, self.inputs)[0].label_kind == "number" and (
                label.distinct > _MOST_NUMBERED_CLASSES or not are_whole(label.as_kind("number").values_and_counts()[0])
            )
        self.label = label.as_kind("number") if self.numbers else as_classes(label)
        self.classes = [] if self.numbers else self.label.levels
        kept = np.ones(dataset.rows, bool) if dataset.kept is None else dataset.kept
        self.labelled = np.flatnonzero(kept & ~self.label.is_missing())
        self.unlabelled = np.flatnonzero(kept & self.label.is_missing())

    @cached_property
    def empty_batch(self) -> LabelBatch:
        """A batch to which labels for the rows of `keys` can be added."""
        name = self.label.name
        return LabelBatch(column=name, key_columns=key_columns(self.dataset, name), numbers=self.numbers)

    def keys(self, rows: Iterable[int]) -> list[str]:
        return RowKeys(self.dataset, self.label.name, self.empty_batch.key_columns).keys(rows)

    def labels(self, rows: np.ndarray) -> list[str]:
        levels = [*self.label.levels, ""]
        return [levels[code] for code in self.label.codes(rows)]

    def picture(self, row: int) -> str | None:
        """Return the path of the row's picture, if rows are pictures."""
        return None

    def text(self, row: int) -> str | None:
        """Return the row's text, if its label is made of marks in it."""
        return None

    def label_from(self, row: int, cell: str) -> str:
        """Return the label that a file's cell gives this row, or "" if it gives none."""
        return cell

    def classes_in(self, label: str) -> list[str]:
        return [label]

    def require_data_of(self, run: RunRecord) -> None:
        if problem := data_changed(run, self.dataset.hash, [column.name for column in self.dataset.columns]):
            raise Error(problem)

    def offer_these(self, rows: np.ndarray) -> Offer:
        return Offer(rows, [[] for _ in rows])

    @cached_property
    def vectors(self) -> RowVectors:
        if not self.inputs:
            advice = "The data has no other column to tell its rows apart by."
            raise SETTING_INVALID.error(value=self.label.name, setting="the column to label", advice=advice)
        key = repr(
            (self.dataset.hash, self._settings.source, self._settings.steps, [each.rule for each in self.inputs])
        )
        if key not in _last_vectors:
            _last_vectors.clear()
            _last_vectors[key] = RowVectors(self.inputs, self.dataset.rows)
        return _last_vectors[key]

    def offer(self, count: int, passed_over: Collection[int] = ()) -> Offer:
        """Choose among the unlabelled rows, except those whose row numbers are `passed_over`."""
        open_rows = self.unlabelled[~np.isin(self.dataset.row_numbers[self.unlabelled], list(passed_over))]
        if not len(rows := at_most(open_rows, max(FITTED_ROWS, count))):
            return Offer(rows, [])
        pool, model = self.vectors.of(rows), self._model()
        scores = model.predict(pool) if model and len(self.labelled) >= _FEWEST_TO_SUGGEST else None
        chosen = worth_labelling(pool, model, scores if len(self.classes) > 1 else None, count)
        if scores is None or len(self.classes) == 1:
            return Offer(rows[chosen], [[] for _ in chosen])
        return Offer(
            rows[chosen], self._numbers(scores[chosen, 0]) if self.numbers else ranked(scores[chosen], self.classes)
        )

    def _model(self) -> QuickModel | None:
        if not len(rows := at_most(self.labelled, MOST_ROWS)):
            return None
        if self.numbers:
            return QuickModel(self.vectors.of(rows), self.label.numbers(rows)[:, None].clip(-1e30, 1e30))
        return QuickModel(self.vectors.of(rows), one_column_each(self.label.codes(rows), len(self.classes)))

    def _numbers(self, estimates: np.ndarray) -> list[list[str]]:
        """Keep the estimates within the labels so far, and round them to the digits that matter."""
        known = self.label.numbers(self.labelled)
        decimals = 2 - int(np.floor(np.log10(np.ptp(known) or 1)))
        rounded = np.round(estimates.clip(known.min(), known.max()), min(decimals, 0) if are_whole(known) else decimals)
        return [[number_text(each)] for each in rounded.tolist()]


def ranked(scores: np.ndarray, classes: list[str], most: int = 9) -> list[list[str]]:
    return [[classes[code] for code in codes] for codes in np.argsort(-scores, axis=1, kind="stable")[:, :most]]

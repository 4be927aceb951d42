"""Chooses and checks the rows that a model of texts learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.parts import with_files_named
from modelbuilder.data.selecting.draft import cleaning_fix
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.entry import Entry
from modelbuilder.engine.task import CheckedData, PreparedData
from modelbuilder.project.runs import DataDescription
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.tasks.texts.diagnostics import COPIES
from modelbuilder.tasks.texts.rows import Labels, TextRows, is_blank, linked, taken
from modelbuilder.trainers.ragged import PerRow, Ragged

if TYPE_CHECKING:
    from modelbuilder.tasks.texts.task import TextTask

FEWEST_ROWS, FEW_ROWS = 5, 30
LARGEST_UNIT = 0.9  # As a share of the rows. Beyond it, too little would be left for the other side of a split.


@dataclass
class CheckedTexts(CheckedData):
    task: "TextTask"
    rows: TextRows
    units: np.ndarray  # Rows with the same number stay on one side of every split.
    kept_together: str  # The units in words, to follow "keeping".

    def prepare(self, settings: Settings, folder: Path) -> PreparedData:
        from modelbuilder.tasks.texts.preparing import prepare_texts

        return prepare_texts(self, settings, folder)


class TextDraft:
    """The rows that are still in use, and the findings so far. A mask has an entry for each row that is in use."""

    def __init__(self, dataset: Dataset, settings: Settings, inputs: Sequence[str], label: Sequence[str]) -> None:
        """`label` names the label's column, and then any others that are needed to read it."""
        self.dataset, self.settings = dataset, settings
        self.inputs, self.label_columns = ([dataset.column(name).name for name in each] for each in (inputs, label))
        names = [*self.inputs, *self.label_columns]
        if twice := [name for name in names if names.count(name) > 1]:
            advice = "Each part needs a column of its own."
            raise SETTING_INVALID.error(value=twice[0], setting="two parts of a row at once", advice=advice)
        for name in filter(settings.is_derived, self.inputs):
            advice = "This kind of model reads its texts from the file as they are. Put the column into the file."
            raise SETTING_INVALID.error(value=name, setting="a text that a step has made", advice=advice)
        self.rows = np.arange(dataset.rows) if dataset.kept is None else np.flatnonzero(dataset.kept)
        self.cells = {name: self._exact_cells(name) for name in names}
        self.labels: PerRow = None
        # What interpreting says of a column is about numbers and categories, which a text's cells are not read as.
        self.findings = [each for each in dataset.diagnostics if each.column is None or each.severity == "error"]
        if settings.cleaning.drop_overlong_rows:
            keep = cleaning_fix("Train on them anyway", drop_overlong_rows=False)
            overlong = np.isin(self.row_numbers, dataset.contents.overlong_rows)
            self.leave_out(overlong, why="more cells than the header", fixes=[keep])

    @property
    def row_numbers(self) -> np.ndarray:
        return self.dataset.row_numbers[self.rows]

    def report(self, marked: np.ndarray, entry: Entry, **wording: Any) -> None:
        if marked.any():
            self.findings.append(entry(rows=self.row_numbers[marked], count=int(marked.sum()), **wording))

    def leave_out(self, marked: np.ndarray, entry: Entry = checks.ROWS_LEFT_OUT, **wording: Any) -> None:
        self.report(marked, entry, **wording)
        self._keep(~marked)

    def leave_out_blank(self, *columns: str) -> None:
        for name in columns:
            self.leave_out(is_blank(self.cells[name]), why=f'no text in "{name}"', column=name, severity="warning")

    def take_labels(self, labels: Labels) -> None:
        """Keep the labels, and the rows that have a usable one."""
        self.labels = labels.values
        self.findings += labels.findings
        self._keep(labels.usable)

    def refusal(self, problem: Diagnostic) -> Error:
        """Return an error that also carries the findings so far, since they say where the rows went."""
        problem = problem.model_copy(update={"severity": "error"})
        return Error(*with_files_named([problem, *self.findings], self.dataset.parts))

    def checked(
        self, task: "TextTask", units: np.ndarray | None = None, kept_together: str = "", **fields: Any
    ) -> CheckedTexts:
        """Run the checks that all share. `units` has a key for each row, and `fields` go into the description."""
        prints = task.fingerprints({name: self.cells[name] for name in self.inputs})
        is_kept = self._check_copies(prints)
        if len(self.rows) < FEWEST_ROWS or len(np.unique(prints)) < FEWEST_ROWS:
            raise self.refusal(checks.TOO_FEW_ROWS(count=len(np.unique(prints)), fewest=FEWEST_ROWS))
        if len(self.rows) < FEW_ROWS:
            self.findings.append(checks.FEW_ROWS(count=len(self.rows)))
        units, kept_together = self._units(prints[is_kept], None if units is None else units[is_kept], kept_together)
        dataset, label = self.dataset, next(iter(self.label_columns), "")
        usual: dict[str, Any] = {
            "scenario": self.settings.scenario,
            "rows_used": len(self.rows),
            "data_hash": dataset.hash,
            "data_columns": [column.name for column in dataset.columns],
            "data_format": dataset.format,
            "columns": [ColumnRule(name, "text").to_dict() for name in self.inputs],
            "label": label,
            "label_rule": ColumnRule(label, "text").to_dict(),
            "findings": with_files_named(self.findings, dataset.parts),
        }
        description = DataDescription(**usual | fields)
        description.details["label_columns"] = self.label_columns
        rows = TextRows({name: self.cells[name] for name in self.inputs}, self.labels, self.rows, self.row_numbers)
        return CheckedTexts(description, task, rows, units, kept_together)

    def _exact_cells(self, name: str) -> list[str]:
        """Each different text is made once, since a long passage may stand in many rows."""
        raw = self.dataset.column(name).raw
        used, code_of = np.unique(raw.codes[self.rows], return_index=True, return_inverse=True)[1:]
        texts = self.dataset.column(name).cells(self.rows[used])
        return [texts[code] for code in code_of.tolist()]

    def _keep(self, marked: np.ndarray) -> None:
        if not marked.all():
            places = np.flatnonzero(marked)
            self.rows, self.cells = self.rows[places], taken(self.cells, places)
            self.labels = None if self.labels is None else self.labels[places]

    def _check_copies(self, prints: np.ndarray) -> np.ndarray:
        """Report the rows that repeat an earlier one, or leave them out. Return which rows are still in use."""
        labels = self.labels.rows() if isinstance(self.labels, Ragged) else self.labels
        first: dict[tuple[int, bytes], int] = {}
        keys = zip(prints.tolist(), (label.tobytes() for label in labels), strict=True)
        is_copy = np.array([first.setdefault(key, row) != row for row, key in enumerate(keys)], bool)
        if not self.settings.cleaning.drop_duplicates:
            drop = cleaning_fix("Keep only the first of each", drop_duplicates=True)
            self.report(is_copy, COPIES, fixes=[drop])
            return np.ones(len(prints), bool)
        keep = cleaning_fix("Keep them", drop_duplicates=False)
        self.leave_out(is_copy, why="the same texts and label as an earlier row", fixes=[keep])
        return ~is_copy

    def _units(self, prints: np.ndarray, own: np.ndarray | None, words: str) -> tuple[np.ndarray, str]:
        """Link copies, the user's groups, and the task's own units unless those would leave nothing to split."""
        keys, clauses = [prints], ["copies of a row together"] * (len(np.unique(prints)) < len(prints))
        if self.settings.validation.method == "group":
            if not (name := self.settings.split_column):
                advice = "Name the column whose values mark rows that belong together."
                raise SETTING_INVALID.error(value="group", setting="the validation without a column", advice=advice)
            codes = self.dataset.column(name).codes(self.rows)
            keys.append(np.where(codes < 0, -1 - np.arange(len(codes)), codes))  # A blank is no group.
            clauses.insert(0, f'each "{name}" on one side')
            if not linked(keys).any():
                advice = "It needs at least two different values, with different texts."
                raise SETTING_INVALID.error(value=name, setting="the group column", advice=advice)
        if own is not None and np.bincount(units := linked([*keys, own])).max() <= LARGEST_UNIT * len(units):
            return units, " and ".join([*clauses[: len(keys) - 1], words])
        return linked(keys), " and ".join(clauses)

"""The state that the steps of selecting share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue.checks import ROWS_LEFT_OUT
from modelbuilder.diagnostics.entry import Entry
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios import Scenario


@dataclass
class ExamplesDraft:
    """The rows and columns still in use, and the findings so far. `marked` is true or false for each row in use."""

    dataset: Dataset
    settings: Settings
    scenario: Scenario
    label: Column
    inputs: list[Column]
    rows: np.ndarray  # Indices into the dataset.
    diagnostics: list[Diagnostic]
    weight: Column | None = None
    classes: list[str] | None = None
    target: np.ndarray = field(init=False)  # Set by `encode_label`, after which no row is left out.

    @property
    def predicts_number(self) -> bool:
        return self.scenario.label_kind == "number"

    def unused_columns(self) -> list[Column]:
        used = {column.name for column in (self.label, *self.inputs)}
        return [column for column in self.dataset.columns if column.name not in used]

    def first_row_numbers(self) -> np.ndarray:
        """Return some rows to show with a finding that is about all of them."""
        return self.dataset.row_numbers[self.rows[:20]]

    def add(self, entry: Entry, **wording: Any) -> None:
        self.diagnostics.append(entry(**wording))

    def finding(self, marked: np.ndarray, entry: Entry, **wording: Any) -> Diagnostic:
        rows = self.dataset.row_numbers[self.rows[marked]]
        return entry(rows=rows, count=len(rows), **wording)

    def report(self, marked: np.ndarray, entry: Entry, **wording: Any) -> None:
        if marked.any():
            self.diagnostics.append(self.finding(marked, entry, **wording))

    def retract(self, column: str, *entries: Entry) -> None:
        """Take back findings about a column that is now read in another way."""
        codes = {entry.code for entry in entries}
        self.diagnostics[:] = [each for each in self.diagnostics if each.column != column or each.code not in codes]

    def leave_out(self, marked: np.ndarray, entry: Entry = ROWS_LEFT_OUT, **wording: Any) -> None:
        if marked.any():
            self.report(marked, entry, **wording)
            self.rows = self.rows[~marked]


def cleaning_fix(label: str, **cleaning: bool) -> Fix:
    return Fix(label=label, patch={"cleaning": cleaning})

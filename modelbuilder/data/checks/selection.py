"""The rows still in use, and what has been found about them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.data.dataset import Dataset
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.entry import Entry
from modelbuilder.diagnostics.record import MAX_ROWS_LISTED


@dataclass
class Selection:
    """Methods take `marked`: true or false for each row in use."""

    dataset: Dataset
    rows: np.ndarray
    diagnostics: list[Diagnostic]

    def finding(self, marked: np.ndarray, entry: Entry, **wording: Any) -> Diagnostic:
        rows = self.rows[marked]
        return entry(rows=self.dataset.row_numbers[rows[:MAX_ROWS_LISTED]], count=len(rows), **wording)

    def report(self, marked: np.ndarray, entry: Entry, **wording: Any) -> None:
        if marked.any():
            self.diagnostics.append(self.finding(marked, entry, **wording))

    def leave_out(self, marked: np.ndarray, entry: Entry, **wording: Any) -> None:
        if marked.any():
            self.report(marked, entry, **wording)
            self.rows = self.rows[~marked]

    def sample(self, most: int) -> np.ndarray:
        """Positions among the rows in use, in order, and the same every time."""
        if len(self.rows) <= most:
            return np.arange(len(self.rows))
        return np.sort(np.random.default_rng(0).choice(len(self.rows), most, replace=False))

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


def even_sample(classes: np.ndarray, most: int) -> np.ndarray:
    """Return about `most` positions, the same every time. Large classes are thinned, so that rare ones stay whole."""
    if len(classes) <= most:
        return np.arange(len(classes))
    counts = np.bincount(classes)
    ascending = np.sort(counts)
    # The rows for each class, if all the classes that are smaller than that are taken whole.
    each = np.max((most - np.cumsum(ascending) + ascending) / np.arange(len(counts), 0, -1))
    chances = (each / np.maximum(counts, 1)).astype(np.float32)
    return np.flatnonzero(np.random.default_rng(0).random(len(classes), np.float32) < chances[classes])

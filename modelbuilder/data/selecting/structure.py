"""How the rows hang together, whether the user said so or the checks found it."""

from dataclasses import dataclass, field

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.project.dependence import Dependence, Question, Suspect


@dataclass(frozen=True)
class RowStructure:
    """The arrays have an entry for each example. Exact copies are in `Examples.copies`."""

    units: np.ndarray | None = None  # Rows with the same number stay on one side of every split.
    key: Column | None = None  # The column that makes the units. Twins have none.
    time_column: Column | None = None  # The dates or numbers along which the label drifts, whatever the split.
    by_time: bool = False  # The held-out rows are later ones: by `time_column`, or else by their place in the file.
    found: list[Dependence] = field(default_factory=list)
    cleared: list[Suspect] = field(default_factory=list)  # What was measured, and made no clear difference.
    questions: list[Question] = field(default_factory=list)  # One for each of `found`.

"""Gathers the runtime's evidence of a column's decimal mark or date order, at the speed of arrays."""

from collections import Counter

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.shapes import Shapes
from modelbuilder.runtime.cells import ColumnRule
from modelbuilder.runtime.clues import MOST_EXAMPLES, Clues, has_hundreds, number_mark


def open_marks(shapes: Shapes, kind: str) -> np.ndarray:
    """Return the mark of each text that can be read in two ways, and "" for the others."""
    if kind == "number":
        return np.array([number_mark(number) for number in shapes.parsed_numbers], "U1")[shapes.of_text]
    marks = np.array([each.mark if each else "" for each in shapes.date_formats], "U1")[shapes.of_text]
    day_first, month_first = (shapes.seconds(order, strictly=True) for order in ("dmy", "mdy"))
    return np.where(np.abs(day_first - month_first) > 0, marks, "")


def clues_of(shapes: Shapes, rule: ColumnRule) -> Clues:
    """Return what `Clues.of` gives for the same cells. The shapes must have a text for each row."""
    marks = open_marks(shapes, rule.kind)
    rows = np.flatnonzero(marks != "")
    examples = arrow.take(shapes.texts, rows[:MOST_EXAMPLES]).to_pylist()
    hundreds = rule.kind == "number" and has_hundreds(shapes.shapes)
    return Clues(shapes.proofs(rule.kind), Counter(marks[rows].tolist()), examples, hundreds, shapes.file_signs(rule))

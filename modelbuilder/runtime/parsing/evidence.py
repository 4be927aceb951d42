"""What a column's cells say about their decimal mark, or about their order of day and month."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .cells import ColumnRule
from .dates import calendar_units, group_by_format
from .file_mends import FileSigns, file_signs
from .numerals import ParsedNumber, read_number

MOST_EXAMPLES = 200
ROWS_OF_OTHER_COLUMNS = 200  # Columns that the model does not use are judged by their first rows.


@dataclass
class FormatEvidence:
    """The evidence for one column's convention. An open cell, such as 1.250 or 03/04/2025, can be read in two ways."""

    proofs: Counter[str] = field(default_factory=Counter)  # For each convention, the cells that need it.
    open_marks: Counter[str] = field(default_factory=Counter)  # The open cells, by the mark between their digits.
    examples: list[str] = field(default_factory=list)  # The first open cells.
    hundreds: bool = False  # Some numbers have three digits and no mark.
    file_signs: FileSigns = field(default_factory=Counter)  # The signs of slips that only a whole file shows.

    @classmethod
    def of(cls, rule: ColumnRule, cells: Sequence[Any]) -> "FormatEvidence":
        proves, marks = evidence_by_cell(rule, cells)
        examples = [cell for cell, mark in zip(cells, marks, strict=True) if mark][:MOST_EXAMPLES]
        hundreds = rule.kind == "number" and has_hundreds(cell for cell in cells if isinstance(cell, str))
        proofs, open_marks = Counter(filter(None, proves)), Counter(filter(None, marks))
        return cls(proofs, open_marks, examples, hundreds, file_signs(rule, cells))

    def add(self, later: "FormatEvidence") -> None:
        self.proofs += later.proofs
        self.open_marks += later.open_marks
        self.examples = (self.examples + later.examples)[:MOST_EXAMPLES]
        self.hundreds |= later.hundreds
        self.file_signs += later.file_signs


def evidence_by_cell(rule: ColumnRule, cells: Sequence[Any]) -> tuple[list[str], list[str]]:
    """Return the convention that each cell proves, and the mark of each open cell. The rest get ""."""
    texts = [cell if isinstance(cell, str) else "" for cell in cells]
    if rule.kind == "number":
        parsed_numbers = {text: read_number(text) for text in set(texts)}
        known = {text: (number.proves, number_mark(number)) for text, number in parsed_numbers.items()}
        return [known[text][0] for text in texts], [known[text][1] for text in texts]
    proves, marks = np.full((2, len(texts)), "", object)
    for date_format, positions, digits in group_by_format(texts) if rule.kind == "date" else ():
        if date_format.needs_order:
            day_first, month_first = (date_format.seconds_in_order(digits, order) for order in ("dmy", "mdy"))
            proves[positions[np.isnan(month_first) & ~np.isnan(day_first)]] = "dmy"
            proves[positions[np.isnan(day_first) & ~np.isnan(month_first)]] = "mdy"
            marks[positions[np.abs(day_first - month_first) > 0]] = date_format.mark
    return proves.tolist(), marks.tolist()


def number_mark(number: ParsedNumber) -> str:
    """Return the mark of a number that can be read in two ways, or ""."""
    if not number.ambiguous:
        return ""
    return "." if number.with_point < number.with_comma else ","


def has_hundreds(texts: Iterable[str]) -> bool:
    """Return whether any is like 950, which speaks for thousands: beside the decimal 1.250 it would be 950.000."""
    return any("." not in text and "," not in text and sum(map(str.isdigit, text)) == 3 for text in texts)


def are_slips(proven: int, open_cells: int) -> bool:
    """Return whether the proofs are too few to count, as one 6,5 is among thousands of cells like 6.621."""
    return proven * 10 < open_cells


def are_month_starts(seconds: np.ndarray) -> bool:
    """Return whether all are firsts of months, which the wrong order turns into the first days of January."""
    days = np.unique(calendar_units(seconds, "D"))
    return len(days) > 2 and bool(np.all(days == days.astype("datetime64[M]")))

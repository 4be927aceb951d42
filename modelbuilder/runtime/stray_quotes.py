"""Tells a real cell of several lines from the rows between two stray quotes, which also make one valid cell."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median_low

from .parsing.cells import is_value, means_missing

SURELY_ROWS = 2

_LINE_END = re.compile(r"\r\n|\r|\n")
_LINES_JUDGED = 50
_CELLS_FOR_A_HABIT = 3


def count_lines(cell: str) -> int:
    return len(_LINE_END.findall(cell)) + 1


def usual_lines(rows: Sequence[Sequence[str]], delimiter: str) -> int:
    """Return how many lines a real cell may have, in a table whose first rows show that cells of several are usual.

    A stray quote is an accident. If most rows have such a cell, or several are plainly real, the rest are real too.
    """
    cells = [(row, place) for row in rows for place, cell in enumerate(row) if "\n" in cell or "\r" in cell]
    real = sum(likeness_to_rows(row, place, delimiter, len(row)) <= 0 for row, place in cells)
    if real < _CELLS_FOR_A_HABIT and len(cells) < max(_CELLS_FOR_A_HABIT, len(rows) / 2):
        return 0
    return 2 * median_low(count_lines(row[place]) for row, place in cells)


def likeness_to_rows(
    row: Sequence[str], place: int, delimiter: str, width: int, above: Sequence[Sequence[str]] = ()
) -> float:
    """Score the lines of the quoted cell at `place` as rows of a table: above 0 they may be, at `SURELY_ROWS` they are.

    The lines must have the table's width. That happens by chance in prose and addresses, so the cells that they would
    give must also be like the row's own cells outside the quotes, or those of the rows `above`. A `width` of 0 stands
    for that of the first line.
    """
    first_line, *between, last_line = _LINE_END.split(row[place])
    first = [*row[:place], *first_line.split(delimiter)]
    if len(first) < 2 or width not in (0, len(first)):
        return 0
    width, after = len(first), row[place + 1 :]
    between = [line for line in between if line.strip()]
    whole = [line for line in between if line.count(delimiter) == width - 1]
    last = [*last_line.split(delimiter), *after]
    if len(last) != width or len(whole) < 0.8 * len(between):
        return 0
    if len(row) != width:  # Taken as one cell, the lines would leave a ragged row.
        return SURELY_ROWS
    middle = [line.split(delimiter) for line in whole[:_LINES_JUDGED]]
    # One delimiter in a line is common in prose, unless it is a tab.
    any_cell = SURELY_ROWS if delimiter == "\t" else 0.5 if width > 2 else 0.25
    known = [set(column) for column in zip(row, *(each for each in above if len(each) == width), strict=True)]
    return sum(
        _likeness(own, known[at], [line[at] for line in (*middle, last if at < place else first)], any_cell)
        for at, own in enumerate(row)
        if at != place
    )


def _likeness(own: str, known: set[str], cells: list[str], any_cell: float) -> float:
    """Score cells from inside the quotes against `own` and the `known` ones, which surely are of their column."""
    score, counts, numeric = 0.0, Counter(cells), is_value(own)
    for cell in cells:
        if means_missing(cell):
            continue
        if (cell[0] == " " and not own.startswith(" ")) or (numeric and not is_value(cell)):
            score -= 1
        elif cell == own or (cell in known and not numeric):
            score += SURELY_ROWS
        else:
            score += max(any_cell, float(numeric or counts[cell] > 1))
    return score

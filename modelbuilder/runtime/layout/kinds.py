"""What a table's columns hold, which is the measure of whether another row belongs to it."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, islice, pairwise
from statistics import median

from ..parsing.cells import PADDING, is_value, means_missing
from ..parsing.dates import find_date_format
from ..parsing.folding import folded
from ..parsing.numerals import NINES, read_number

Row = list[str]

COLUMNS_JUDGED = 100
# What a formula shows while its inputs are blank. Both Python and Arrow read this pattern.
NOTHING = (
    r"(?:[-$€£ ]*0(?:[.,]0+)? ?[%€]?|#[A-Z/0]+[!?]?|false|FALSE|0?0:00(?::00)?|[$€£ ]*-[€ ]*|"
    r"1899-12-3[01]|1900-0[1-3]-[0-3][0-9])"  # No date, perhaps with some days added.
)

_BODY_ROWS = 30
_CELLS_COUNTED = 24
_is_nothing = re.compile(NOTHING).fullmatch
_is_letter = re.compile(
    r"[xX]{1,2}|[(\[][a-zA-Z][)\]]"
).fullmatch  # It may mark a withheld value, or be a name or a unit.
_has_digit = re.compile(r"\d").search
_is_year = re.compile(r"(?:19|20)\d\d").fullmatch


def judged(row: Sequence[str]) -> Row:
    """Return as much of a row as is looked at, without padding."""
    return [cell.strip(PADDING) for cell in row[:COLUMNS_JUDGED]]


def filled(row: Row) -> int:
    return len(row) - row.count("")


def count_values(row: Row) -> int:
    """Count the numbers and dates among a row's first filled cells."""
    return sum(map(is_value, islice(filter(None, row), _CELLS_COUNTED)))


def cell_at(row: Row, place: int) -> str:
    return row[place] if place < len(row) else ""


def is_date(cell: str) -> bool:
    return len(cell) < 64 and _is_date(cell.translate(NINES))


@lru_cache(maxsize=1024)
def _is_date(shape: str) -> bool:
    return math.isnan(read_number(shape).value(".")) and find_date_format(shape) is not None


def is_wordy(cell: str) -> bool:
    return cell.count(" ") > 2 or cell.endswith(("?", "？"))


def holds_nothing(cells: Iterable[str]) -> bool:
    return all(not cell or _is_nothing(cell) for cell in cells)


def body_of(rows: list[Row]) -> list[Row]:
    """Return some rows that are surely data: the later half of those between the titles and the footnotes."""
    rows = [row for row in rows if any(row)]
    rows = [row for row in rows if not holds_nothing(row[row.count("") > 1 :]) or filled(row) == 1] or rows
    rows = _without_copied_end(rows)
    several = [index for index, row in enumerate(rows) if filled(row) > 1 and not row[0].startswith("#")]
    if several:
        core = _rows_of_values(rows, several)
        span = core or (several if len(several) > 2 else [0, len(rows) - 1])
        rows = [row for row in rows[span[0] : span[-1] + 1] if not (core and _may_be_names(row))]
    later = rows[len(rows) // 2 :]
    return later[:: len(later) // _BODY_ROWS + 1]


def _without_copied_end(rows: list[Row]) -> list[Row]:
    """Leave out a half-empty row that is repeated down to the end, as the results of unused formulas are."""
    end = len(rows)
    while end > 1 and rows[end - 1] == rows[-1]:
        end -= 1
    return rows[:end] if len(rows) - end > 2 < end and 1 < rows[-1].count("") >= len(rows[-1]) / 2 else rows


def _may_be_names(row: Row) -> bool:
    """Return whether a row among others with numbers may be one of a header that comes again."""
    return len(set(row)) == len(row) > 2 and not any(means_missing(cell) or is_value(cell) for cell in row)


def _rows_of_values(rows: list[Row], candidates: list[int]) -> list[int]:
    """Return the rows richest in numbers and dates, unless they are only a few lines around a table of words."""
    values = {index: count_values(rows[index]) for index in candidates}
    counts = sorted(values.values())
    weights = list(accumulate(count**2 for count in counts))
    usual = next(count for count, weight in zip(counts, weights, strict=True) if weight * 2 >= weights[-1])
    core = [index for index in candidates if values[index] * 2 >= max(usual, 1)]
    if not core:
        return []
    typical = median(filled(rows[index]) for index in core)
    core = [index for index in core if filled(rows[index]) * 2 > typical]
    outside = [index for index in candidates if not core[0] - 4 <= index <= core[-1] and filled(rows[index]) >= typical]
    wider = core[-1] < candidates[-1] and typical < 3 and any(filled(rows[index]) > 2 for index in outside)
    return [] if len(outside) > 2 * len(core) or (wider and len(outside) >= len(core)) else core


class ColumnKinds:
    """The columns of some rows of data."""

    def __init__(self, body: list[Row]) -> None:
        self.rows, width = len(body), max(map(len, body), default=0)
        self.columns = [[row[place] for row in body if place < len(row) and row[place]] for place in range(width)]
        self.span = sum(len(cells) > len(body) / 4 for cells in self.columns)  # How many columns are in use.
        self.typical = median(list(map(filled, body)) or [0])  # Filled cells in a row of data.
        self.fewest = min(map(filled, body), default=0)
        present = [[cell for cell in cells if not means_missing(cell)] for cells in self.columns]
        # The columns of numbers or dates.
        self.typed = [place for place, cells in enumerate(present) if sum(map(is_value, cells)) > 0.7 * len(cells)]
        self.worded = [place for place, cells in enumerate(present) if cells and place not in self.typed]

    @cached_property
    def dated(self) -> set[int]:
        return {place for place in self.typed if any(map(is_date, self.columns[place]))}

    @cached_property
    def _counts(self) -> list[Counter[str]]:
        return [Counter(map(folded, cells)) for cells in self.columns]

    def typed_cells(self, row: Row) -> list[str]:
        """Return a row's cells in the columns of numbers or dates, but for those that mean that there is none."""
        cells = ((place, row[place]) for place in self.typed if place < len(row))
        return [
            cell for at, cell in cells if not means_missing(cell) or (_is_letter(cell) and not self.has_seen(at, cell))
        ]

    def agreeing(self, row: Row) -> int:
        """Count the cells that are numbers or dates, where those belong."""
        cells = ((place, row[place]) for place in self.typed if place < len(row))
        return sum(is_value(cell) and (place in self.dated or not is_date(cell)) for place, cell in cells)

    def is_data(self, row: Row) -> bool:
        return filled(row) > self.typical / 2 and self.agreeing(row) * 2 >= max(len(self.typed_cells(row)), 1)

    def has_seen(self, place: int, cell: str) -> bool:
        return place < len(self.columns) and folded(cell) in self._counts[place]

    def repeats(self, place: int) -> bool:
        """Return whether a column has few different cells, so that a new one stands out."""
        return place < len(self.columns) and 0 < len(self._counts[place]) * 2 <= len(self.columns[place])

    def is_tick(self, place: int, cell: str) -> bool:
        """Return whether a column only repeats this cell or is blank, as that of an option which people tick."""
        return self.has_seen(place, cell) and len(self._counts[place]) == 1

    def is_prose(self, place: int) -> bool:
        cells = self.columns[place] if place < len(self.columns) else []
        return sum(is_wordy(cell) or len(cell.encode("utf-8", "replace")) > 30 for cell in cells) * 4 > len(cells)

    def lacks_digits(self, place: int, cell: str) -> bool:
        """Return whether a cell has no digit in a column of codes, which all have some."""
        cells = self.columns[place] if place < len(self.columns) else []
        return len(cells) > 2 and not _has_digit(cell) and all(_has_digit(each) and " " not in each for each in cells)

    def has_prose_of(self, row: Row) -> bool:
        """Return whether a row has a sentence in a column of sentences, as an example does."""
        return any(is_wordy(cell) and self.is_prose(place) for place, cell in enumerate(row))

    def names_periods(self, row: Row) -> bool:
        """Return whether a row has years or months in even steps, above numbers of another sort."""
        places = [place for place in self.typed if is_value(cell_at(row, place))]
        cells, below = [row[place] for place in places], [cell for place in places for cell in self.columns[place]]
        if len(set(cells)) < 2:
            return False
        if all(map(_is_year, cells)):
            steps = {b - a for a, b in pairwise(sorted(set(map(int, cells))))}
            regular = min(steps) <= 10 and (len(steps) == 1 or len(cells) > 3)
            return regular and sum(bool(_is_year(cell)) for cell in below) * 2 < len(below)
        return all(map(is_date, cells)) and self.dated.isdisjoint(places)

"""Finds rows whose cells have moved sideways, so that they stand under the wrong names."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from .header_names import Header
from .parsing.adapting import NEAR, times_outside
from .parsing.cells import PADDING, ColumnRule, means_missing, parse_cells
from .parsing.mends import is_code_for_no_reading
from .parsing.numerals import read_number

CellsAt = Callable[[int, np.ndarray], Sequence[str]]  # Gives a column's cells in some rows.

WRONG, POSSIBLE, RIGHT = range(3)
_FAR = 10  # A number so many usual ranges away from a column's range is wrong for it.
_GAIN_AT_FULL_WIDTH = 3  # It takes two cells to gain this much.


class SlipFinder:
    """Finds the rows whose last cells would fit the model's columns better one place to the side.

    The width alone shows no slip, since programs leave off empty cells at a row's end, or add some. A spreadsheet
    gives all rows one width, so a row of the usual width can have slipped too, though that takes more proof.
    """

    def __init__(self, rules: Mapping[int, ColumnRule], header: Header, wanted: Collection[int] = ()) -> None:
        """`rules` go by place. Cells are expected up to the last column that is named or `wanted`, or else in all."""
        self._rules, self._width, self._row_names = rules, len(header.cells), header.shifted
        self._named = max([header.named_width - 1, *wanted]) + 1 if header.named_width else self._width
        self._first_headless = max(self._named, self._width - header.lacking)

    def find(self, widths: np.ndarray, values: Mapping[str, Any], cells_at: CellsAt) -> np.ndarray:
        """Return whether each row has slipped, given how many cells it had and its parsed values."""
        every_row = np.arange(len(widths))
        short, long, headless = widths < self._named, widths > self._width, np.zeros(len(widths), bool)
        for place in range(self._named, self._width):
            filled = np.array([bool(cell.strip(PADDING)) for cell in cells_at(place, every_row)], bool)
            long |= filled
            headless |= filled & (place >= self._first_headless)
        slipped = np.zeros(len(widths), bool)
        if self._row_names and (first := self._rules.get(1)):
            slipped |= fit_of_cells(first, cells_at(0, every_row)) > fit_of_cells(first, cells_at(1, every_row))
        misplaced = self._with_misplaced_cells(len(widths), values, cells_at)
        rows = np.flatnonzero(headless | self._with_odd_cells(short | long, values, cells_at) | misplaced)
        needed_left, needed_right = (
            np.where(each[rows], 1, np.where(misplaced[rows], _GAIN_AT_FULL_WIDTH, np.inf)) for each in (long, short)
        )
        gain_left, gain_right = np.zeros((2, len(rows)), np.int64)
        for place in reversed(range(self._width)) if len(rows) else ():
            cells = cells_at(place, rows)
            left, here, right = (fit_of_cells(self._rules.get(place + step), cells) for step in (-1, 0, 1))
            gain_left += left - here
            gain_right += right - here
            slipped[rows] |= ((gain_left >= needed_left) & (place > 0)) | (gain_right >= needed_right)
        return slipped

    def _with_misplaced_cells(self, count: int, values: Mapping[str, Any], cells_at: CellsAt) -> np.ndarray:
        """Mark the rows with a cell that is unreadable where it stands, and right for the column beside it."""
        misplaced = np.zeros(count, bool)
        for place, rule in self._rules.items():
            if rule.convention:
                own = values[rule.name]
                rows = np.flatnonzero(np.isnan(own) if rule.kind == "number" else [not value for value in own])
                cells = cells_at(place, rows) if len(rows) else ()
                words = [cell for cell in set(cells) if not _tells_nothing(rule, cell)]
                for step in (-1, 1) if words else ():
                    fitting = set(compress(words, fit_of_cells(self._rules.get(place + step), words) == RIGHT))
                    misplaced[rows] |= np.array([cell in fitting for cell in cells], bool)
        return misplaced

    def _with_odd_cells(self, suspects: np.ndarray, values: Mapping[str, Any], cells_at: CellsAt) -> np.ndarray:
        """Mark the suspects with a cell that does not fit where it stands. The others need no closer look."""
        odd = np.zeros(len(suspects), bool)
        for place, rule in self._rules.items() if suspects.any() else ():
            if rule.convention or rule.kind == "category":
                rows = np.flatnonzero(suspects & (_fit(rule, values[rule.name]) < RIGHT))
                odd[rows] |= ~_telling_nothing(rule, cells_at(place, rows))
        return odd


def _tells_nothing(rule: ColumnRule, cell: str) -> bool:
    """Return whether a cell could stand in any column: it is missing, an error, or a number too large to be used."""
    return means_missing(cell) or math.isinf(read_number(cell).value(".")) or is_code_for_no_reading(rule, cell)


def _telling_nothing(rule: ColumnRule, cells: Sequence[str]) -> np.ndarray:
    untelling = {cell for cell in set(cells) if _tells_nothing(rule, cell)}
    return np.array([cell in untelling for cell in cells], bool)


def fit_of_cells(rule: ColumnRule | None, cells: Sequence[str]) -> np.ndarray:
    if rule is None:
        return np.full(len(cells), POSSIBLE)
    return np.where(_telling_nothing(rule, cells), POSSIBLE, _fit(rule, parse_cells(rule, cells)))


def _fit(rule: ColumnRule, values: Any) -> np.ndarray:
    if rule.kind == "number":
        outside = times_outside(rule, values)
        return np.select([np.isnan(values) | (outside > _FAR), outside > NEAR], [WRONG, POSSIBLE], RIGHT)
    if rule.kind == "date":
        return np.array([RIGHT if value else WRONG for value in values])
    known = set(rule.categories)
    return np.array([RIGHT if value in known else POSSIBLE for value in values])

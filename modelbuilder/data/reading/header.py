"""Finds where in a grid's first rows the column names are, and where the data begins."""

import math
import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from statistics import median

from modelbuilder.runtime.header_names import Header, fit_header
from modelbuilder.runtime.parsing.cells import PADDING, folded, is_value, means_missing
from modelbuilder.runtime.parsing.dates import find_date_format
from modelbuilder.runtime.parsing.numerals import read_number

_UNIT = re.compile(r"[(\[].{0,20}[)\]]|[-:= ]+|#\S+|[^\d\s]{1,8}[23]?|in \S{1,8}")
_BODY_ROWS = 30
_COLUMNS_JUDGED = 60


def find_header(head: list[list[str]], chosen: int | None, expected: Collection[str] = ()) -> tuple[Header, list[int]]:
    """Return the header, and the numbers of the title rows: those with content that are neither names nor data."""
    first_rows = _FirstRows(head)
    if chosen is None:
        chosen = first_rows.row_with(expected)
    row, start = first_rows.header_and_start() if chosen is None else (chosen, chosen + 1)
    # A row to be scored must get its prediction, however odd it looks.
    while row and first_rows.is_units(start - 1) and (not expected or first_rows.is_bracketed(start - 1)):
        start += 1
    header = fit_header(head, row, start)
    own = slice(len(header.cells) - header.lacking)  # The cells that the header's row really has.
    for above in reversed(head[max(row - 4, 0) : row - 1]) if row and head[row - 1] and not header.shifted else ():
        header.cells[own] = _with_groups(header.cells[own], above)
    return header, [number for number in range(1, start) if number != row and first_rows.filled[number - 1]]


def _with_groups(names: list[str], above: list[str]) -> list[str]:
    """Complete each blank or repeated name with that of its group, if the row above names groups."""
    groups, counts = [cell.strip() for cell in above], Counter(names)
    if len(groups) != len(names) or sum(map(bool, groups)) < 2:
        return names
    named, group = [], ""
    for name, cell in zip(names, groups, strict=True):
        group = cell or group
        named.append(cell if not name.strip() else f"{group} {name}".strip() if counts[name] > 1 else name)
    return named


class _FirstRows:
    """The first rows of a source. Each is judged against the last of them, which are surely data."""

    def __init__(self, head: list[list[str]]) -> None:
        self.head = head
        self.rows = [[cell.strip(PADDING) for cell in row[:_COLUMNS_JUDGED]] for row in head]
        self.filled = [sum(map(bool, row)) for row in self.rows]  # How many cells of each row are not blank.
        self.used = [index for index, count in enumerate(self.filled) if count]
        body = [self.rows[index] for index in self.used[len(self.used) // 2 :]]
        body = body[:: len(body) // _BODY_ROWS + 1]
        width = max(map(len, body), default=0)
        self.columns = [[row[place] for row in body if place < len(row) and row[place]] for place in range(width)]
        self.span = sum(len(cells) > len(body) / 4 for cells in self.columns)  # How many columns are in use.
        self.typical = median([sum(map(bool, row)) for row in body] or [0])  # Filled cells in a row of data.
        present = [[cell for cell in cells if not means_missing(cell)] for cells in self.columns]
        # The columns of numbers or dates.
        self.typed = [place for place, cells in enumerate(present) if sum(map(is_value, cells)) > 0.7 * len(cells)]

    def row_with(self, expected: Collection[str]) -> int | None:
        wanted = set(map(folded, expected))
        found = [len(wanted.intersection(map(folded, row))) for row in self.head[:100]] if wanted else []
        if any(found) and max(found) * 2 >= len(wanted):
            return found.index(max(found)) + 1
        return 0 if wanted and all(re.fullmatch(r"column \d+", name) for name in wanted) else None

    def header_and_start(self) -> tuple[int, int]:
        """Return the row numbers of the header, and of what follows it."""
        if not self.used:
            return 0, 1
        first = self._first_data() if self.typed else None
        if first is None:
            index = self._best(self._possible_starts())
            return (0, index + 1) if self._is_like_the_rest(index) else (index + 1, index + 2)
        before = [index for index in self.used if index < first and self._could_be_header(index)]
        if before:
            index = self._best(before)
            return index + 1, index + 2
        if self._is_series(first) or any(not is_value(cell) for cell in self._typed_cells(first)):
            return first + 1, first + 2
        if self.used[0] < first and self._typed_cells(self.used[0]) and self.filled[self.used[0]] > 1:
            return self.used[0] + 1, self.used[0] + 2
        return 0, first + 1

    def is_units(self, index: int) -> bool:
        """Return whether this row only holds units, or a rule, where the others hold numbers."""
        if index >= len(self.rows) - 2 or not self.filled[index]:
            return False
        row, units = self.rows[index], self._typed_cells(index)
        if all(re.fullmatch("[-:=+ ]{3,}", cell) for cell in row if cell):
            return True
        if not units or any(map(is_value, units)) or sum(map(bool, map(_UNIT.fullmatch, units))) < len(units) / 2:
            return False
        others = [cell for place, cell in enumerate(row) if place not in self.typed]
        alone = len(units) == 1 and not others and units[0][0] not in "(["
        return not alone and all(means_missing(cell) or cell[0] in "([#" for cell in others)

    def _typed_cells(self, index: int) -> list[str]:
        row = self.rows[index]
        return [row[place] for place in self.typed if place < len(row) and not means_missing(row[place])]

    def _is_data(self, index: int) -> bool:
        cells = self._typed_cells(index)
        return self.filled[index] > self.typical / 2 and sum(map(is_value, cells)) * 2 >= max(len(cells), 1)

    def _first_data(self) -> int | None:
        """Return the first row of data that isn't a line of details, such as a date, above the real header."""
        for place, index in enumerate(self.used):
            if self._is_data(index):
                slight = self.filled[index] <= 2 or self.filled[index] < self.typical
                if not (slight and any(map(self._is_later_header, self.used[place + 1 : place + 12]))):
                    return index
        return None

    def _is_later_header(self, index: int) -> bool:
        cells = self._typed_cells(index)
        words = len(cells) == len(self.typed) and not any(map(is_value, cells)) and self._could_be_header(index)
        opens = not self.filled[index - 1] or self.filled[index] > max(self.filled[:index])
        return words and opens and self.rows[index] not in self.rows[:index]

    def _could_be_header(self, index: int) -> bool:
        row = self.rows[index]
        seen = sum(cell in column for cell, column in zip(row, self.columns, strict=False) if cell)
        wide = self.filled[index] > self.span / 2 or self.filled[index] == len(self.typed) == self.span - 1
        return wide and bool(self._typed_cells(index)) and (seen in (0, self.filled[index]) or index == self.used[0])

    def _possible_starts(self) -> list[int]:
        """Return where a table of words could begin: at the first wide row, or below it if that holds details."""
        first, *later = [index for index in self.used[:_BODY_ROWS] if self.filled[index] > self.span / 2] or self.used
        row = self.rows[first]
        if self.filled[first] > 2 and not row[0].startswith("#"):
            return [first]
        wider = [index for index in later if self.filled[index - 1] < self.filled[index] > 2]
        details = row[0].endswith(":") or any(map(is_value, row))
        after_gap = [index for index in later if details and not self.filled[index - 1]]
        return [first, *wider[:1], *after_gap[:1]]

    def _best(self, candidates: list[int]) -> int:
        def merit(index: int) -> tuple[bool, int, int, bool, bool, int]:
            row = self.rows[index]
            remark = row[0].endswith(":") or (row[0].startswith("# ") and index != candidates[-1])
            names = len({cell for cell in row[: len(self.columns)] if cell and not is_value(cell)})
            fits, after_gap = len(row) == len(self.columns), index > 0 and not self.filled[index - 1]
            units = index != candidates[0] and self.is_bracketed(index)
            return not remark and not units, names, len(self._typed_cells(index)), fits, after_gap, -index

        return max(candidates, key=merit)

    def is_bracketed(self, index: int) -> bool:
        return all(cell[0] in "([" or cell == "-" for cell in self.rows[index] if cell)

    def _is_series(self, index: int) -> bool:
        """Return whether a row of values names its columns: 0, 1, 2, or years or months above other numbers."""
        cells = self._typed_cells(index)
        if all(cell.isascii() and cell.isdigit() and len(cell) < 5 for cell in cells):
            numbers = [int(cell) for cell in cells]
            below = [cell for place in self.typed for cell in self.columns[place]]
            if all(1900 <= number <= 2100 for number in numbers) and len(set(numbers)) == len(numbers):
                return not all(re.fullmatch(r"(?:19|20)\d\d", cell) for cell in below)
            row = self.rows[index]
            counted = [cell for cell in row if cell] == [str(number) for number in range(self.filled[index])]
            return counted or (len(numbers) > 3 and all(b == a + 1 for a, b in pairwise(numbers)))
        dated = [(date := find_date_format(cell)) is not None and not date.bare for cell in cells]
        numbers_below = not any(math.isnan(read_number(self.columns[place][0]).value(".")) for place in self.typed)
        return all(dated) and numbers_below

    def _is_like_the_rest(self, index: int) -> bool:
        """Return whether a first row of words is like the rest: most of its cells are prose or come again."""
        row = self.rows[index]
        rest = [other for other in self.rows[index + 1 :] if len(other) == len(row) and other != row]
        rest = [other for other in rest if list(map(folded, other)) != list(map(folded, row))]
        again = [bool(cell) and sum(other[place] == cell for other in rest) > 1 for place, cell in enumerate(row)]
        prose = [len(cell.split()) > 3 or len(cell.encode("utf-8", "replace")) > 24 for cell in row]
        return any(again) and sum(a or b for a, b in zip(again, prose, strict=True)) > len(row) / 2

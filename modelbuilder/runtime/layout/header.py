"""Finds where in a table's first rows the column names are, and where the data begins."""

import math
import re
from itertools import pairwise

from ..parsing.cells import is_value
from ..parsing.dates import find_date_format
from ..parsing.folding import folded
from ..parsing.numerals import read_number
from .further_rows import completes, is_marker, is_remark, is_units, is_wording, names_types, open_places
from .kinds import ColumnKinds, Row, body_of, cell_at, filled
from .row_names import kind_by_name

_ROWS_SEARCHED = 30
_MOST_FURTHER_ROWS = 12
_MOST_GROUP_ROWS = 3


class FirstRows:
    """The first rows of a table, with any titles. Each is judged against the later ones, which are surely data."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.kinds = rows, ColumnKinds(body_of(rows))
        self.filled = list(map(filled, rows))
        self.used = [index for index, count in enumerate(self.filled) if count and not self._is_comment(index)]

    def main_row(self) -> tuple[int | None, int]:
        """Return the index of the row that holds most of the names, if any does, and that of the row after it."""
        if not self.used:
            return None, 0
        first = self._first_data() if self.kinds.typed else None
        if first is None:
            index = self._best(self._possible_starts())
            return (None, index) if self._is_like_the_rest(index) else (index, index + 1)
        if before := [index for index in self.used if index < first and self._could_be_header(index)]:
            index = self._best(before)
            return index, index + 1
        if self._is_series(first) or any(not is_value(cell) for cell in self._typed_cells(first)):
            return first, first + 1
        if self.used[0] < first and self._typed_cells(self.used[0]) and self.filled[self.used[0]] > 1:
            return self.used[0], self.used[0] + 1
        return None, first

    def further_rows(self, main: int, scoring: bool) -> tuple[list[int], int]:
        """Return the rows below the main one that complete its names, and the index of the first row of data."""
        below = [index for index in self.used if index > main][:_MOST_FURTHER_ROWS]
        names, naming, start = self.rows[main], list[int](), main + 1
        for above, index in pairwise([main, *below]):
            row, data = self.rows[index], [self.rows[each] for each in self.used if each > index]
            if not data:
                break
            kinds = self.kinds if len(data) > _ROWS_SEARCHED else ColumnKinds(body_of(data))
            next_in_line = start > above
            is_stub = (naming and _names_the_stub(row, names)) or names_the_dates(row, kinds)
            if next_in_line and (is_stub or completes(row, names, kinds)):
                naming.append(index)
                names = [f"{cell_at(names, at)}{cell_at(row, at)}" for at in range(max(len(names), len(row)))]
                start = index + 1
            elif scoring and set(row) <= {"", "---"}:  # These may be missing values.
                break
            elif is_marker(row, self.rows[above], kinds) and index <= start + 2:
                # The row of roles that follows one of types may be blank.
                start = index + 1 + (names_types(row, kinds) and not self.filled[index + 1])
            elif kinds.agreeing(row) or (index > start + 2 and not kinds.typed):
                break
            elif next_in_line or 0 in kinds.typed:
                # A row to be scored must get its prediction, so a few short words are not enough.
                sure = not scoring or len(set(kinds.typed_cells(row))) > 1 or self._is_bracketed(index)
                if (sure and is_units(row, self.rows[main], kinds)) or is_wording(row, self.rows[main], kinds):
                    start = index + 1
        return naming, start

    def group_rows(self, main: int) -> list[int]:
        """Return the rows above the main one that name groups of its columns, from the top down."""
        groups: list[int] = []
        for index in reversed([index for index in self.used if main - _MOST_GROUP_ROWS <= index < main]):
            row, below = self.rows[index], self.rows[groups[0] if groups else main]
            is_detail = self.filled[index] <= 2 and row[0].endswith(":")
            adjacent = index == (groups[0] if groups else main) - 1
            if len(row) > len(below) or is_detail or row[0].startswith("#") or not any(row[1:]):
                break
            if not open_places(below, self.kinds) & set(range(len(below))) and not self._asks(row, below):
                break
            if not adjacent and (
                self.filled[index] < 2 or len(row) != len(below) or below[0] or any(map(is_value, row))
            ):
                break
            groups.insert(0, index)
        return groups

    def _asks(self, row: Row, below: Row) -> bool:
        """Return whether a row holds questions, with several options under one of them."""
        spans = (
            cell.endswith("?") and not cell_at(row, at + 1) and cell_at(below, at + 1) for at, cell in enumerate(row)
        )
        return any(spans)

    def _is_comment(self, index: int) -> bool:
        """Return whether a row is one of several that open with #, and has not the width to be the header."""
        marked = [row[0][:1] == "#" for row in self.rows[max(index - 1, 0) : index + 2] if row]
        row, width = self.rows[index], len(self.kinds.columns)
        fits = len(row) == width + (row[0] == "#") or (len(row) == width and not marked[-1])
        return row[0][:2] in ("#", "# ") and sum(marked) > 1 and not fits

    def _typed_cells(self, index: int) -> list[str]:
        return self.kinds.typed_cells(self.rows[index])

    def _first_data(self) -> int | None:
        """Return the first row of data that isn't a line of details, such as a date, above the real header."""
        for place, index in enumerate(self.used):
            if self.kinds.is_data(self.rows[index]) and not self.rows[index][0].startswith("# "):
                slight = self.filled[index] <= 2 or self.filled[index] < self.kinds.typical
                if not (slight and any(map(self._is_later_header, self.used[place + 1 : place + 12]))):
                    return index
        return None

    def _is_later_header(self, index: int) -> bool:
        cells = self._typed_cells(index)
        words = len(cells) == len(self.kinds.typed) and not any(map(is_value, cells)) and self._could_be_header(index)
        opens = not self.filled[index - 1] or self.filled[index] > max(self.filled[:index])
        return words and opens and self.rows[index] not in self.rows[:index] and not self._is_like_data(index)

    def _could_be_header(self, index: int) -> bool:
        row = self.rows[index]
        seen = sum(cell in column for cell, column in zip(row, self.kinds.columns, strict=False) if cell)
        wide = (
            self.filled[index] > self.kinds.span / 2
            or self.filled[index] == len(self.kinds.typed) == self.kinds.span - 1
        )
        if index == self.used[0]:
            return (wide and bool(self._typed_cells(index))) or self._names_all_but_the_index(index)
        cells = self._typed_cells(index)
        stub = len(self.kinds.columns) - len(cells)  # The columns that name the rows often have no names themselves.
        wide = wide or (1 < len(cells) == self.filled[index] and stub > 0 and not any(row[:stub]))
        return wide and not all(map(is_remark, cells)) and seen in (0, self.filled[index])

    def _is_like_data(self, index: int) -> bool:
        """Return whether a row of words has a sentence where others do, or a remark that comes again among numbers."""
        row = self.rows[index]
        others = [other for other in self.rows if other != row]
        recurs = any(cell_at(other, at) == row[at] for at in self.kinds.typed if cell_at(row, at) for other in others)
        return recurs or self.kinds.has_prose_of(row)

    def _names_all_but_the_index(self, index: int) -> bool:
        row = self.rows[index]
        return not row[0] and len(set(row)) == len(row) == len(self.kinds.columns) and not any(map(is_value, row))

    def _possible_starts(self) -> list[int]:
        """Return where a table of words could begin: at the first wide row, or below it if that holds details."""
        if self._names_all_but_the_index(self.used[0]):
            return self.used[:1]
        first, *later = [
            index for index in self.used[:_ROWS_SEARCHED] if self.filled[index] > self.kinds.span / 2
        ] or self.used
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
            remark = row[0].endswith(":") or (
                (row[0].startswith("# ") or (len(row) > len(self.kinds.columns) and row[0] == "#"))
                and index != candidates[-1]
            )
            names = len({cell for cell in row[: len(self.kinds.columns)] if cell and not is_value(cell)})
            names += index == self.used[0] and self._names_all_but_the_index(index)
            fits = len(row) == len(self.kinds.columns)
            after_gap = index > 0 and not self.filled[index - 1]
            units = index != candidates[0] and self._is_bracketed(index)
            return (
                not (remark or units or self._describes_the_file(index)),
                names,
                len(self._typed_cells(index)),
                fits,
                after_gap,
                -index,
            )

        return max(candidates, key=merit)

    def _describes_the_file(self, index: int) -> bool:
        """Return whether a row mixes words with a number and runs on past the table, as a logger's first line does."""
        row = self.rows[index]
        last = max((place for place, cells in enumerate(self.kinds.columns) if cells), default=0)
        return filled(row[last + 1 :]) > 1 and 0 < sum(map(is_value, row)) < 3

    def _is_bracketed(self, index: int) -> bool:
        return all(cell[0] in "([" or cell == "-" for cell in self.rows[index] if cell)

    def _is_series(self, index: int) -> bool:
        """Return whether a row of values names its columns: 0, 1, 2, or years or months above other numbers."""
        cells = self._typed_cells(index)
        if self.kinds.names_periods(self.rows[index]) and index > self.used[0]:
            return True
        if all(cell.isascii() and cell.isdigit() and len(cell) < 5 for cell in cells):
            numbers = [int(cell) for cell in cells]
            below = [cell for place in self.kinds.typed for cell in self.kinds.columns[place]]
            if all(1900 <= number <= 2100 for number in numbers) and len(set(numbers)) == len(numbers):
                return not all(re.fullmatch(r"(?:19|20)\d\d", cell) for cell in below)
            row = self.rows[index]
            counted = [cell for cell in row if cell] == [str(number) for number in range(self.filled[index])]
            return counted or (len(numbers) > 3 and all(b == a + 1 for a, b in pairwise(numbers)))
        dated = [(date := find_date_format(cell)) is not None and not date.bare for cell in cells]
        numbers_below = not any(
            math.isnan(read_number(self.kinds.columns[place][0]).value(".")) for place in self.kinds.typed
        )
        return all(dated) and numbers_below

    def _is_like_the_rest(self, index: int) -> bool:
        """Return whether a first row of words is like the rest: most of its cells are prose or come again."""
        row = self.rows[index]
        rest = [other for other in self.rows[index + 1 :] if len(other) == len(row) and other != row]
        rest = [other for other in rest if list(map(folded, other)) != list(map(folded, row))]
        again = [bool(cell) and sum(other[place] == cell for other in rest) > 1 for place, cell in enumerate(row)]
        # A survey tool ticks an option by repeating its column's name, and leaves the other cells blank.
        ticks = {cell for place, cell in enumerate(row) if cell and {other[place] for other in rest} == {cell, ""}}
        if len(ticks) > 1 and all(row) and len(set(row)) == len(row):
            return False
        prose = [len(cell.split()) > 3 or len(cell.encode("utf-8", "replace")) > 24 for cell in row]
        return any(again) and sum(a or b for a, b in zip(again, prose, strict=True)) > len(row) / 2


def names_the_dates(row: Row, kinds: ColumnKinds) -> bool:
    """Return whether a row only names a first column of dates, as pandas does below the names of the other levels."""
    return filled(row) == 1 < len(row) and 0 in kinds.dated and kind_by_name(row[0]) == "date" and " " not in row[0]


def _names_the_stub(row: Row, names: Row) -> bool:
    """Return whether a row only names the first columns, which the rows above it left blank."""
    stub = next((place for place, name in enumerate(names) if name), 0)
    return 0 < filled(row[:stub]) == filled(row) and not any(map(is_value, row))

"""Finds the table in a file's first rows, and names its columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..header_names import Header, column_names, match_columns
from ..parsing.folding import folded
from .blocks import Block, count_names, find_blocks, likeliest_block
from .header import FirstRows, names_the_dates
from .kinds import ColumnKinds, judged
from .names import joined, with_groups, without_remarks
from .row_names import has_row_names

_MOST_NAMING_ROWS = 4


@dataclass(frozen=True)
class Marks:
    """What the user, or the file's own form, says of the layout. The rest is detected."""

    header_row: int | None = None
    header_rows: int | None = None
    row_names: bool | None = None
    ends_with_head: bool = False  # The last row is marked, so no other table can end this one sooner.


@dataclass
class Layout:
    """Where a table starts. Rows are counted from 1."""

    header: Header
    kinds: ColumnKinds
    main_row: int = 0  # The row of the header that holds most of the names.
    naming_rows: list[int] = field(default_factory=list)
    may_have_row_names: bool = False  # The last column was left unnamed, though the first might be.
    tables_above: list[Block] = field(default_factory=list)


def find_layout(head: list[list[str]], marks: Marks, expected: Collection[str] = ()) -> Layout:
    """Find the table. `expected` are a model's column names, or a mapping of them to their kinds."""
    rows = list(map(judged, head))
    if marks.header_row:
        start = marks.header_row - 1
        end = len(rows) if marks.ends_with_head else start + find_blocks(rows[start:])[0].end
        above, opener = [], None
    else:
        blocks = find_blocks(rows)
        block = blocks[0] if marks.header_row == 0 else likeliest_block(blocks, rows, expected)
        start, end, above = block.start, block.end, blocks[: blocks.index(block)]
        opener = block.header if block.start else None
    # The rows above a chosen header may yet name its groups.
    first_rows = FirstRows(
        [row if index >= start - 3 * bool(marks.header_row) else [] for index, row in enumerate(rows[:end])]
    )
    if opener is not None and first_rows.main_row()[0] is None:
        marks = replace(marks, header_row=opener + 1)
    finder = _Finder(head[:end], first_rows, marks, expected)
    layout = max(finder.readings(), key=finder.matches) if expected else next(finder.readings())
    return replace(layout, tables_above=[each for each in above if each.rows > 2 and each.cells > each.rows])


class _Finder:
    def __init__(self, head: list[list[str]], first_rows: FirstRows, marks: Marks, expected: Collection[str]) -> None:
        self._head, self._first_rows, self._marks, self._expected = head, first_rows, marks, expected
        kinds = expected.items() if isinstance(expected, Mapping) else ()
        # A category may be written as a number or as a word, so it tells nothing.
        self._kinds = {name: kind for name, kind in kinds if kind in ("number", "date")}

    def matches(self, layout: Layout) -> int:
        return len(match_columns(self._expected, column_names(layout.header.cells)))

    def readings(self) -> Iterator[Layout]:
        """Yield the likeliest reading, and then those that a model may have been trained on instead."""
        main, start = self._main_row()
        if main is None:
            yield self._layout([], [], start, 0)
            return
        naming, start = self._first_rows.further_rows(main, bool(self._expected))
        groups = self._first_rows.group_rows(main)
        while groups and self._names(groups[1:], main, naming) == self._names(groups, main, naming):
            del groups[0]  # It adds nothing, so it is a title.
        if self._marks.header_rows:
            top = main if self._marks.header_row or not groups else groups[0]
            start = top + self._marks.header_rows
            groups, main, naming = [], top, list(range(top + 1, start))
        yield (likeliest := self._layout(self._names(groups, main, naming), [*groups, main, *naming], start, main))
        if self.matches(likeliest) == len(self._expected) or (self._marks.header_row and self._marks.header_rows):
            return
        block = [index for index in self._first_rows.used if main - _MOST_NAMING_ROWS < index < start]
        for place, index in enumerate(block):
            names = self._head[index]
            for above in reversed(self._head[max(index - 3, 0) : index]):
                names = with_groups(names, above)
            yield self._layout(names, [index], start, index)
            yield self._layout(names, [index], start, index, row_names=False)
            for end in range(place + 2, min(place + _MOST_NAMING_ROWS, len(block)) + 1):
                yield self._layout(self._names([], index, block[place + 1 : end]), block[place:end], start, index)
        for count in range(2, _MOST_NAMING_ROWS):  # The user may have marked rows that look like data.
            if len(marked := list(range(main, main + count))) + main < len(self._head):
                yield self._layout(self._names([], main, marked[1:]), marked, max(start, main + count), main)

    def _main_row(self) -> tuple[int | None, int]:
        if (chosen := self._marks.header_row) is not None:
            return chosen - 1 if chosen else None, chosen
        main, start = self._first_rows.main_row()
        wanted = set(map(folded, self._expected))
        if wanted and all(re.fullmatch(r"column \d+", name) for name in wanted):
            unnamed_too = [index for index in self._first_rows.used if count_names(self._head[index], wanted)]
            return (unnamed_too[0], unnamed_too[0] + 1) if unnamed_too else (None, 0)
        found = {index: count_names(self._head[index], wanted) for index in self._first_rows.used if wanted}
        best = max(found, key=found.__getitem__, default=None)
        if best is None or found[best] * 2 < len(wanted):
            return main, start
        in_header = main is not None and main <= best < self._first_rows.further_rows(main, True)[1]
        return (main, start) if in_header else (best, best + 1)

    def _names(self, groups: list[int], main: int, naming: list[int]) -> list[str]:
        rows = [self._head[index] for index in (*groups, main)]
        lower = [self._head[index] for index in naming if index < len(self._head)]
        if lower and names_the_dates(lower[-1], self._first_rows.kinds):
            return [lower[-1][0], *self._names(groups, main, naming[:-1])[1:]]
        named_below = {place for row in lower for place, cell in enumerate(row) if cell.strip()}
        for row in lower:
            rows.append(without_remarks(row, joined(rows, ColumnKinds([])) if rows[1:] else rows[0], named_below))
        return joined(rows, self._first_rows.kinds) if len(rows) > 1 else rows[0]

    def _layout(
        self, names: list[str], naming: list[int], start: int, main: int, row_names: bool | None = None
    ) -> Layout:
        row_names = self._marks.row_names if row_names is None else row_names
        header = self._fitted(names, naming[0] + 1 if naming else 0, start, row_names)
        kinds = self._first_rows.kinds
        firsts, lasts = (kinds.columns[0], kinds.columns[-1]) if kinds.columns else ([], [])
        doubt = header.unnamed == {len(kinds.columns) - 1} and len(set(firsts)) == len(lasts) == kinds.rows > 2
        doubt = doubt and bool(naming) and all(cell.isdigit() for cell in firsts)
        return Layout(header, kinds, main + 1 if naming else 0, [index + 1 for index in naming], doubt)

    def _fitted(self, cells: list[str], row: int, start: int, row_names: bool | None) -> Header:
        """Return the header, made as wide as the data below it."""
        body = [each for each in self._head[start:] if "".join(each).strip()]
        several = [each for each in body if "".join(each[1:]).strip()]
        body = several if len(several) > 1 and self._first_rows.kinds.typical > 1 else body  # Footnotes have no say.
        usual, rows = Counter(map(len, body)).most_common(1)[0] if body else (0, 0)
        if not cells:
            return Header([""] * usual, row, start + 1)
        if len(cells) == usual + 1 and cells[0].strip() in ("#", "%"):  # The names are written as a comment.
            cells = cells[1:]
        padded = usual == len(cells) > 2 and not cells[-1].strip() and all(map(str.strip, cells[:-1]))
        if padded or usual == len(cells) + 1:
            names = cells[: usual - 1]
            if has_row_names(names, body, self._kinds, padded) if row_names is None else row_names:
                return Header(["", *names], row, start + 1, shifted=True)
        # Extra cells in some rows are a fault of those rows. In nearly all rows, they are columns without names.
        lacking = max(usual - len(cells), 0) if rows >= 0.9 * len(body) else 0
        return Header(cells + [""] * lacking, row, start + 1, lacking=lacking)

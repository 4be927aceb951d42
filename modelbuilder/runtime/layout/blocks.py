"""Tells tables that lie one above the other apart, and chooses among those in a file's first rows."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from ..parsing.cells import is_value, means_missing
from ..parsing.folding import folded
from .further_rows import is_remark
from .kinds import ColumnKinds, Row, body_of, cell_at, count_values, filled

ROWS_BELOW = 12  # So many rows show what the columns under a header hold.


@dataclass
class Block:
    """The rows of one table, with its titles and footnotes."""

    start: int
    end: int
    header: int | None  # The first row that looks like names.
    rows: int  # How many look like data.
    cells: int


def opens_table(rows: list[Row], after_gap: bool, names: Row, above: ColumnKinds) -> bool:
    """Return whether the first of these rows is the header of another table than the one with `names` above it."""
    row, body = rows[0], _until_gap(rows[1:])
    cells = [cell for cell in row if cell]
    if len(cells) < 2 or not body or is_section_header(row, names, above):
        return False
    below = ColumnKinds(body[len(body) // 2 :])
    if len(cells) <= below.span / 2 or any(cell.endswith(":") for cell in cells) or below.typical < 2:
        return False
    if below.names_periods(row):
        return after_gap and not any(
            above.has_seen(place, cell) for place, cell in enumerate(row) if not is_value(cell)
        )
    words = below.typed_cells(row)
    if any(map(is_value, cells)) or len(set(words)) < 0.7 * len(below.typed):
        return False
    if any(below.has_seen(at, cell) or above.has_seen(at, cell) for at, cell in enumerate(row) if cell):
        return False
    had_words = [at for at in below.typed if at in above.worded and not any(map(is_value, above.columns[at]))]
    retyped = bool(had_words or (above.dated ^ below.dated) & {*above.typed} & {*below.typed})
    worded = any(
        _only_words([cell_at(each, at) for each in body]) and not _has_remarks(above, at) for at in above.typed
    )
    wider = any(not cell_at(names, at) and row[at] for at in range(len(row)) if not any(above.columns[at : at + 1]))
    if (retyped or worded) and len(body) > (1 if after_gap else 2) and (after_gap or words):
        return not below.has_prose_of(row) or not above.has_prose_of(row)
    shares_a_name = any(cell and folded(cell) == folded(cell_at(names, at)) for at, cell in enumerate(row))
    # One word among numbers is a name only beside another that is written as the first table's names are.
    styled = all(cell.islower() for cell in (*cells, *names) if cell) and any(
        all(cell[0].isupper() for cell in below.columns[at]) for at in below.worded
    )
    named = (len(set(words)) > 1 or styled) and not above.has_prose_of(row) and not any(map(is_remark, words))
    alike = bool(words) and (shares_a_name or named)
    return after_gap and ((wider and len(body) > 1 and bool(names)) or alike)


def _has_remarks(kinds: ColumnKinds, place: int) -> bool:
    return not all(is_value(cell) or means_missing(cell) for cell in kinds.columns[place])


def _only_words(cells: list[str]) -> bool:
    return not any(means_missing(cell) or is_value(cell) for cell in cells)


def is_section_header(row: Row, names: Row, kinds: ColumnKinds) -> bool:
    """Return whether a row has the table's names again, in any order or with a section's name in the first place."""
    own, again = [folded(name) for name in names if name], [folded(cell) for cell in row if cell]
    return sorted(own) == sorted(again) or (len(own) > 2 and 0 not in kinds.typed and own[1:] == again[1:])


def _until_gap(rows: list[Row]) -> list[Row]:
    """Return the rows up to the next blank one. One directly below a header is passed over."""
    rows = rows[bool(rows) and not any(rows[0]) :]
    return rows[: next((index for index, row in enumerate(rows) if not any(row)), len(rows))]


def follows_gap(rows: list[Row], index: int) -> bool:
    """Return whether a blank row or a title lies directly above this row."""
    return index > 0 and filled(rows[index - 1]) <= 1


def find_blocks(rows: list[Row]) -> list[Block]:
    """Divide the rows wherever another header follows some data."""
    starts: list[tuple[int, int | None]] = [(0, None)]
    names: Row = []
    data: list[Row] = []
    valued, kinds = False, ColumnKinds([])
    for index, row in enumerate(rows):
        if filled(row) < 2:
            continue
        values, gap = count_values(row), follows_gap(rows, index)
        if data and (gap or (valued and not values)):
            kinds = kinds if kinds.rows > ROWS_BELOW else ColumnKinds(body_of(data))
            if (valued or len(data) > 1) and opens_table(rows[index : index + ROWS_BELOW], gap, names, kinds):
                start = index
                while filled(rows[start - 1]) == 1:
                    start -= 1
                starts.append((start, index))
                names, data, valued, kinds = row, [], False, ColumnKinds([])
                continue
        if not names and not data and not values:
            names, starts[-1] = row, (0, index)
        elif values or valued or filled(row) >= filled(names):
            data.append(row)
            valued |= bool(values)
    blocks = []
    for (start, header), (end, _) in pairwise([*starts, (len(rows), None)]):
        own = rows[start if header is None else header + 1 : end]
        counts = [filled(row) for row in own if filled(row) > 1 and row[0][:1] != "#" and not row[0].endswith(":")]
        blocks.append(Block(start, end, header, len(counts), sum(count - 1 for count in counts)))
    return blocks


def likeliest_block(blocks: list[Block], rows: list[Row], expected: Collection[str]) -> Block:
    """Choose the table with the expected names, or else the first that is not small beside the largest."""
    wanted = set(map(folded, expected))
    if len(blocks) > 1 and wanted:
        found = [max(count_names(row, wanted) for row in rows[each.start : each.end]) for each in blocks]
        blocks = [each for each, count in zip(blocks, found, strict=True) if count == max(found)]
    largest = max(each.cells for each in blocks)
    return next(each for each in blocks if each.cells * (1 if _is_box(each) else 3) >= largest)


def _is_box(block: Block) -> bool:
    """Return whether a block may only hold details of the file, each as a word and its value."""
    return block.header is None or block.rows < 3 or block.cells <= block.rows


def count_names(row: Row, wanted: set[str]) -> int:
    return len(wanted.intersection(map(folded, row)))

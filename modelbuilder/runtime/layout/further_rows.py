"""Tells the rows of wording, types, units or options below a row of names from a first row of data that is poor."""

import re
from collections import Counter

from ..parsing.cells import is_value, means_missing
from ..parsing.folding import folded
from .kinds import ColumnKinds, Row, cell_at, filled, is_wordy

_UNIT = re.compile(r"[(\[].{0,20}[)\]]|[-:= ]+|#\S+|[^\d\s]{1,8}(?:-?[123])?|in \S{1,8}|\d/\S{1,4}|\S{1,5} \S{1,4}-\d")
_RULE = re.compile("[-:=+_ ]{3,}|[*]{6,}")
_TYPE = re.compile(
    r"(?i)<?(?:[cdst]|continuous|discrete|string|str|text|char|chr|(?:var)?char\(\d+\)|time|date|date-?time|timestamp|"
    r"numeric|number|num|real|dbl|double|decimal|(?:u?int|float)\d*|integer|long|bool(?:ean)?|lgl|fct|factor|"
    r"nominal|ordinal|binary|categor(?:y|ical)|object|datetime64\S*|\d+[snd])>?"
)
_ROLE = re.compile(r"(?i)[cmiw]|class|meta|ignore|weight|target|label|feature|input|id|\S+=\S+")
_TAG = re.compile(r"\{.*\}|#[a-z]\S*(?: ?\+\S+)*|[(\[].*[)\]]|-", re.DOTALL)
_LIKE_A_LABEL = re.compile(r"^[A-Z]|[ _(/!]")
# What people write in place of a number.
is_remark = re.compile(
    r"(?i)absent|sick|ill|pending|refused|declined|closed|cancell?ed|failed|error|late|exempt|excused|withdrawn|free|"
    r"ask|see .*|not .*|no .*|do ?n.t know|prefer not.*|on request|dn[fs]"
).fullmatch


def is_rule(row: Row) -> bool:
    return all(_RULE.fullmatch(cell) for cell in row if cell)


def is_marker(row: Row, above: Row, kinds: ColumnKinds) -> bool:
    """Return whether a row is by its form no example: a rule, or the columns' numbers, types, roles or tags."""
    cells = [cell for cell in row if cell]
    if is_rule(row) and (len(cells) > kinds.span / 2 or len(cells[0]) > 8):
        return True
    if kinds.worded and [cell.strip("()") for cell in cells] == list(map(str, range(1, max(kinds.span, 3) + 1))):
        return not any(is_value(cell) for place in kinds.worded for cell in kinds.columns[place])
    seen = sum(kinds.has_seen(place, cell) for place, cell in enumerate(row) if cell)
    if names_types(above, kinds) and all(_ROLE.fullmatch(word) for cell in cells for word in cell.split()):
        return True
    if names_types(row, kinds):
        return seen * 2 <= len(cells) if kinds.typed else not seen and max(map(len, cells)) > 1
    tagged = sum(cells[0][0] == cell[:1] for column in kinds.columns for cell in column) * 2 > kinds.rows
    return all(map(_TAG.fullmatch, cells)) and sum(not means_missing(cell) for cell in cells) > 1 and not tagged


def names_types(row: Row, kinds: ColumnKinds) -> bool:
    """Return whether every column has a type. That of a column of categories may be the list of its values."""
    types = [bool(_TYPE.fullmatch(cell)) for cell in row]
    lists = sum(
        not types[at] and any(kinds.has_seen(at, each) for each in cell.split() if " " in cell)
        for at, cell in enumerate(row)
    )
    return sum(types) > 1 and sum(types) + lists == filled(row) >= kinds.span


def is_units(row: Row, above: Row, kinds: ColumnKinds) -> bool:
    """Return whether a row only holds units where the others hold numbers."""
    units = kinds.typed_cells(row)
    if set(row) == {"", "-"} and all(place in kinds.typed for place, cell in enumerate(row) if cell):
        return True  # A dash is the unit of a pure number.
    if (
        not units
        or any(is_value(cell) or is_remark(cell) for cell in units)
        or sum(map(bool, map(_UNIT.fullmatch, units))) < len(units) / 2
    ):
        return False
    others = [cell for place, cell in enumerate(row) if place in kinds.worded and cell != cell_at(above, place)]
    alone = len(units) == 1 and len(row) == len(kinds.typed) and units[0][0] not in "(["
    named = (folded(cell) in ("unit", "units", "unit:", "units:", "einheit") for cell in others)
    return not alone and (any(named) or all(means_missing(cell) or cell[0] in "([#" for cell in others))


def is_wording(row: Row, above: Row, kinds: ColumnKinds) -> bool:
    """Return whether a row says more about the columns, and is like the data in none of them."""
    if kinds.agreeing(row):
        return False
    cells = {place: cell for place, cell in enumerate(row) if not means_missing(cell)}
    if any(kinds.has_seen(place, cell) for place, cell in cells.items()):
        return False
    typed = {cell for place, cell in cells.items() if place in kinds.typed}
    if any(map(is_remark, typed)):
        return False
    signs = sum(1 if is_wordy(cell) else 0.5 * bool(_LIKE_A_LABEL.search(cell)) for cell in typed)
    signs += 0 in kinds.typed and 0 in cells  # A line's own title may take a key's place.
    like_data, sentences = False, 0
    for place, cell in cells.items():
        is_text = place not in kinds.typed and not kinds.is_prose(place)
        unlike = is_text and ((kinds.repeats(place) and is_wordy(cell)) or kinds.lacks_digits(place, cell))
        if unlike or (not kinds.is_prose(place) and _echoes(cell, cell_at(above, place))):
            signs += 1
        elif place not in kinds.typed and (not cell.endswith("?") or _holds_questions(kinds, place)):
            like_data, sentences = True, sentences + (kinds.is_prose(place) and is_wordy(cell))
    if len(typed) == 1 < sentences:  # Texts like the others outweigh one column, which may mix numbers and words.
        return False
    if like_data:  # It may be an example with remarks in place of its numbers.
        return bool(typed) and len(typed) + signs >= (3 if signs else 4)
    return len(typed) + signs >= 2 and bool(typed or not kinds.typed)


def _echoes(cell: str, name: str) -> bool:
    """Return whether a cell spells a column's name in another way, or words it more fully without numbering it."""
    fuller = len(name) > 2 and folded(name) in folded(cell).split()[1:] and not any(map(str.isdigit, cell))
    return len(cell) > 1 and (fuller or _letters(cell) == _letters(name))


def _holds_questions(kinds: ColumnKinds, place: int) -> bool:
    return any(cell.endswith("?") and len(cell) > 1 for column in kinds.columns[place : place + 1] for cell in column)


def _letters(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def open_places(names: Row, kinds: ColumnKinds) -> set[int]:
    """Return the columns that a row of names leaves to the next: those without a name or with a shared one."""
    counts = Counter(names)
    width = max(len(names), len(kinds.columns))
    return {place for place in range(width) if not (name := cell_at(names, place)) or counts[name] > 1}


def completes(row: Row, names: Row, kinds: ColumnKinds) -> bool:
    """Return whether a row names the columns of a group, such as the options under a question."""
    cells = {place: cell for place, cell in enumerate(row) if cell and cell != cell_at(names, place)}
    if not any(place and any(names[:place]) for place in cells.keys() & open_places(names, kinds)):
        return False
    if kinds.names_periods(row):
        return True
    ticks = {place for place, cell in cells.items() if kinds.is_tick(place, cell)}
    rest = {place: cell for place, cell in cells.items() if place not in ticks and not means_missing(cell)}
    if any(kinds.has_seen(at, cell) or (at in kinds.typed and is_value(cell)) for at, cell in rest.items()):
        return False
    # No example is blank where all others are filled, under a name of its own.
    gaps = any(len(each) == kinds.rows > 0 and at not in cells for at, each in enumerate(kinds.columns))
    return len(cells) > 1 and (
        gaps or bool(rest and ticks & open_places(names, kinds)) or sum(place in kinds.typed for place in rest) > 1
    )

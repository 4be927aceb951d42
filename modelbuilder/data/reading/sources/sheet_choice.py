"""Chooses the sheet that holds the data, among those with notes, contents or a list of the columns."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from modelbuilder.runtime.header_names import column_names, match_columns
from modelbuilder.runtime.layout.kinds import filled, judged
from modelbuilder.runtime.layout.table import Marks, find_layout
from modelbuilder.runtime.parsing.folding import folded

_NOTES = re.compile(
    r"(?i)\W*\d*\W*(?:read\W?me|(?:foot)?notes?|about|cover(?:\W?(?:sheet|page))?|(?:table of )?contents|index|"
    r"info(?:rmation)?|instructions|introduction|meta\W?data|definitions|glossary|legend|code\W?book|"
    r"(?:data\W)?dictionary|hinweise|inhalt|erläuterungen|lisez\W?moi|léeme)\b"
)


@dataclass
class Sheet:
    head: list[list[str]]
    height: int


def likeliest_sheet(sheets: Mapping[str, Sheet], expected: Collection[str]) -> str:
    """Choose among the sheets with most of the expected columns the first table that is not tiny beside the largest."""
    layouts = {name: find_layout(sheet.head, Marks(), expected) for name, sheet in sheets.items()}
    names = {name: column_names(layout.header.cells) for name, layout in layouts.items()}
    found = {name: len(match_columns(expected, names[name])) for name in sheets}
    candidates = [name for name in sheets if found[name] == max(found.values())]
    sizes = {name: _size(sheets[name]) for name in candidates}

    def is_table(name: str) -> bool:
        kinds = layouts[name].kinds
        numeric = sum(bool(kinds.columns[place]) for place in kinds.typed)
        if _NOTES.match(name) and numeric < 2:
            return False
        listed = any(_lists_columns(sheets[name], names[other]) for other in sheets if other != name)
        return not listed and (kinds.typical > 1 or found[name] > 0)

    tables = [name for name in candidates if sizes[name] and is_table(name)] or candidates
    # New rows may well be few, beside a sheet of old ones.
    least = 0 if expected and found[tables[0]] == len(expected) else max(sizes[name] for name in tables) / 5
    return next(name for name in tables if sizes[name] >= least)


def _size(sheet: Sheet) -> float:
    """Estimate how many cells are filled."""
    counts = [filled(row) for row in sheet.head]
    goes_on = any(counts[-20:])  # Otherwise the height is that of a stray cell.
    return sum(counts) * (max(sheet.height / len(counts), 1) if goes_on else 1)


def _lists_columns(sheet: Sheet, names: list[str]) -> bool:
    """Return whether a sheet describes these columns, with a row for each."""
    wanted, rows = set(map(folded, names)), [judged(row[:3]) for row in sheet.head if any(row)]
    listed = wanted.intersection(folded(cell) for row in rows if filled(row) > 1 for cell in row)
    most_in_a_row = max((len(wanted.intersection(map(folded, row))) for row in rows), default=0)
    return len(listed) >= max(3, 0.7 * len(wanted), len(rows) / 3) and most_in_a_row < 2

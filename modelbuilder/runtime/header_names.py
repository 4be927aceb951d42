"""A table's header: the names that its cells give, and which of them are a model's columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from .parsing.cells import PADDING, tidy_text
from .parsing.folding import folded


@dataclass
class Header:
    """A table's column names as its file has them, and where its data begins."""

    cells: list[str]  # As wide as the table.
    row: int = 1  # The first of its rows, counted from 1; 0 if there is none.
    first_data_row: int = 2
    shifted: bool = False  # The first column had no cell in the header.
    lacking: int = 0  # How many of the last columns had none.

    @cached_property
    def unnamed(self) -> set[int]:
        return {place for place, cell in enumerate(self.cells) if not cell.strip(PADDING)}

    @cached_property
    def named_width(self) -> int:
        """Count the columns up to the last that has a name."""
        return max(set(range(len(self.cells))) - self.unnamed, default=-1) + 1


def column_names(cells: list[str]) -> list[str]:
    """Return the header's cells tidied, with a name for each blank one and a number for each repeat."""
    tidy = [" ".join(tidy_text(cell).split()) for cell in cells]
    taken, names = set(tidy), dict[str, None]()
    numbers: dict[str, int] = {}  # The last that each name was given, so that thousands of repeats take no time.
    for place, cell in enumerate(tidy, start=1):
        name = base = cell or f"column {place}"
        while name in names or (name != cell and name in taken):
            numbers[base] = numbers.get(base, 1) + 1
            name = f"{base} ({numbers[base]})"
        names[name] = None
    return list(names)


def match_columns(wanted: Collection[str], names: Sequence[str]) -> dict[str, int]:
    """Return where each wanted name is, if anywhere: exactly, or else in another case or spacing."""
    exact, taken = {name: place for place, name in enumerate(names)}, set(wanted)
    loose = {folded(name): place for name, place in reversed(exact.items()) if name not in taken}
    return {name: place for name in wanted if (place := exact.get(name, loose.get(folded(name)))) is not None}


def by_model_names(record: Mapping[Any, Any], wanted: tuple[str, ...]) -> dict[str, Any]:
    """Return a record whose keys are matched to the model's columns, as the names in a header would be."""
    return dict(zip(_matched_keys(tuple(record), wanted), record.values(), strict=True))


@lru_cache(maxsize=64)
def _matched_keys(keys: tuple[Any, ...], wanted: tuple[str, ...]) -> list[str]:
    names = column_names([str(key) for key in keys])
    for name, place in match_columns(wanted, names).items():
        names[place] = name
    return names


def repeated_header(row: list[str], header: list[str]) -> list[int] | None:
    """Return where each column lies from here on, if the row is the header again. Joined files can differ in order."""
    if row == header:
        return list(range(len(header)))
    places = {cell: place for place, cell in enumerate(row)}
    return [places[cell] for cell in header] if len(places) == len(header) and places.keys() == set(header) else None

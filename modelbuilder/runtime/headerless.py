"""Names the columns of a file that has no header, by where they stood in the training file."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from .header_names import column_names
from .parsing.cells import ColumnRule
from .slips import RIGHT, WRONG, fit_of_cells

_ROWS_JUDGED = 50
_CLEARLY_BETTER = 0.75  # One column that is right where it was only possible makes a difference of 1.


def column_order(names: Sequence[str], used: Collection[str], has_header: bool) -> list[str]:
    """Return the dialect's `order`: the name at each place of the training file, or "" where the model needs none."""
    if not has_header:  # Empty columns were dropped, and still have their places.
        names = column_names([""] * max(map(_place_in_name, [*names, *used])))
    return [name if name in used else "" for name in names]


def _place_in_name(name: str) -> int:
    return int(found[1]) if (found := re.fullmatch(r"column (\d{1,5})", name)) else 0


def names_by_place(
    head: Sequence[Sequence[str]], width: int, rules: Sequence[ColumnRule], dialect: Mapping[str, Any]
) -> list[str] | None:
    """Return a name for each column of these first rows, or None if they do not fit the model.

    The file may have all the training file's columns, all but the label, or only those that the model uses.
    """
    had_header, order, needed = dialect.get("header_row") != 0, dialect.get("order", []), {rule.name for rule in rules}
    rows = [[*row, *[""] * width][:width] for row in head if "".join(row).strip()][:_ROWS_JUDGED]
    if not rows or not needed <= set(order) or (had_header and rows[0] == list(map(str, range(width)))):
        return None  # The last is the header that pandas gives to nameless columns.
    columns = list(zip(*rows, strict=True))
    widths = [width] if "".join(columns[-1]).strip() else [width, width - 1]  # Some programs end rows with a delimiter.
    candidates = [each for size in widths for each in _orders(order, needed) if len(each) == size]
    if not had_header and needed <= set(order[:width]):
        candidates.append(order[:width])
    if not candidates:
        return None
    fits = [np.array([fit_of_cells(rule, columns[each.index(rule.name)]) for rule in rules]) for each in candidates]
    scores = [fit.mean(axis=1).sum() for fit in fits]
    best = next(place for place, score in enumerate(scores) if score > max(scores) - _CLEARLY_BETTER)
    if had_header and not _is_convincing(fits[best]):
        return None
    return column_names([*candidates[best], *[""] * width][:width])


def _orders(order: list[str], needed: set[str]) -> list[list[str]]:
    """Return the ways in which a file may have been cut from the training file, the likeliest first."""
    without_label = [name for name in order if name in needed or not name]
    return [order, without_label, list(filter(None, without_label)), list(filter(None, order))]


def _is_convincing(fit: np.ndarray) -> bool:
    """Return whether cells, a row for each column, are the model's data, and the first are no other names."""
    in_place = (fit == WRONG).mean(axis=1).max() <= 0.1 and (fit == RIGHT).any(axis=1).mean() >= 0.5
    return bool(in_place and WRONG not in fit[:, 0] and RIGHT in fit[:, 0])

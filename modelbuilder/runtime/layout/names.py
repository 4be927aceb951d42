"""Makes one name for each column out of a header of several rows."""

import re
from collections import Counter
from itertools import zip_longest

from .kinds import ColumnKinds, cell_at

_ANSWER = re.compile(r"(?i)\b(?:response|answer|antwort|réponse|respuesta)$")  # It adds nothing to its question.


def with_groups(names: list[str], above: list[str]) -> list[str]:
    """Complete each blank or repeated name with that of its group, if the row above names groups."""
    groups, counts = [cell.strip() for cell in above], Counter(names)
    if len(groups) != len(names) or sum(map(bool, groups)) < 2:
        return names
    named, group = [], ""
    for name, cell in zip(names, groups, strict=True):
        group = cell or group
        named.append(cell if not name.strip() else f"{group} {name}".strip() if counts[name] > 1 else name)
    return named


def without_remarks(lower: list[str], upper: list[str], named_below: set[int]) -> list[str]:
    """Blank the cells of a lower row, such as units, that stand under a name which is one column's own."""
    counts, own = Counter(upper), set()
    for place in range(len(lower)):
        shared = not cell_at(upper, place + 1).strip() and place + 1 in named_below
        if cell_at(upper, place).strip() and counts[upper[place]] == 1 and not shared:
            own.add(place)
    in_groups = {cell for place, cell in enumerate(lower) if place not in own}
    return ["" if place in own and cell not in in_groups else cell for place, cell in enumerate(lower)]


def joined(rows: list[list[str]], kinds: ColumnKinds) -> list[str]:
    """Return the names that the rows give together.

    The lowest cell names a column, with as many of its groups as it takes to tell it from the others. An option under a
    question means little without it, and always has both.
    """
    columns = [[cell.strip() for cell in column] for column in zip_longest(*rows, fillvalue="")]
    paths = _paths(columns)
    grouped = [(place, path) for place, path in enumerate(paths) if len(path) > 1]
    if any(path[-2].endswith(("?", "？")) or kinds.is_tick(place, path[-1]) for place, path in grouped):
        sizes = Counter(tuple(path[:-1]) for _, path in grouped)
        alone = {place for place, path in grouped if sizes[tuple(path[:-1])] == 1 and _ANSWER.search(path[-1])}
        return [" - ".join(path[:-1] if place in alone else path) for place, path in enumerate(paths)]
    names = [path[-1] if path else "" for path in paths]
    for depth in range(2, len(rows) + 1):
        counts = Counter(names)
        names = [" ".join(path[-depth:]) if counts[name] > 1 else name for name, path in zip(names, paths, strict=True)]
    return names


def _paths(columns: list[list[str]]) -> list[list[str]]:
    """Return each column's groups and its own cell. A group reaches to the right until it, or one above it, ends."""
    paths, reaching = [], [""] * len(columns[0]) if columns else []
    for column in columns:
        lowest = max((level for level, cell in enumerate(column) if cell), default=-1)
        for level, cell in enumerate(column):
            if cell and cell != reaching[level]:
                reaching[level:] = [cell] + [""] * (len(column) - level - 1)
        paths.append(list(dict.fromkeys(filter(None, reaching[: lowest + 1]))))
    return paths

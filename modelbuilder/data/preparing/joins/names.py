"""Reads the words in columns' names, and names the columns that a join brings."""

import re
from collections.abc import Iterable, Iterator

from modelbuilder.runtime.joins.plan import Brought
from modelbuilder.runtime.parsing.folding import folded


def words_of(name: str) -> list[str]:
    """Return the words of a name such as CustomerID or opened_at, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def named(wanted: Iterable[tuple[str, str]], table: str, taken: Iterable[str]) -> Iterator[Brought]:
    """Give each way and column a name that no other column has. `Join.makes` knows these names."""
    used = set(map(folded, taken))
    for how, column in wanted:
        plain = column if how == "value" else f"{table} {how} {column}".strip()
        name = base = f"{plain} ({table})" if how == "value" and folded(plain) in used else plain
        number = 1
        while folded(name) in used:
            name = f"{base} ({(number := number + 1)})"
        used.add(folded(name))
        yield Brought(name, how, column)

"""What a scenario has to say about its data or its run, in a form that front ends show without knowing its meaning."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_LISTED = 6


class Description(NamedTuple):
    details: Mapping[str, Any] = {}  # Further fields of the JSON, such as "classes".
    facts: Sequence[tuple[str, str]] = ()  # The title and the text of each line that people see.
    phrase: str = ""  # It follows the number of rows used: "in 3 classes".

    def as_fields(self) -> dict[str, Any]:
        return {**self.details, "facts": self.facts, "phrase": self.phrase}


class Hint(NamedTuple):
    """Why a table may be for a scenario that its label alone would not suggest."""

    why: str
    goal: str  # It follows "To".
    is_sure: bool  # Otherwise the scenario is only offered.
    roles: Mapping[str, str | list[str]] = {}  # The columns that would play its roles.


def list_some(values: Sequence[str], total: int | None = None) -> str:
    """Return the first few values, and how many more there are."""
    more = (total or len(values)) - len(values[:_LISTED])
    listed = ", ".join(value if len(value) <= 24 else f"{value[:23]}…" for value in values[:_LISTED])
    return listed + (f" and {more:,} more" if more > 0 else "")

"""What a join came to on a project's data, and which sheet of a newer file is its table."""

import re
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from modelbuilder.project.steps import Join


class JoinOutcome(BaseModel):
    name: str  # The related table's.
    on: list[tuple[str, str]]  # Each part of the key: the data's column, and the related table's.
    before: tuple[str, str] | None  # The related table's date, and the data's.
    rows: Literal["one", "many"]  # How many rows the table has for a key.
    matched: int  # The rows whose key it has.
    matched_before: int  # Those of them that keep a partner under the cut-off.
    later: int = 0  # The related rows that the cut-off keeps from every row with their key.
    total: int
    columns: list[str]

    def settle(self, step: Join) -> Join:
        """Return the step with what was suggested as its choices, so that later data is joined as this was."""
        on = tuple(map("+".join, zip(*self.on, strict=True)))
        return step.model_copy(update={"on": on, "rows": self.rows, "before": self.before or step.before})


def sheet_for(join: str, sheets: Iterable[str]) -> str | None:
    """Return the sheet that has the join's name, or else the only one that has it among other words."""
    wanted, words = _words(join), {name: _words(name) for name in sheets}
    found = [name for name in words if words[name] == wanted] or [name for name in words if words[name] > wanted]
    return found[0] if wanted and len(found) == 1 else None


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.casefold()))

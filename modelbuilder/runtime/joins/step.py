"""A join as scoring replays it, once it has been given its related table."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..notices import Notices
from ..parsing.dates import DAY
from ..step_values import Values
from .keys import BLANK
from .plan import JoinPlan
from .related import RelatedTable


class JoinStep:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.plan = plan = JoinPlan.from_dict(fields).only(fields["makes"])
        kinds, its_kinds = ({rule["name"]: rule["kind"] for rule in fields[each]} for each in ("reads", "its_rules"))
        keys_fit = [kinds[name] for name in plan.keys] == [its_kinds[name] for name in plan.its_keys]
        if not keys_fit or kinds.get(plan.date) != ("date" if plan.date else None):
            raise ValueError("the join does not read the columns that it needs")
        if {each.name for each in plan.brings} != set(fields["makes"]):
            raise ValueError("the join does not make the columns that it names")
        self.table: RelatedTable | None = None

    def run(self, columns: Mapping[str, Values], rows: int) -> dict[str, Values]:
        if not rows:
            return {each.name: Values("text", np.zeros(0, object)) for each in self.plan.brings}
        table = self.related
        matches = table.match(columns)
        return {each.name: table.values(each, matches) for each in self.plan.brings}

    def note(self, columns: Mapping[str, Values], row_numbers: np.ndarray, notices: Notices) -> None:
        """Note the rows for which the table has nothing, or nothing recent. Their counts would pass for true ones."""
        plan, table = self.plan, self.related
        matches = table.match(columns)
        lacking = (matches.partners < 0) & (matches.partners != BLANK)
        example = str(columns[plan.keys[0]].cells()[int(lacking.argmax())]) if lacking.any() else ""
        notices.add("join-unmatched", self.unmatched, row_numbers[lacking].tolist(), plan.keys[0], example)
        if matches.dates is not None and len(table.moments) and not plan.is_lookup:
            late = matches.dates > table.moments[-1] + plan.stale_days * DAY
            notices.add("join-stale", self.stale, row_numbers[late].tolist(), plan.date)

    @property
    def unmatched(self) -> str:
        outcome = "its columns are blank" if self.plan.is_lookup else "it counts as having no rows there"
        return f"not a key of the related table {self.plan.name!r}, so {outcome}"

    @property
    def stale(self) -> str:
        return f"long after the last row of the related table {self.plan.name!r}, which may be out of date"

    @property
    def related(self) -> RelatedTable:
        if self.table is None:
            raise ValueError(f"the model needs the related table {self.plan.name!r}: give it with join (--join)")
        return self.table


OnJoin = Callable[[JoinStep, Mapping[str, Values]], None]  # It is told of each join, and the columns that it read.


def noting(row_numbers: np.ndarray, notices: Notices) -> OnJoin:
    return lambda step, columns: step.note(columns, row_numbers, notices)

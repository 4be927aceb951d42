"""What training decided about a join. A schema carries it as plain data, and it holds no cell of either table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from ..parsing.cells import ColumnRule

_KINDS_TAKEN = {  # For each way of making a column, the kinds of related column that it takes.
    "count": ("",),
    "days since last": ("",),
    "value": ("number", "date", "category", "text"),
    "latest": ("number", "date", "category", "text"),
    "total": ("number",),
    "mean": ("number",),
    "commonest": ("category",),
}


class Brought(NamedTuple):
    """One column that a join adds."""

    name: str
    how: str  # "value" is a lookup's own cell. The others are summaries.
    column: str = ""  # The related table's.


@dataclass(frozen=True)
class JoinPlan:
    name: str  # The related table's.
    keys: tuple[str, ...]
    its_keys: tuple[str, ...]
    its_rules: tuple[ColumnRule, ...]  # A key is read as text or as a date.
    brings: tuple[Brought, ...] = ()
    date: str = ""  # Only related rows from before this date count.
    its_date: str = ""
    period: str = "s"  # What its dates stand for: a second, a day ("D"), a month ("M") or a year ("Y").
    by_case: bool = False  # aB and Ab are different keys.
    by_day: bool = False  # Its keys are days, so a key's time of day is dropped.
    is_the_data: bool = False  # It summarises the data's own rows, so new rows are summarised among themselves.
    place: int = 0  # Among the project's joins.
    unmatched_share: float = 0.0  # Of the training rows with a key.
    stale_days: float = 0.0  # A row that is dated so long after the table's last row needs a newer table.
    dialect: dict[str, Any] = field(default_factory=dict)  # The encoding and the delimiter of its file.

    def __post_init__(self) -> None:
        kinds = {rule.name: rule.kind for rule in self.its_rules} | {"": ""}
        fitting = [
            len(self.keys) == len(self.its_keys) > 0,
            all(kinds[name] in ("text", "date") for name in self.its_keys),
            kinds[self.its_date] == "date" or not (self.its_date or self.date),
            self.period in ("s", "D", "M", "Y"),
            all(kinds[each.column] in _KINDS_TAKEN[each.how] for each in self.brings),
            self.its_date or all(each.how not in ("latest", "days since last") for each in self.brings),
        ]
        if not all(fitting):
            raise ValueError("the join's columns do not fit together")

    @property
    def is_lookup(self) -> bool:
        return all(each.how == "value" for each in self.brings)

    def only(self, names: list[str]) -> "JoinPlan":
        """Return the plan for some of its columns, which asks a table for no more than they need."""
        brings = tuple(each for each in self.brings if each.name in names)
        needed = {*self.its_keys, self.its_date, *(each.column for each in brings)}
        return replace(self, brings=brings, its_rules=tuple(rule for rule in self.its_rules if rule.name in needed))

    def to_dict(self) -> dict[str, Any]:
        plain = {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}
        rules = [rule.to_dict() for rule in self.its_rules]
        return plain | {"its_rules": rules, "brings": [each._asdict() for each in self.brings]}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "JoinPlan":
        given = {each.name: stored[each.name] for each in fields(cls)}
        given |= {name: tuple(given[name]) for name in ("keys", "its_keys")}
        given["its_rules"] = tuple(map(ColumnRule.from_dict, given["its_rules"]))
        given["brings"] = tuple(Brought(**each) for each in given["brings"])
        return cls(**given)

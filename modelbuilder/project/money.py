"""What acting on a row costs and gains. A run that has such a rule decides by it, and is scored in money."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from modelbuilder.diagnostics.catalogue import money as codes
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.presentation.wording import shorten, show_exactly
from modelbuilder.scenarios.metrics import PROFIT, Metric

TERMS = ("cost", "gain", "success_rate", "capacity", "out_of")  # The options that make a rule.
EXPECTED_PROFIT = "expected_profit"  # The output that a rule adds.
_LARGEST = 1e15


class MoneyRule(BaseModel, frozen=True):
    """Acts on a row if its chance of being of the class of interest, times what that would gain, covers the cost."""

    cost: float
    gain: float  # With a `gain_column`, what its values are multiplied by.
    gain_column: str | None = None
    success_rate: float = 1.0  # The share of the rows of that class for which acting brings the gain.
    capacity: int | None = None  # At most so many of `out_of` rows are acted on.
    out_of: int  # The rows that are decided on at a time. Profits are for so many, whichever rows measured them.

    @property
    def payoff(self) -> float:
        """What acting on a row of the class brings on average, for each unit of any gain column."""
        return self.gain * self.success_rate

    @property
    def break_even(self) -> float:
        """The chance, times any amount in the gain column, from which acting pays."""
        return float(f"{self.cost / self.payoff:.12g}")

    @property
    def largest_share(self) -> float:
        return min(self.capacity / self.out_of, 1.0) if self.capacity else 1.0

    @property
    def metric(self) -> Metric:
        return replace(PROFIT, title=f"{PROFIT.title} per {self.out_of:,} rows")

    def in_words(self) -> str:
        gain = show_exactly(self.gain)
        if self.gain_column:
            gain = f'{f"{gain} × " * (self.gain != 1)}"{shorten(self.gain_column, 40)}"'
        terms = [f"cost {show_exactly(self.cost)}", f"gain {gain}"]
        if self.success_rate < 1:
            terms.append(f"works {100 * self.success_rate:.4g}% of the time")
        if self.capacity:
            terms.append(f"at most {self.capacity:,} of {self.out_of:,} rows")
        return ", ".join(terms)

    def checked(self, columns: Sequence[str]) -> "MoneyRule":
        """Return the rule, given the model's inputs that are numbers. Raise unless it makes sense."""
        for value, fits, setting, advice in (
            (self.cost, 0 <= self.cost < _LARGEST, "the cost", "It must be a sum of 0 or more."),
            (self.gain, 0 < self.gain < _LARGEST, "the gain", "It must be a sum above 0, or a column."),
            (self.success_rate, 0 < self.success_rate <= 1, "the success rate", "Give a share, such as 0.3 for 30%."),
            (self.capacity, 0 < (self.capacity or 1) < _LARGEST, "the capacity", "It must be a number of rows."),
            (self.out_of, 0 < self.out_of < _LARGEST, "the rows to choose from", "It must be 1 or more."),
        ):
            if not fits:
                raise SETTING_INVALID.error(value=value, setting=setting, advice=advice)
        if self.gain_column is None and self.payoff <= self.cost:
            raise codes.NEVER_PAYS.error(cost=show_exactly(self.cost), gain=show_exactly(self.payoff))
        if self.gain_column is not None and self.gain_column not in columns:
            entry = codes.GAIN_NOT_AN_INPUT if columns else codes.GAIN_WITHOUT_NUMBERS
            raise entry.error(name=self.gain_column, names=list(columns))
        return self


def changed_rule(rule: MoneyRule | None, terms: Mapping[str, Any], columns: Sequence[str], rows: int) -> MoneyRule:
    """Return the rule with these of the `TERMS` changed. A new one is for as many `rows` as the data has."""
    if rule is None and (missing := [name for name in ("cost", "gain") if name not in terms]):
        raise codes.TERMS_MISSING.error(missing=" and the ".join(missing))
    fields = (rule.model_dump() if rule else {"out_of": rows}) | dict(terms)
    if "gain" in terms:
        fields["gain"], fields["gain_column"] = _read_gain(str(terms["gain"]).strip(), columns)
    return MoneyRule.model_validate(fields | {"capacity": fields.get("capacity") or None}).checked(columns)


def _read_gain(text: str, columns: Sequence[str]) -> tuple[float, str | None]:
    """Read a sum, a column, or a number times a column. A column that is named like a number needs brackets."""
    if not math.isnan(number := _number(text)):
        return number, None
    if column := _column(text, columns):
        return 1.0, column
    for factor, _, name in (text.partition("*"), text.rpartition("*")[::-1]):
        if name and not math.isnan(number := _number(factor)):
            return number, _column(name.strip(), columns) or name.strip()
    return 1.0, text


def _column(text: str, columns: Sequence[str]) -> str | None:
    names = text, text.removeprefix("[").removesuffix("]")
    exact = (name for name in names if name in columns)
    alike = (column for name in names for column in columns if column.casefold() == name.casefold())
    return next(exact, None) or next(alike, None)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan

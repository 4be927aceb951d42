"""Settles all that the user left open about a join, and so comes to the plan that scoring will follow."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.numbering import ID_NAME
from modelbuilder.data.preparing.columns import reading_rule
from modelbuilder.data.preparing.joins import cut_off
from modelbuilder.data.preparing.joins.keys import JoinKeys, Pair
from modelbuilder.data.preparing.joins.names import named, words_of
from modelbuilder.data.preparing.joins.repeats import Repeats
from modelbuilder.data.preparing.joins.suggest_key import suggest_key
from modelbuilder.data.preparing.joins.tables import coded, related_column
from modelbuilder.data.preparing.label_formulas import label_and_sources
from modelbuilder.diagnostics.catalogue import joins
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.steps import Join
from modelbuilder.runtime.joins.keys import BLANK, KeyIndex
from modelbuilder.runtime.joins.plan import JoinPlan
from modelbuilder.runtime.joins.related import RelatedTable

_SUMMARIES = {"number": ("total", "mean", "latest"), "category": ("commonest", "latest"), "text": ("latest",)}
_EXAMPLES = 3
_MOST_ROWS = 0.9


class PlannedJoin:
    """A join of the data to a related table, with every choice made."""

    def __init__(self, step: Join, data: Dataset, related: Dataset, settings: Settings) -> None:
        self.step, self.data, self.related, self.settings = step, data, related, settings
        self.label = data.find(settings.label) if settings.label else None
        self._inputs = [each for each in data.columns if each is not self.label]
        self.keys = JoinKeys(key_of(step, data, related, settings))
        self.partners = KeyIndex(self.keys.theirs.texts).partners(self.keys.ours)
        self.matched = int(np.count_nonzero(self.partners >= 0))
        if not self.matched:
            ours, theirs = (_examples(each) for each in (self.keys.columns, self.keys.its_columns))
            raise joins.NO_MATCH.error(**self.key_words, examples=ours, its_examples=theirs)
        self.its_values = [each for each in related.columns if each not in self.keys.its_columns]
        self.is_lookup = self.keys.is_lookup(self.its_values) if step.rows == "auto" else step.rows == "one"
        self.its_date, self.date = self._dates()
        if self.label and self.label.name in [each.name for each in (*self.keys.columns, self.date) if each]:
            raise joins.LABEL_AS_KEY.error(table=step.name, label=self.label.name)
        self._repeats = Repeats(self.partners, self.keys.theirs.codes, len(self.keys.theirs.texts))
        self.holding_label = [each for each in self.its_values if self._holds_label(each)]
        self.reads = list(dict.fromkeys([*self.keys.rules, *([self.date.rule] if self.date else [])]))
        plan = self._plan()
        columns = {rule.name: coded(related.column(rule.name), rule) for rule in plan.its_rules}
        self.table = RelatedTable(plan, columns, self.keys.theirs)
        self.matches = self.table.matches_of(self.partners, self.date.numbers() if self.date else None)
        # Appended rows that the table does not cover must not pass for what is usual.
        own_dates = self.date.numbers()[: data.own_rows] if self.date else None
        stale_days = 0.0 if own_dates is None else cut_off.days_until_stale(self.table.moments, own_dates)
        self.plan = replace(plan, stale_days=stale_days)

    @property
    def key_words(self) -> dict[str, Any]:
        names = [[each.name for each in columns] for columns in (self.keys.columns, self.keys.its_columns)]
        return {"table": self.step.name, "key": names[0], "its_key": names[1]}

    def _dates(self) -> tuple[Column | None, Column | None]:
        """Return the related table's date if it matters, and the data's if there is a cut-off."""
        step = self.step
        if not isinstance(step.before, str):
            dates = related_column(self.related, step.name, step.before[0]), _as_dates(self.data.column(step.before[1]))
            for each in dates:
                if not cut_off.is_dated(each):
                    raise joins.NOT_A_DATE.error(table=step.name, name=each.name)
            return dates
        its_date = cut_off.event_date(self.its_values)
        # Rows that are matched by their date are meant to be of that very date.
        if not its_date or step.before == "none" or any(rule.kind == "date" for rule in self.keys.rules):
            return None if self.is_lookup else its_date, None
        earliest = np.full(len(self.keys.theirs.texts) - BLANK, np.nan)
        np.fmin.at(earliest, self.keys.theirs.codes, its_date.numbers())
        date = cut_off.own_date(self._inputs, self.partners, earliest, self.settings.column_for("time_column"))
        if not self.is_lookup:
            return its_date, date
        if not date or not cut_off.lists_events(its_date):
            return None, None
        # Events that befell only some rows, such as cancellations, tell by being there at all.
        if self.matched < _MOST_ROWS * np.sum(self.partners != BLANK):
            return its_date, date
        return its_date if np.mean(earliest[self.partners] > date.numbers()) > 0.5 else None, None

    def _holds_label(self, column: Column) -> bool:
        """Earlier values of the label are fair, but only from a table that does not also hold the rows' own."""
        by_name = not self.date or self._is_the_data
        return any(
            (by_name and words_of(column.name) == words_of(each.name)) or self._repeats.holds(each, column)
            for each in filter(None, map(self.data.find, label_and_sources(self.settings)))
        )

    @property
    def _is_the_data(self) -> bool:
        ours, theirs = self.data.contents, self.related.contents
        return ours.hash == theirs.hash and ours.format == theirs.format and ours.cells.keys() == theirs.cells.keys()

    def _wanted(self) -> Iterator[tuple[str, str]]:
        """Yield the way of making each column, and the related column that it is made from."""
        if not self.is_lookup:
            yield from [("count", ""), *[("days since last", "")] * bool(self.its_date)]
        for column in self.its_values:
            twin = self.data.find(column.name)
            if column in self.holding_label or (twin and self._is_barred(twin, column)):
                continue
            if self.is_lookup:
                yield "value", column.name
            elif not _is_reference(column):
                ways = _SUMMARIES.get(column.kind, ())
                yield from ((how, column.name) for how in ways if self.its_date or how != "latest")

    def _is_barred(self, twin: Column, column: Column) -> bool:
        """A lookup needn't bring what the data has, and no join may bring back what the user has left out."""
        if self.is_lookup:
            return self._repeats.is_copy(twin, column)
        return self.data.choices[twin.name].role == "ignore" and self._repeats.holds(twin, column)

    def _plan(self) -> JoinPlan:
        step, keys = self.step, self.keys
        brings = tuple(named(self._wanted(), step.name, [each.name for each in self.data.columns]))
        its_date = self.its_date if self.date or not self.is_lookup else None
        rules = {each.column: reading_rule(self.related.column(each.column)) for each in brings if each.column}
        rules |= {rule.name: rule for rule in (*keys.its_rules, *([its_date.rule] if its_date else []))}
        return JoinPlan(
            name=step.name,
            keys=tuple(each.name for each in keys.columns),
            its_keys=tuple(each.name for each in keys.its_columns),
            its_rules=tuple(rules.values()),
            brings=brings,
            date=self.date.name if self.date else "",
            its_date=its_date.name if its_date else "",
            period=cut_off.period_of(its_date) if its_date else "s",
            by_case=keys.by_case,
            by_day=keys.by_day,
            is_the_data=self._is_the_data and not self.date and not self.is_lookup,
            place=self.settings.joins.index(step),
            unmatched_share=round(1 - self.matched / int(np.sum(self.partners != BLANK)), 2),
            dialect={name: self.related.format[name] for name in ("encoding", "delimiter")},
        )


def key_of(step: Join, data: Dataset, related: Dataset, settings: Settings) -> list[Pair]:
    """Return the parts of the key that the user named, or else of the likeliest."""
    if step.on:
        return _named_key(*step.on, data, related, step.name)
    label = data.find(settings.label) if settings.label else None
    inputs = [each for each in data.columns if each is not label]
    own_name = data.format.get("sheet") or (settings.source or Source()).table_name
    if not (key := suggest_key(inputs, own_name, related.columns, step.name)):
        raise joins.NO_KEY.error(table=step.name, names=[each.name for each in related.columns])
    return key


def _named_key(own: str, its: str, data: Dataset, related: Dataset, table: str) -> list[Pair]:
    """Read A+B as two columns, unless a column has that very name."""
    ours = [own] if data.find(own) else own.split("+")
    theirs = [its] if related.find(its) else its.split("+")
    columns = [data.column(name.strip()) for name in ours]
    its_columns = [related_column(related, table, name.strip()) for name in theirs]
    if len(columns) != len(its_columns):
        advice = "Name as many columns on one side of the = as on the other."
        raise SETTING_INVALID.error(value=f"{own}={its}", setting="the key of a join", advice=advice)
    return list(zip(columns, its_columns, strict=True))


def _as_dates(column: Column) -> Column:
    """Return years or day counts as dates, and any other column as it is."""
    dates = column.as_kind("date") if column.value_kind == "number" else column
    return column if dates.unreadable.any() else dates


def _is_reference(column: Column) -> bool:
    """Return whether numbers only point to rows of yet another table, so that their total or mean says nothing."""
    return column.kind == "number" and ID_NAME.search(column.name) is not None


def _examples(columns: list[Column]) -> list[str]:
    return key_examples(columns, np.flatnonzero(~columns[0].is_missing())) or ["(blank)"]


def key_examples(columns: list[Column], rows: np.ndarray) -> list[str]:
    """Return the first different keys of these rows, as they were typed."""
    keys = map(" + ".join, zip(*(each.cells(rows[:100]) for each in columns), strict=True))
    return list(dict.fromkeys(keys))[:_EXAMPLES]

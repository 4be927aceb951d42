"""A related table, sorted by key and date so that the rows of any key before any date can be summarised at once."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..parsing.dates import DAY
from ..step_values import Values
from .keys import Coded, KeyIndex, Keys
from .plan import Brought, JoinPlan
from .running import last_filled, running_commonest, running_sums

_DIGITS = 12  # Sums are rounded to so many, so that the order of the rows leaves no trace in them.


class Matches(NamedTuple):
    """For each row, its related rows: the sorted ones from `first` up to `end`."""

    partners: np.ndarray  # As `KeyIndex.partners` gives them.
    first: np.ndarray
    end: np.ndarray
    dates: np.ndarray | None  # The rows' own, if there is a cut-off.

    @property
    def undated(self) -> np.ndarray:
        return np.zeros(len(self.first), bool) if self.dates is None else np.isnan(self.dates)


class RelatedTable:
    """Under a cut-off, a related row without a date is never used, and a row without a date gets only blanks."""

    def __init__(self, plan: JoinPlan, columns: Mapping[str, Coded], keys: Keys | None = None) -> None:
        self.plan, self.columns = plan, columns
        self.keys = keys or Keys.of([columns[name] for name in plan.its_keys], plan.by_case)
        self._index, self._running = KeyIndex(self.keys.texts), dict[tuple[str, str], np.ndarray]()
        usable, self.moments = self.keys.codes >= 0, np.zeros(0)  # The moments are its different dates, in order.
        ranks: np.ndarray | int = 0
        if plan.its_date:
            codes, (_, dates) = columns[plan.its_date]
            self.moments = np.unique(dates[~np.isnan(dates)])
            ranks = np.where(np.isnan(dates), 0, self.moments.searchsorted(dates) + 1).astype(np.int32)[codes]
            usable &= (ranks > 0) | (not plan.date)
        self._span = len(self.moments) + 2
        places = self.keys.codes.astype(np.int64) * self._span + ranks
        self._places, self._order = _sorted_with_rows(places[usable], np.flatnonzero(usable))
        self._bounds = self._places.searchsorted(np.arange(len(self.keys.texts) + 1) * self._span)

    def match(self, columns: Mapping[str, Values]) -> Matches:
        plan = self.plan
        keys = Keys.of([Coded.of(columns[name]) for name in plan.keys], plan.by_case, plan.by_day)
        return self.matches_of(self._index.partners(keys), columns[plan.date].array if plan.date else None)

    def matches_of(self, partners: np.ndarray, dates: np.ndarray | None) -> Matches:
        found = partners >= 0
        first = self._bounds[np.where(found, partners, 0)]
        if dates is None:
            return Matches(partners, first, self._bounds[np.where(found, partners + 1, 0)], None)
        earlier = self.moments.searchsorted(period_starts(dates, self.plan.period))
        end = self._places.searchsorted(partners * self._span + earlier + 1)
        return Matches(partners, first, np.where(found & ~np.isnan(dates), end, first), dates)

    def values(self, brought: Brought, matches: Matches) -> Values:
        """Return one of the join's columns. What this takes to work out is kept for further rows, until `forget`."""
        some = matches.end > matches.first
        first, last = matches.first[some], matches.end[some] - 1
        dates = None if matches.dates is None else matches.dates[some]
        kind, found = self._summary(brought, first, last, dates)
        values = np.full(len(some), "", object) if kind == "text" else np.full(len(some), np.nan)
        if brought.how in ("count", "total"):
            values[~matches.undated] = 0
        values[some] = found
        return Values(kind, values)

    def left_out(self, matches: Matches) -> int:
        """Count the related rows that came too late for every row with their key."""
        found, ends = matches.partners >= 0, np.full(len(self.keys.texts), -1)
        np.maximum.at(ends, matches.partners[found], matches.end[found])
        return int((self._bounds[1:] - ends)[ends >= 0].sum())

    def forget(self) -> None:
        self._running.clear()

    def _summary(self, brought: Brought, first: np.ndarray, last: np.ndarray, dates: np.ndarray | None) -> Values:
        if brought.how == "count":
            return Values("number", last - first + 1)
        if brought.how == "days since last":
            moments = np.append(np.nan, self.moments)
            since = (moments[-1] if dates is None else dates) - moments[self._places[last] % self._span]
            return Values("number", np.round(since / DAY, 4))
        codes, (kind, values) = self.columns[brought.column]
        if brought.how == "value":  # Of rows with one key, a spreadsheet's lookup takes the first.
            return Values(kind, values[codes[self._order[first if dates is None else last]]])
        if brought.how == "latest":
            at = self._kept("latest", brought.column)[last]
            return Values(kind, np.where(at >= first, values[codes[self._order[at]]], "" if kind == "text" else np.nan))
        if brought.how == "commonest":
            return Values(kind, self._kept("levels", brought.column)[self._kept("commonest", brought.column)[last]])
        so_far = self._kept("filled", brought.column)
        filled, total = so_far[last + 1] - so_far[first], self._kept("total", brought.column)[last]
        return Values(kind, _rounded(total / np.where(filled, filled if brought.how == "mean" else 1, np.nan)))

    def _kept(self, what: str, column: str) -> np.ndarray:
        if (what, column) not in self._running:
            self._running[what, column] = self._along_the_rows(what, column)
        return self._running[what, column]

    def _along_the_rows(self, what: str, column: str) -> np.ndarray:
        codes, (kind, values) = self.columns[column]
        if what == "levels":
            return np.array(sorted({"", *values.tolist()}), object)
        if what == "codes":
            return codes[self._order]
        codes, starts, sizes = self._kept("codes", column), self._bounds[:-1], np.diff(self._bounds)
        filled = values != "" if kind == "text" else ~np.isnan(values)
        if what == "latest":
            return last_filled(filled[codes])
        if what == "filled":
            return np.cumsum(np.append(False, filled[codes]), dtype=np.int32)
        if what == "total":
            with np.errstate(over="ignore", invalid="ignore"):
                return running_sums(np.where(filled, values, 0.0)[codes], starts, sizes)
        levels = self._kept("levels", column)
        return running_commonest(levels.searchsorted(values).astype(np.int32)[codes], len(levels), starts, sizes)


def _sorted_with_rows(places: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort both by place and then by row. Packed into one number, they sort many times faster than by `argsort`."""
    bits = int(rows.max(initial=0)).bit_length()
    if int(places.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(places, kind="stable")
        return places[order], rows[order].astype(np.int32)
    packed = np.sort(places << bits | rows)
    return packed >> bits, (packed & (1 << bits) - 1).astype(np.int32)


def period_starts(seconds: np.ndarray, period: str) -> np.ndarray:
    """Return the start of each date's day, month or year. A row dated only so may be from any time within it."""
    if period == "s":
        return seconds
    moments = np.nan_to_num(seconds).astype(np.int64).astype("datetime64[s]")
    starts = moments.astype(f"datetime64[{period}]").astype(moments.dtype)
    return np.where(np.isnan(seconds), np.nan, starts.view(np.int64))


def _rounded(numbers: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(_DIGITS - np.ceil(np.log10(np.abs(numbers))), 0, 300)
        return np.where(np.isfinite(numbers), np.round(numbers * scale) / scale, np.nan)

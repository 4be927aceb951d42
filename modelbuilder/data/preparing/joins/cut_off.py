"""Chooses the dates of a join's cut-off: when each related row happened, and when each row's prediction is made."""

import re
from collections.abc import Sequence

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.preparing.joins.names import words_of
from modelbuilder.runtime.joins.related import period_starts
from modelbuilder.runtime.parsing.dates import DAY
from modelbuilder.runtime.parsing.evidence import are_month_starts

_BIRTH = re.compile(r"\b(?:birth|born|dob|geb|naissance|nacimiento)")
_AS_OF = re.compile(r"\b(?:snapshot|as ?of|as at|cut ?off|observ|reference|scor|predict|stichtag)")
_PLAIN = re.compile(r"(?:date|time|day|week|month|period|timestamp|datetime|datum|fecha|when)")
_HAPPENED = re.compile(r"\b(?:open|creat|order|purchas|event|visit|placed|sent|received|transact|logged|start|appl)")
_BEGAN = re.compile(r"\b(?:sign ?(?:ed )?up|join|since|regist|start|first|creat|open|hire|enrol|launch|found|built)")
_ENDED = re.compile(
    r"\b(?:end|clos|resol|cancel|churn|left\b|leav|termin|death|died|expir|due|until|last|updat|modif|complet|"
    r"return|deliver|ship|paid|discharg|renew|next)"
)
_WHEN = re.compile(r"(?: at| on|^opened|^created|^placed|^logged)$")
_UPKEEP = re.compile(r"\b(?:updat|modif|expir|until|valid|last|load|export|extract)")
_FEW, _MOSTLY = 0.05, 0.9


def is_dated(column: Column) -> bool:
    """Return whether it holds dates, and not only times of day."""
    return column.kind == "date" and bool((np.abs(column.values_and_counts()[0]) > DAY).any())


def is_named_as_date(name: str) -> bool:
    words = words_of(name)
    return bool(_WHEN.search(" ".join(words)) or any(map(_PLAIN.fullmatch, words)))


def event_date(columns: Sequence[Column]) -> Column | None:
    """Return the related table's date on which each row came about, and not one of birth, closing or upkeep."""

    def merit(column: Column) -> tuple[float, ...]:
        name, (values, counts) = _name(column), column.values_and_counts()
        by_name = bool(_PLAIN.fullmatch(name) or _HAPPENED.search(name)) - 2 * bool(_ENDED.search(name))
        return _filled(column) > 0.5, by_name, _filled(column) > _MOSTLY, -np.average(values, weights=counts)

    dates = [each for each in columns if is_dated(each) and not _BIRTH.search(_name(each))]
    return max(dates, key=merit, default=None)


def own_date(columns: Sequence[Column], partners: np.ndarray, earliest: np.ndarray, named: str | None) -> Column | None:
    """Return the date on which each row's prediction is made. `earliest` is the first related date of each key.

    The day that a customer joined is none, since all else follows it. Nor is a day of leaving, which only leavers have.
    """
    matched = np.flatnonzero(partners >= 0)

    def keeps_some(column: Column) -> bool:
        return bool(np.mean(earliest[partners[matched]] < column.numbers(matched)) > _FEW)

    def could_be(column: Column) -> bool:
        name = _name(column)
        if column.name == named or _AS_OF.search(name):
            return True
        if _BIRTH.search(name) or _filled(column) < (_MOSTLY if _ENDED.search(name) else 0.5):
            return False
        return keeps_some(column) or not _BEGAN.search(name)

    def merit(column: Column) -> tuple[float, ...]:
        name, (values, counts) = _name(column), column.values_and_counts()
        by_name = 2.0 * bool(_AS_OF.search(name)) + bool(_PLAIN.fullmatch(name)) - bool(_ENDED.search(name))
        by_name -= 0.5 * bool(_BEGAN.search(name))
        return column.name == named, by_name, keeps_some(column), -np.average(values, weights=counts)

    return max((each for each in columns if is_dated(each) and could_be(each)), key=merit, default=None)


def lists_events(its_date: Column) -> bool:
    """Tell a lookup of things that happened from one that describes things, whose dates are of joining or upkeep."""
    name = _name(its_date)
    describes = _UPKEEP.search(name) or (_BEGAN.search(name) and not _HAPPENED.search(name))
    return _filled(its_date) > _MOSTLY and not describes


def period_of(its_date: Column) -> str:
    dates = its_date.values_and_counts()[0]
    if (dates % DAY).any():
        return "s"
    if len(dates) > 1 and np.array_equal(period_starts(dates, "Y"), dates):
        return "Y"
    return "M" if are_month_starts(dates) else "D"


def days_until_stale(moments: np.ndarray, own_dates: np.ndarray) -> float:
    """Return how long after a table's last row a row may be dated: as long as in training, and two usual gaps more."""
    days = np.unique(moments // DAY)
    gap = np.quantile(np.diff(days), 0.95) if len(days) > 1 else 0
    beyond = np.nanmax(own_dates, initial=-np.inf) / DAY - days[-1] if len(days) else 0
    return float(np.ceil(max(beyond, 0) + max(2 * gap, 7)))


def _name(column: Column) -> str:
    return " ".join(words_of(column.name))


def _filled(column: Column) -> float:
    return 1 - column.missing / len(column.raw.codes)

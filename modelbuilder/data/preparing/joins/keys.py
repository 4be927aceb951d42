"""The keys of both tables, and what they show: whether case matters, and whether a key has one related row or many."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.hashes import row_hashes
from modelbuilder.data.preparing.joins.tables import coded
from modelbuilder.runtime.joins.keys import BLANK, SHORTENED, Keys
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.dates import DAY

Pair = tuple[Column, Column]  # The data's column, and the related table's.

_STRAY_SHARE = 0.1  # Half of this in a table with dates, which may well list events.
_LONG_NUMBER = r"^\s*(?:\d{16,}|\d\.\d+e\+(?:1[5-9]|[2-9]\d))\s*$"
_CUT_TO_15_DIGITS = r"^\s*(?:0*[1-9]\d{14}0+|\d\.\d{1,14}e\+\d\d)\s*$"


class JoinKeys:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.columns, self.its_columns = [one for one, _ in pairs], [other for _, other in pairs]
        dated = [one.kind == other.kind == "date" for one, other in pairs]
        self.rules, self.its_rules = (list(map(_rule, each, dated)) for each in (self.columns, self.its_columns))
        days = [other.values_and_counts()[0] for (_, other), is_date in zip(pairs, dated, strict=True) if is_date]
        self.by_day = bool(days) and not any((each % DAY).any() for each in days)
        ours = Keys.of(list(map(coded, self.columns, self.rules)), True, self.by_day)
        theirs = Keys.of(list(map(coded, self.its_columns, self.its_rules)), True)
        self.by_case = _case_matters(ours, theirs)
        self.ours, self.theirs = (each if self.by_case else each.without_case() for each in (ours, theirs))

    @cached_property
    def its_counts(self) -> np.ndarray:
        return self.theirs.counts()

    def repeated_rows(self) -> np.ndarray:
        """Return the related rows whose key another row has."""
        return np.flatnonzero(np.append(self.its_counts > 1, [False] * -BLANK)[self.theirs.codes])

    def differing_rows(self, columns: Sequence[Column], rows: np.ndarray) -> np.ndarray:
        """Return those of the repeated rows whose key's rows differ in these columns."""
        keys, hashes = self.theirs.codes[rows], row_hashes(columns, rows)
        one_of_them = np.zeros(len(self.its_counts), np.uint64)
        one_of_them[keys] = hashes
        differs = np.bincount(keys[hashes != one_of_them[keys]], minlength=len(one_of_them)) > 0
        return rows[differs[keys]]

    def is_lookup(self, columns: Sequence[Column]) -> bool:
        """Return whether a key has one related row, but for a few strays, or for rows that only say the same again."""
        if all(each.constant for each in columns):  # It can only be a list to be counted.
            return False
        keys, is_dated = len(self.its_counts), any(each.kind == "date" for each in columns)
        allowed, repeated = max(keys > 2, keys * _STRAY_SHARE / (2 if is_dated else 1)), self.repeated_rows()
        # In a long list of events, the first rows already have too many.
        return all(self._surplus(columns, rows) <= allowed for rows in (repeated[: 2 * keys], repeated))

    def _surplus(self, columns: Sequence[Column], repeated: np.ndarray) -> int:
        rows = self.differing_rows(columns, repeated)
        return len(rows) - int(np.count_nonzero(np.bincount(self.theirs.codes[rows])))


def damaged_keys(column: Column) -> list[str]:
    """Return some keys that a spreadsheet has cut short. One in ten long numbers ends in a zero by chance."""
    texts = column.raw.texts
    if arrow.lengths(texts).max() < len("1E+11"):
        return []
    damaged, long = arrow.matches(texts, rf"^\s*{SHORTENED.pattern}\s*$"), arrow.matches(texts, _LONG_NUMBER)
    if long.sum() >= 3 and (cut := arrow.matches(texts, _CUT_TO_15_DIGITS)).sum() > 0.9 * long.sum():
        damaged = damaged | cut
    return arrow.as_shown(arrow.take(texts, np.flatnonzero(damaged)[:3]))


def _rule(column: Column, is_date: bool) -> ColumnRule:
    """A key is read as it was typed, since a number would lose its zeros, and a category its case."""
    return column.rule if is_date else ColumnRule(column.name, "text")


def _case_matters(ours: Keys, theirs: Keys) -> bool:
    """Return whether keys such as aB and Ab are more often two things than one thing typed carelessly."""
    if all(len(set(map(str.casefold, each.texts))) == len(each.texts) for each in (ours, theirs)):
        return False
    shared = set(ours.texts).intersection(theirs.texts)
    # Two spellings are two things if both tables have both, or a table that lists each thing once does.
    lists = [shared, *(each.texts for each in (ours, theirs) if each.counts().max(initial=0) == 1)]
    twins = {key for texts in lists for key, count in Counter(map(str.casefold, texts)).items() if count > 1}
    if not twins:
        return False
    folded = set(map(str.casefold, theirs.texts)) - twins
    return len(twins) > sum(text.casefold() in folded for text in ours.texts if text not in shared)

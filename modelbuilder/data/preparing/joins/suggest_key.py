"""Suggests the key of a join, by the names of the columns and by the values that they share."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.hashes import row_hashes
from modelbuilder.data.preparing.joins.keys import JoinKeys, Pair
from modelbuilder.data.preparing.joins.names import words_of
from modelbuilder.data.sampling import random_sample
from modelbuilder.runtime.joins.keys import KeyIndex
from modelbuilder.runtime.parsing.cells import PADDING
from modelbuilder.runtime.parsing.dates import DAY, iso_dates
from modelbuilder.runtime.parsing.numerals import are_whole

_SAMPLE, _MOST_COLUMNS, _MOST_PARTS = 300, 60, 3
_NEARLY_ALL = 0.95
_ID_WORDS = {"id", "key", "no", "nr", "num", "number", "code", "ref", "uuid", "guid", "pk", "fk"}


class _Candidate:
    """A column that could be a key, with its values in a rough form that all spellings of a key share."""

    def __init__(self, column: Column, table: str) -> None:
        self.column, self.words = column, words_of(column.name)
        self.is_named_id = bool(_ID_WORDS.intersection(self.words)) or column.kind == "id"
        own = [word for word in self.words if word not in _ID_WORDS]
        self.is_bare_id = not own
        self.thing = "".join(own or words_of(table)).removesuffix("s")  # The "id" of "customers" is a customer.
        self.is_date, self.is_number = column.kind == "date", column.value_kind == "number"
        self.is_unique = column.distinct >= _NEARLY_ALL * (len(column.raw.codes) - column.missing)

    @cached_property
    def forms(self) -> pa.Array:
        if self.is_date:
            days, codes = np.unique(self.column.text_values // DAY, return_inverse=True)
            return arrow.take(arrow.strings(iso_dates(days * DAY)), codes)
        return pc.utf8_ltrim(pc.utf8_lower(pc.utf8_trim(self.column.raw.texts, PADDING + "'=\"")), "0")

    @cached_property
    def sample(self) -> list[str]:
        rows = np.flatnonzero(~self.column.is_missing())
        return arrow.take(self.forms, self.column.raw.codes[rows[random_sample(len(rows), _SAMPLE)]]).to_pylist()

    def among(self, wanted: pa.StringArray) -> set[str]:
        return set(pc.unique(self.forms.filter(pc.is_in(self.forms, wanted))).to_pylist())


def suggest_key(own: Sequence[Column], own_name: str, related: Sequence[Column], its_name: str) -> list[Pair]:
    """Return the parts of the likeliest key, or none."""
    ours, theirs = _candidates(own, own_name), _candidates(related, its_name)
    in_theirs, in_ours = _found_in(theirs, ours), _found_in(ours, theirs)
    scores = {}
    for one, other in product(ours, theirs):
        if one.is_date == other.is_date:
            shares = _share(one.sample, in_theirs[other]), _share(other.sample, in_ours[one])
            scores[one, other] = _score(one, other, *shares)
    ranked = sorted(filter(scores.__getitem__, scores), key=scores.__getitem__, reverse=True)
    # A date alone is a key only to a calendar, and only if nothing else is.
    firsts = [pair for pair in ranked if not pair[1].is_date] or [pair for pair in ranked if pair[1].is_unique]
    if not firsts:
        return []
    others = [(one.column, other.column) for one, other in ranked if one.words == other.words]
    return _completed([(firsts[0][0].column, firsts[0][1].column)], others)


def _candidates(columns: Sequence[Column], table: str) -> list[_Candidate]:
    usable = [each for each in columns if each.distinct and (each.kind != "number" or _is_whole(each))]
    found = [_Candidate(each, table) for each in usable]
    return sorted(found, key=lambda each: not each.is_named_id)[:_MOST_COLUMNS]


def _is_whole(column: Column) -> bool:
    return are_whole(column.values_and_counts()[0])


def _found_in(columns: list[_Candidate], others: list[_Candidate]) -> dict[_Candidate, set[str]]:
    wanted = arrow.strings(list({form for each in others for form in each.sample}))
    return {each: each.among(wanted) for each in columns}


def _share(sample: list[str], found: set[str]) -> float:
    return sum(form in found for form in sample) / len(sample)


def _score(one: _Candidate, other: _Candidate, share: float, its_share: float) -> float:
    """Return 0 for columns that cannot be the key. Small whole numbers overlap by chance, so they need a name too."""
    names, unique = _likeness(one, other), one.is_unique or other.is_unique
    if one.is_bare_id and other.is_bare_id and one.thing != other.thing:
        unique = one.is_unique and other.is_unique  # A table's own row numbers hold any small id by chance.
    variety = min(one.column.distinct, other.column.distinct)
    if not names:
        small = one.is_number and one.column.numbers()[~one.column.is_missing()].min() < 1000
        if small or not unique or variety < 3 or max(share, its_share) < (0.8 if one.is_number else 0.5):
            return 0.0
    evidence = names + 0.5 * (not one.is_number) + 0.5 * unique
    return (share + its_share) * evidence * math.log1p(variety)


def _likeness(one: _Candidate, other: _Candidate) -> float:
    if one.is_bare_id and other.is_bare_id:  # Each table may well number its own rows.
        return 1.0 if one.thing == other.thing else 0.2
    shorter, longer = sorted((one.thing, other.thing), key=len)
    if one.thing == other.thing or (len(shorter) >= 3 and shorter in longer):
        return 1.0 if one.thing == other.thing else 0.6
    # A bare "id" in a file such as train.csv can be of anything, and is what a repeating id elsewhere points to.
    bare, pointer = (one, other) if one.is_bare_id else (other, one)
    return 0.4 * (bare.is_bare_id and (bare.is_unique or bare is one) and pointer.is_named_id and not pointer.is_unique)


def _completed(key: list[Pair], others: list[Pair]) -> list[Pair]:
    """Add columns of the same name, such as the week beside the shop, if then each key has one related row."""
    others = [pair for pair in others if not set(pair) & set(key[0])][: 2 * _MOST_PARTS]
    rows = len(key[0][1].raw.codes)

    def different(pairs: list[Pair]) -> int:
        return len(np.unique(row_hashes([its for _, its in pairs], np.arange(rows))))

    if any(each.distinct >= _NEARLY_ALL * len(each.raw.codes) for each in key[0]):
        return key
    longer = list(key)
    while others and len(longer) < _MOST_PARTS:
        longer.append(best := max(others, key=lambda pair: different([*longer, pair])))
        others.remove(best)
        if different(longer) >= _NEARLY_ALL * rows:
            return longer if _most_rows_match(longer) else key
    return key


def _most_rows_match(key: list[Pair]) -> bool:
    """Tell a shop's weeks, which both tables have, from a customer's events, whose dates meet only by chance."""
    keys = JoinKeys(key)
    return bool(np.mean(KeyIndex(keys.theirs.texts).partners(keys.ours) >= 0) >= 0.8)

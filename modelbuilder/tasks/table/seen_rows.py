"""A fingerprint of each row that a run learnt from, so that such rows never count in a score on other data."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.hashes import number_bits, scrambled
from modelbuilder.data.selecting.examples import Examples
from modelbuilder.features.centres import centre_of
from modelbuilder.runtime.parsing.cells import ColumnRule, folded
from modelbuilder.runtime.parsing.dates import read_dates

_NEGLIGIBLE_CHANCE = 0.02
_STANDARD_ERRORS = 4


@dataclass
class SeenRows:
    """The fingerprints of the training rows' inputs and labels. Its fields are stored as the run's "seen" arrays."""

    fingerprints: np.ndarray  # Sorted.
    chance_share: np.ndarray  # One number: the share of new rows that will be like a training row by chance.
    centres: np.ndarray = field(default_factory=lambda: np.zeros(0))  # What is subtracted from each column's numbers.

    @classmethod
    def of(cls, examples: Examples, used: np.ndarray) -> "SeenRows":
        rows, columns = examples.rows[used], (*examples.inputs, examples.label)
        centres = [centre_of(column.numbers(rows)) if column.kind == "number" else 0.0 for column in columns]
        fingerprints = np.sort(_summed(map(_column_keys, columns, repeat(rows), centres)))
        return cls(fingerprints, np.array([examples.copies.chance_share]), np.array(centres))

    def matches(self, rules: Sequence[ColumnRule], values: Mapping[str, Any]) -> np.ndarray:
        """Mark the rows that equal a training row. `rules` are those of the inputs and then the label."""
        centred = zip(rules, chain(self.centres, repeat(0.0)), strict=False)
        fingerprints = _summed(_keys(rule.kind, values[rule.name], centre) for rule, centre in centred)
        places = np.searchsorted(self.fingerprints, fingerprints).clip(max=len(self.fingerprints) - 1)
        return self.fingerprints[places] == fingerprints

    def beyond_chance(self, matching: int, rows: int) -> bool:
        """Return whether the matches are training rows, and not new cases that coarse columns make alike."""
        share = float(self.chance_share[0])
        if share < _NEGLIGIBLE_CHANCE:
            return matching > 0
        # The share was itself measured, on the training rows, whose twins come in pairs.
        error = math.sqrt(share * (1 - share) * (1 / rows + 2 / len(self.fingerprints)))
        return matching / rows > share + _STANDARD_ERRORS * error


def _summed(columns: Iterable[np.ndarray]) -> np.ndarray:
    return sum((scrambled(keys, place) for place, keys in enumerate(columns)), np.zeros(1, np.uint64))


def _column_keys(column: Column, rows: np.ndarray, centre: float) -> np.ndarray:
    """Return what `_keys` would for the column's values, without making a string for each row."""
    if column.kind == "date":
        return number_bits(column.numbers(rows))
    if column.kind == "number":
        return _keys(column.kind, column.numbers(rows), centre)
    codes = column.codes(rows) + 1
    used = np.flatnonzero(np.bincount(codes)[1:])
    keys = np.zeros(codes.max() + 1, np.uint64)
    keys[np.append(0, used + 1)] = _keys(column.kind, ["", *column.spelled(used)])
    return keys[codes]


def _keys(kind: str, values: Any, centre: float = 0.0) -> np.ndarray:
    """Return a whole number for each value, which is the same in every file."""
    if kind == "number":
        with np.errstate(over="ignore"):  # Models see float32, and a file that was saved again may lose later digits.
            return number_bits((np.asarray(values) - centre).astype(np.float32))
    if kind == "date":
        return number_bits(read_dates(list(values), "ymd"))
    known = {text: _digest(folded(text) if kind == "category" else text) for text in set(values)}
    return np.array([known[text] for text in values], np.uint64)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())

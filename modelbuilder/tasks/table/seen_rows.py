"""A fingerprint of each row that a run learnt from, so that scoring knows such rows, and no score counts them.

Only the project holds them. In an export they would let anyone check a guess about who was in the training data.
"""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.hashes import cell_hashes, number_bits, scrambled
from modelbuilder.data.sampling import random_sample
from modelbuilder.data.selecting.examples import Examples
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.features.centres import centre_of
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.dates import read_dates
from modelbuilder.runtime.parsing.folding import folded
from modelbuilder.runtime.unfamiliar import beyond_chance

_STANDARD_ERRORS = 2.5
_SAMPLE_ROWS = 2_000
_LINKED_COLUMNS = 10  # Columns that go together make rows alike so much more often than independent ones would.


@dataclass
class SeenRows:
    """The fingerprints of the training rows' inputs and labels. Its fields are stored as the run's "seen" arrays."""

    fingerprints: np.ndarray  # Sorted.
    chance_share: np.ndarray  # One number: the share of new rows that will be like a training row by chance.
    centres: np.ndarray = field(default_factory=lambda: np.zeros(0))  # What is subtracted from each column's numbers.
    # The same two without the label. With the default chance, no match ever counts.
    inputs: np.ndarray = field(default_factory=lambda: np.zeros(1, np.uint64))
    input_chance_share: np.ndarray = field(default_factory=lambda: np.ones(1))

    @classmethod
    def of(cls, examples: Examples, used: np.ndarray) -> "SeenRows":
        rows, columns = examples.rows[used], (*examples.inputs, examples.label)
        centres = [centre_of(column.numbers(rows)) if column.kind == "number" else 0.0 for column in columns]
        inputs = _summed(map(_column_keys, examples.inputs, repeat(rows), centres))
        whole = inputs + scrambled(_column_keys(examples.label, rows, centres[-1]), len(examples.inputs))
        copies = examples.copies.units
        cases = inputs if copies is None else inputs[np.unique(copies[used], return_index=True)[1]]
        different, counts = np.unique(cases, return_counts=True)
        chance = max(examples.copies.chance_share, _unseen_chance(columns, rows))
        input_chance = max(counts[counts > 1].sum() / len(cases), _unseen_chance(examples.inputs, rows))
        return cls(np.sort(whole), np.array([chance]), np.array(centres), different, np.array([input_chance]))

    @classmethod
    def stored(cls, run: StoredRun) -> "SeenRows | None":
        arrays = run.arrays("seen")  # Format 1 kept no fingerprints.
        return cls(**arrays) if arrays else None

    def matches(self, rules: Sequence[ColumnRule], values: Mapping[str, Any]) -> np.ndarray:
        """Mark the rows that equal a training row. `rules` are those of the inputs and then the label."""
        return self._among(self.fingerprints, rules, values)

    def input_matches(self, rules: Sequence[ColumnRule], values: Mapping[str, Any]) -> np.ndarray:
        """Mark the rows whose inputs equal those of a training row."""
        return self._among(self.inputs, rules, values)

    def beyond_chance(self, matching: int, rows: int) -> bool:
        """Return whether the matches are training rows, and not new cases that coarse columns make alike."""
        return beyond_chance(matching, rows, self._at_most(self.chance_share))

    def inputs_beyond_chance(self, matching: int, rows: int) -> bool:
        return beyond_chance(matching, rows, self._at_most(self.input_chance_share))

    def _at_most(self, chance: np.ndarray) -> float:
        """Allow for the error of a share that was measured on the training rows, whose twins come in pairs."""
        share, rows = float(chance[0]), len(self.fingerprints)
        return min(1.0, share + _STANDARD_ERRORS * math.sqrt(2 * share * (1 - share) / rows) * (share * rows >= 1))

    def _among(self, known: np.ndarray, rules: Sequence[ColumnRule], values: Mapping[str, Any]) -> np.ndarray:
        centred = zip(rules, chain(self.centres, repeat(0.0)), strict=False)
        fingerprints = _summed(_keys(rule.kind, values[rule.name], centre) for rule, centre in centred)
        return known[np.searchsorted(known, fingerprints).clip(max=len(known) - 1)] == fingerprints


def _unseen_chance(columns: Sequence[Column], rows: np.ndarray) -> float:
    """Return a chance of matching that is too small for twins in training to show, from each column's own variety."""
    chance, sample = _LINKED_COLUMNS * float(len(rows)), rows[random_sample(len(rows), _SAMPLE_ROWS)]
    for column in columns:
        counts = np.unique_counts(cell_hashes(column, sample, 0)).counts
        chance *= float(counts @ (counts - 1)) / max(len(sample) * (len(sample) - 1), 1)
        if chance < 1e-12:
            break
    return min(chance, 2 / len(rows), 1.0)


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

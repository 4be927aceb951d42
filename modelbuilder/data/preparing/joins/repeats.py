"""Finds the related columns that only repeat a column of the data. Above all, that must not be the label."""

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.hashes import number_bits, scrambled
from modelbuilder.data.sampling import random_sample
from modelbuilder.runtime.parsing.folding import folded

_MOST_KEYS = 2_000
_SLIPS = 0.01
_BEYOND_CHANCE = 5


class Repeats:
    """Compares the two tables on some of the keys that both have."""

    def __init__(self, partners: np.ndarray, its_keys: np.ndarray, keys: int) -> None:
        shared = np.flatnonzero(np.bincount(partners[partners >= 0], minlength=keys))
        chosen = np.zeros(keys + 3, bool)  # The codes of rows without a partner count from the end.
        chosen[shared[random_sample(len(shared), _MOST_KEYS)]] = True
        self._rows, self._its_rows = np.flatnonzero(chosen[partners]), np.flatnonzero(chosen[its_keys])
        self._keys, self._its_keys = scrambled(partners[self._rows], 0), scrambled(its_keys[self._its_rows], 0)

    def is_copy(self, column: Column, its_column: Column) -> bool:
        """Return whether a lookup's column says just what the data's does, on the rows that have a partner."""
        if (values := self._comparable(column, its_column)) is None:
            return False
        return bool(np.isin(self._keys + values[0], self._its_keys + values[1]).all())

    def holds(self, label: Column, its_column: Column) -> bool:
        """Return whether the rows' own labels are among their related rows, far more often than by chance."""
        if (values := self._comparable(label, its_column)) is None:
            return False
        filled = ~label.is_missing(self._rows)
        keys, labels, theirs = self._keys[filled], values[0][filled], self._its_keys + values[1]
        # A table may hold only some of a key's rows, and then those that it has no room for are no evidence.
        unavoidable = _left_over(keys, self._its_keys[~its_column.is_missing(self._its_rows)])
        missed = _left_over(keys + labels, theirs) - unavoidable
        by_chance = _left_over(keys + np.random.default_rng(0).permutation(labels), theirs) - unavoidable
        return missed <= _SLIPS * len(keys) and by_chance >= _BEYOND_CHANCE * max(missed, 1)

    def _comparable(self, column: Column, its_column: Column) -> tuple[np.ndarray, np.ndarray] | None:
        if column.is_ordered != its_column.is_ordered:
            return None
        return _hashes(column, self._rows), _hashes(its_column, self._its_rows)


def _hashes(column: Column, rows: np.ndarray) -> np.ndarray:
    if column.is_ordered:
        return scrambled(number_bits(column.numbers(rows)), 1)
    texts, codes = np.unique(column.raw.codes[rows], return_index=True, return_inverse=True)[1:]
    return scrambled(np.array([hash(folded(text)) for text in column.values(rows[texts])], np.int64)[codes], 1)


def _left_over(ours: np.ndarray, theirs: np.ndarray) -> int:
    """Count those of ours that have no equal among theirs, where each of theirs can serve once."""
    values, counts = np.unique(ours, return_counts=True)
    theirs = np.sort(theirs)
    return int(np.maximum(counts - (theirs.searchsorted(values, "right") - theirs.searchsorted(values)), 0).sum())

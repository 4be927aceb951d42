"""Finds the new rows that only repeat earlier ones, given a hash of each row."""

from collections.abc import Sequence

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.hashes import number_bits, scrambled
from modelbuilder.runtime.unfamiliar import beyond_chance

_SELDOM = 0.01  # With a smaller share of twins than this, the columns tell the rows apart.
_STRETCHES = (8, 16, 32, 64)
_EXACT_WHOLE = 2.0**53
_DOUBTFUL_BITS = 20  # A file that was saved again may differ from the tenth digit on.


def hashes_by_value(columns: Sequence[Column]) -> tuple[np.ndarray, np.ndarray]:
    """Return a hash of each row that is the same however its values were written, and whether it has a blank."""
    hashes, blank = np.zeros(len(columns[0].raw.codes), np.uint64), np.zeros(len(columns[0].raw.codes), bool)
    for place, column in enumerate(map(_by_value, columns)):
        if column.is_ordered:
            values = column.text_values
            rounded = (number_bits(values) + np.uint64(1 << _DOUBTFUL_BITS - 1)) >> np.uint64(_DOUBTFUL_BITS)
            keys = np.where((values == np.floor(values)) | (column.kind == "date"), number_bits(values), rounded)
            words = np.flatnonzero(column.unreadable)
            keys[words] = words + 1
        else:
            keys = column.text_levels
        hashes += scrambled(keys, place)[column.raw.codes]
        blank |= column.is_missing() & ~column.unreadable[column.raw.codes]
    return hashes, blank


def _by_value(column: Column) -> Column:
    """Return ids that are all numbers as numbers, since another program may write 0042 as 42 or as 42.0."""
    if column.kind == "id" and (column.raw.blank | arrow.matches(column.raw.texts, r"^\s*\d+(\.0+)?\s*$")).all():
        numbers = column.as_kind("number")
        return column if (numbers.text_values >= _EXACT_WHOLE).any() else numbers
    return column


def repeated_rows(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Mark the new rows that are earlier rows again, and not new cases that coarse columns make alike."""
    matching, chance = paired_off(old, new), _twin_share(old)
    if not matching.any() or (len(old) == len(new) and matching.all()):
        return matching
    if chance > _SELDOM and (in_order := _in_repeated_stretches(old, new)).any():
        return in_order
    return matching if beyond_chance(int(matching.sum()), len(new), chance) else np.zeros(len(new), bool)


def paired_off(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Mark the new rows that equal an old one. Each old row stands for only one of them."""
    old, order = np.sort(old), np.argsort(new, kind="stable")
    ordered, marked = new[order], np.zeros(len(new), bool)
    earlier_twins = np.arange(len(new)) - ordered.searchsorted(ordered)
    marked[order] = earlier_twins < old.searchsorted(ordered, "right") - old.searchsorted(ordered)
    return marked


def _twin_share(hashes: np.ndarray) -> float:
    counts = np.unique_counts(hashes).counts
    return float(counts[counts > 1].sum() / max(len(hashes), 1))


def _in_repeated_stretches(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Mark the rows in stretches that the old rows have too, of a length that chance does not repeat among those."""
    for length in (each for each in _STRETCHES if each <= min(len(old) // 2, len(new))):
        if _twin_share(_stretch_hashes(old, length // 2)) < _SELDOM or length == _STRETCHES[-1]:
            known = _stretch_hashes(old, length)
            different, counts = np.unique_counts(known)
            starts = np.isin(_stretch_hashes(new, length), different[counts == 1])
            return np.convolve(starts, np.ones(length, int)) > 0
    return np.zeros(len(new), bool)


def _stretch_hashes(hashes: np.ndarray, length: int) -> np.ndarray:
    count = len(hashes) - length + 1
    return sum((scrambled(hashes[at : at + count], at) for at in range(length)), np.zeros(count, np.uint64))

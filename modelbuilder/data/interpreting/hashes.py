"""64-bit hashes of rows. A row's hash is the sum of its cells', so one column can be taken out of it again."""

from collections.abc import Sequence

import numpy as np

from modelbuilder.data.interpreting.column import Column

_MIX = np.uint64(0x9E3779B97F4A7C15)


def scrambled(values: np.ndarray, place: int) -> np.ndarray:
    """Return the hash of each whole number, as a cell of the column at this place."""
    hashes = values.astype(np.uint64) + np.uint64((place + 1) * int(_MIX) % 2**64)
    for shift in (32, 29):
        hashes ^= hashes >> np.uint64(shift)
        hashes *= _MIX
    return hashes ^ (hashes >> np.uint64(32))


def number_bits(numbers: np.ndarray) -> np.ndarray:
    """Return whole numbers that are equal where these are, with one for all blanks and one for both zeros."""
    return np.where(np.isnan(numbers), np.nan, numbers.astype(np.float64) + 0.0).view(np.uint64)


def cell_hashes(column: Column, rows: np.ndarray, place: int) -> np.ndarray:
    """Return the hashes of cells, which hold only within one dataset, since categories and texts go by their codes."""
    return scrambled(number_bits(column.numbers(rows)) if column.is_ordered else column.codes(rows), place)


def row_hashes(columns: Sequence[Column], rows: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(rows), np.uint64)
    for place, column in enumerate(columns):
        hashes += cell_hashes(column, rows, place)
    return hashes


def first_of_each(keys: np.ndarray) -> np.ndarray:
    """Return for each row the position of the first row with its key."""
    order = np.argsort(keys)
    starts = np.flatnonzero(np.append(True, keys[order[1:]] != keys[order[:-1]]))
    firsts = np.empty(len(keys), np.int64)
    firsts[order] = np.minimum.reduceat(order, starts).repeat(np.diff(starts, append=len(keys)))
    return firsts

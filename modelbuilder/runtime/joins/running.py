"""Summaries that run along rows which are sorted by key and date: each covers a row and the earlier ones of its key."""

import numpy as np

_LONG = 64  # A key with more rows is worth a numpy call of its own.
_EXACT = 2.0**53


def running_sums(values: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Start again at each key. Differences of one long sum would let one key's large numbers blur the others'."""
    if np.abs(values).sum() < _EXACT and (values == np.rint(values)).all():  # Then nothing is blurred.
        sums = np.cumsum(values)
        return sums - np.append(0, sums)[starts].repeat(sizes)
    sums, long = values.copy(), sizes > _LONG
    for start, size in zip(starts[long].tolist(), sizes[long].tolist(), strict=True):
        np.cumsum(values[start : start + size], out=sums[start : start + size])
    starts, sizes = starts[~long], sizes[~long]
    for step in range(1, int(sizes.max(initial=0))):
        starts, sizes = starts[sizes > step], sizes[sizes > step]
        sums[starts + step] += sums[starts + step - 1]
    return sums


def last_filled(filled: np.ndarray) -> np.ndarray:
    """Return the position of the last filled row so far, or -1. It may belong to an earlier key."""
    return np.maximum.accumulate(np.where(filled, np.arange(len(filled), dtype=np.int32), -1))


def running_commonest(codes: np.ndarray, values: int, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the commonest code so far, and of those that tie the lowest. Code 0 is blank, and wins only alone."""
    start_of_row = starts.repeat(sizes)
    order = np.argsort(codes.astype(np.min_scalar_type(values)), kind="stable")
    is_first = np.ones(len(codes), bool)
    is_first[1:] = (np.diff(codes[order]) != 0) | (np.diff(start_of_row[order]) != 0)
    times_seen = np.empty(len(codes), np.int64)
    times_seen[order] = np.arange(1, len(codes) + 1) - last_filled(is_first)
    # A key's standings all lie above those of the keys before it, so one running maximum serves them all.
    standing = (2 * start_of_row + times_seen * (codes > 0)) * values + (values - 1 - codes)
    return (values - 1 - np.maximum.accumulate(standing) % values).astype(np.int32)

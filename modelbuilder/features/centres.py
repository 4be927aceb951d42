"""Moves numbers that lie far from zero towards it, since float32 keeps only their first seven digits."""

import math

import numpy as np

_FAR = 1_000  # Numbers this many spreads from zero keep under four digits of what tells them apart.
_SAMPLE_ROWS = 20_000


def centre_of(numbers: np.ndarray) -> float:
    """Return what to subtract before the cast to float32, which is 0 for most columns. It is round, and so no cell."""
    some = numbers[:: len(numbers) // _SAMPLE_ROWS + 1]
    some = np.sort(some[np.abs(some) < 1e30])
    if np.all(some == some.astype(np.float32)):
        return 0.0
    middle = float(some[len(some) // 2])
    distances = np.abs(some[some != middle] - middle)
    spread = float(np.median(distances)) if len(distances) else math.inf
    return round(middle, -math.ceil(math.log10(10 * spread))) if abs(middle) > _FAR * spread else 0.0

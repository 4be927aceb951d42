"""What training learns about a column, so that cells that are written another way are read as they were meant."""

import decimal

import numpy as np

from modelbuilder.data.cells import Cells

_SAMPLE = 2_000
_ROUND_DOWN, _ROUND_UP = (decimal.Context(2, way) for way in (decimal.ROUND_FLOOR, decimal.ROUND_CEILING))


def usual_range(numbers: np.ndarray, cells: Cells) -> tuple[float, ...]:
    """The 5th and 95th percentile of the rows, given the number of each text, rounded outwards to two digits."""
    some = numbers[cells.codes[:: len(cells.codes) // _SAMPLE | 1]]
    if len(some := some[np.isfinite(some)]) < _SAMPLE / 20 < len(cells.codes) / 40:  # The sample met few values.
        some = numbers[np.isfinite(numbers)]
    if not len(some):
        return ()
    some = np.sort(some.clip(-1e300, 1e300))
    low, high = (repr(float(some[place])) for place in (len(some) // 20, -1 - len(some) // 20))
    return float(_ROUND_DOWN.create_decimal(low)), float(_ROUND_UP.create_decimal(high))

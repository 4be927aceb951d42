"""A short cut for the commonest column of all: decimals as programs write them, which leave nothing to decide."""

import re

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.data.reading.cells import Cells

_DIGITS_AND_MARKS = b"0123456789.-"
_EXPONENT = b"eE+"
_LONGEST = 40
_WITNESSES = 8
_SURELY_DECIMAL = re.compile(r"^-?0\.\d|\d{4}\.\d|\.(?:\d\d?|\d{4,})$|\.\d+[eE]")


def plain_decimals(cells: Cells) -> np.ndarray | None:
    """Return the number of each text, with NaN for an empty one, or None if the column needs a closer look."""
    offsets, data = arrow.to_bytes(cells.texts)
    if data[:_LONGEST].tobytes().translate(None, _DIGITS_AND_MARKS + _EXPONENT):
        return None
    lengths, others = offsets[1:] - offsets[:-1], data.tobytes().translate(None, _DIGITS_AND_MARKS)
    if not len(data) or lengths.max() > _LONGEST or others.translate(None, _EXPONENT):
        return None
    if others and arrow.matches(cells.texts, r"[eE][+-]?\d{4}|\.[eE]").any():  # Arrow reads more than the runtime.
        return None
    try:
        numbers = arrow.floats(arrow.changed(cells.texts, lengths == 0, lambda _: "nan"))
    except pa.ArrowInvalid:
        return None
    # A column of mainly whole numbers could be codes, ids or dates.
    fractions = (numbers > np.floor(numbers)).nonzero()[0]
    if cells.counts[fractions].sum() * 2 < cells.counts @ (lengths > 0) or np.isinf(numbers).any():
        return None
    # It takes one such as 0.5 or 12.34 to show that 1.234 is no thousand.
    witnesses = (cells.texts[place].as_py() for place in fractions[:_WITNESSES].tolist())
    return numbers if any(map(_SURELY_DECIMAL.search, witnesses)) else None

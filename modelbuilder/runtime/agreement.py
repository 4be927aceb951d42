"""Whether two sets of predictions are the same, up to rounding."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

Answer = Mapping[str, Any]


def largest_difference(expected: Sequence[Answer], actual: Sequence[Answer], tolerance: float) -> float:
    """Infinite if a row, an output or a class differs. Answers for classes must include their probabilities."""
    if len(expected) != len(actual):
        return math.inf
    return max((_difference(*pair, tolerance) for pair in zip(expected, actual, strict=True)), default=0.0)


def _difference(expected: Answer, actual: Answer, tolerance: float) -> float:
    if expected.keys() != actual.keys() or None in (*expected.values(), *actual.values()):
        return math.inf
    wanted, given = expected["prediction"], actual["prediction"]
    if isinstance(wanted, str) and wanted != given:
        # Rounding may settle an exact tie either way.
        gap = expected[f"probability:{wanted}"] - expected.get(f"probability:{given}", math.inf)
        if abs(gap) > tolerance:
            return math.inf
    gaps = [abs(value - actual[name]) for name, value in expected.items() if not isinstance(value, str)]
    return math.inf if any(map(math.isnan, gaps)) else max(gaps)

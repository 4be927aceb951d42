"""Checks that two sets of predictions are the same, up to rounding."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from .schema import Schema

Answers = Sequence[Mapping[str, Any]]


def largest_difference(expected: Answers, actual: Answers, schema: Schema, tolerance: float) -> float:
    """Return the largest gap between two numbers, or infinity if anything else differs. Give every output column."""
    if len(expected) != len(actual):
        return math.inf
    prefixes = {output.name: output.score_prefix for output in schema.outputs if output.score_prefix}
    scales, gaps = {output.name: output.scale for output in schema.outputs if output.scale}, [0.0]
    for wanted, given in zip(expected, actual, strict=True):
        if wanted.keys() != given.keys() or all(value is None for value in given.values()):
            return math.inf
        for name in (name for name in wanted if wanted[name] != given[name]):
            if name in prefixes:  # Rounding may settle an exact tie either way.
                first, second = (wanted.get(f"{prefixes[name]}{each[name]}") for each in (wanted, given))
                gaps.append(0.0 if _gap(first, second) <= tolerance else math.inf)
            else:
                gaps.append(_gap(wanted[name], given[name]) / scales.get(name, 1.0))
    return max(gaps)


def _gap(first: Any, second: Any) -> float:
    are_numbers = isinstance(first, int | float) and isinstance(second, int | float)
    return abs(first - second) if are_numbers and not math.isnan(first - second) else math.inf

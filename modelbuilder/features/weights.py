"""Models and features are stored as named plain arrays. A prefix tells their parts apart, as in "0/bias"."""

from collections.abc import Mapping

import numpy as np

Weights = dict[str, np.ndarray]


def text_array(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)


def under(prefix: str | int, part: Mapping[str, np.ndarray]) -> Weights:
    return {f"{prefix}/{name}": array for name, array in part.items()}


def part_of(weights: Weights, prefix: str | int) -> Weights:
    """Return what was stored `under` this prefix."""
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in weights.items() if name.startswith(start)}

"""A trained model as named plain arrays. Its parts are told apart by a prefix, as in "0/bias"."""

from collections.abc import Mapping

import numpy as np

Weights = dict[str, np.ndarray]


def under(prefix: str | int, part: Mapping[str, np.ndarray]) -> Weights:
    return {f"{prefix}/{name}": array for name, array in part.items()}


def part_of(weights: Weights, prefix: str | int) -> Weights:
    """What was stored `under` this prefix."""
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in weights.items() if name.startswith(start)}

"""Samples of rows, as ascending positions that are the same every time."""

import numpy as np


def random_sample(count: int, most: int) -> np.ndarray:
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def even_sample(classes: np.ndarray, most: int) -> np.ndarray:
    """Return about `most` positions. Large classes are thinned, so that rare ones stay whole."""
    if len(classes) <= most:
        return np.arange(len(classes))
    counts = np.bincount(classes)
    ascending = np.sort(counts)
    # This is the number of rows for each class, if all the classes that are smaller than that are taken whole.
    each = np.max((most - np.cumsum(ascending) + ascending) / np.arange(len(counts), 0, -1))
    chances = (each / np.maximum(counts, 1)).astype(np.float32)
    return np.flatnonzero(np.random.default_rng(0).random(len(classes), np.float32) < chances[classes])

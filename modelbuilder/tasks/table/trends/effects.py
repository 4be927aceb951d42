"""A simple account of what the other columns do to the label, so that it is not mistaken for a trend."""

import numpy as np

MAX_WIDTH = 160
_ROWS_A_WEIGHT = 8
_FEW_VALUES, _BINS = 31, 6
_MOST_COLUMNS = 300  # That are looked at.


def effect_columns(numbers: np.ndarray, categories: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return a linear model's columns: 1, and the numbers and flags for bins and levels that say most of the label."""
    room = min(MAX_WIDTH, len(labels) // _ROWS_A_WEIGHT)
    numbers, categories = numbers[:, :_MOST_COLUMNS], categories[:, :_MOST_COLUMNS]
    binned = [(_bins(column), column) for column in numbers.T] + [(codes, None) for codes in categories.T]
    binned.sort(key=lambda each: -explained_share(each[0], labels))
    blocks = [np.ones((len(labels), 1))]
    for codes, values in binned[:room]:
        counts = np.bincount(codes)
        commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= _ROWS_A_WEIGHT // 2)]
        levels = commonest[1 : 1 + max(1, 2 * room // 3)]  # The first is the constant's.
        if values is not None and len(np.unique(values)) > 2:
            blocks.append(_scaled(values)[:, None])
            room -= 1
        blocks.append(codes[:, None] == levels)
        if (room := room - len(levels)) <= 0:
            break
    return np.hstack(blocks, dtype=np.float64)


def explained_share(codes: np.ndarray, values: np.ndarray) -> float:
    """Return the share of the values' variance that lies between the codes, beyond what chance gives."""
    counts, centred = np.bincount(codes), values - values.mean()
    between = (np.square(np.bincount(codes, centred)) / np.maximum(counts, 1)).sum()
    return between / max(centred @ centred, 1e-300) - np.count_nonzero(counts) / len(codes)


def _bins(column: np.ndarray) -> np.ndarray:
    """Return a code for each value or, if there are many, for its bin. Blanks have a code of their own."""
    values = column[~np.isnan(column)]
    edges = np.unique(values)
    if len(edges) > min(_FEW_VALUES, max(2, len(column) // _ROWS_A_WEIGHT**2)):
        edges = np.quantile(values, np.linspace(0, 1, 2 + min(_BINS - 1, len(column) // 200))[1:])
    return np.searchsorted(edges, column)


def _scaled(column: np.ndarray) -> np.ndarray:
    low, high = np.nanquantile(column.astype(np.float64), [0.01, 0.99])
    span = (high - low) or 1.0
    return np.nan_to_num(np.clip((column - (low + high) / 2) / span * 4, -6, 6))

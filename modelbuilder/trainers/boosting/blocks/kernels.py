"""The compiled loops that pass over all rows for every tree. They check nothing."""

import numpy as np

from modelbuilder.trainers.sdca.compiler import kernel

BLANK = 255  # The bin of a missing value.
TALLIES = 4  # Neighbouring rows add to sums of their own, so that none waits for the one before it.
_CACHED_ROWS = 8192


@kernel
def find_bins(matrix: np.ndarray, edges: np.ndarray, bins: np.ndarray, first_row: int) -> None:
    """Count the edges below each cell, into `bins` [columns, rows]. Each column has 255 ascending edges."""
    for row in range(len(matrix)):
        for column in range(len(edges)):
            value, below = matrix[row, column], 0
            for step in (128, 64, 32, 16, 8, 4, 2, 1):
                below += step * (edges[column, below + step - 1] < value)
            bins[column, first_row + row] = below if value == value else BLANK


@kernel
def find_leaves(
    bins: np.ndarray, columns: np.ndarray, cuts: np.ndarray, blank_left: np.ndarray, left: np.ndarray, found: np.ndarray
) -> None:
    """Find each row's leaf by making the splits in the order in which LightGBM made them.

    Split n moves some rows of one leaf to the new leaf n + 1. That takes many times the steps of a walk down the tree,
    but they are on bytes and have no branches, so that one instruction serves dozens of rows.
    """
    for start in range(0, len(found), _CACHED_ROWS):
        leaves = found[start : start + _CACHED_ROWS]
        for row in range(len(leaves)):
            leaves[row] = 0
        for split in range(len(columns)):
            child = left[split]
            while child >= 0:
                child = left[child]
            old, new, cells = np.uint8(~child), np.uint8(split + 1), bins[columns[split]][start : start + _CACHED_ROWS]
            shift = blank_left[split]  # Adding 1 wraps a blank round to the lowest byte.
            cut = np.uint8(cuts[split] + shift)
            for row in range(len(leaves)):
                leaves[row] = new if (leaves[row] == old) & (np.uint8(cells[row] + shift) > cut) else leaves[row]


@kernel
def add_up(groups: np.ndarray, slopes: np.ndarray, curvatures: np.ndarray, sums: np.ndarray) -> None:
    """Add each row's slope and curvature to those of its group, in `sums` [TALLIES, groups, 2]."""
    for row in range(len(slopes)):
        sums[row % TALLIES, groups[row], 0] += slopes[row]
        sums[row % TALLIES, groups[row], 1] += curvatures[row]


@kernel
def add_steps(groups: np.ndarray, steps: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(scores)):
        scores[row] += steps[groups[row]]

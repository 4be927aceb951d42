"""The trees' inputs as one byte for each cell. No more than a batch of the rows is ever held as floats."""

from typing import Any

import numpy as np

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.boosting.blocks import ENCODING_CELLS
from modelbuilder.trainers.boosting.blocks.kernels import BLANK, find_bins, find_leaves
from modelbuilder.trainers.boosting.forest import rounded_down
from modelbuilder.trainers.boosting.inputs import fit_inputs
from modelbuilder.trainers.boosting.library import lightgbm
from modelbuilder.trainers.contract import TrialControl, check_stop

MOST_BINS = 254
_EDGE_ROWS = 100_000
_BATCH_CELLS = 2_000_000
_AS_FLOATS = np.append(np.arange(BLANK), np.nan).astype(np.float32)
_BINS_AS_GIVEN = {"min_data_in_bin": 1, "feature_pre_filter": False, "enable_bundle": False, "is_enable_sparse": False}


class BinnedRows:
    """Holds the shuffled training rows, and then the validation rows, in the order of `rows`."""

    def __init__(self, arrays: TrainingArrays, fold: int, pairs: np.ndarray, seed: int, control: TrialControl) -> None:
        training = arrays.shuffled(fold)
        self.training_count, self.rows = len(training), np.concatenate([training, arrays.validation(fold)])
        self.encoded_count = min(len(training), max(_EDGE_ROWS, ENCODING_CELLS // arrays.summary.columns))
        self.inputs, matrix = fit_inputs(arrays, training[: self.encoded_count], pairs, seed)
        self.edges = np.stack([_edges(column) for column in matrix[:_EDGE_ROWS].T])
        self.bins = np.empty((len(self.edges), len(self.rows)), np.uint8)
        self.batch_rows = max(1, _BATCH_CELLS // len(self.edges))
        find_bins(np.ascontiguousarray(matrix), self.edges, self.bins, 0)
        del matrix
        for start in range(self.encoded_count, len(self.rows), self.batch_rows):
            check_stop(control)
            batch = self.inputs.matrix(arrays, self.rows[start : start + self.batch_rows])
            find_bins(np.ascontiguousarray(batch), self.edges, self.bins, start)
        self.has_blanks = self.bins[:, : self.training_count].max(axis=1) == BLANK

    def dataset(self, parameters: dict[str, Any], control: TrialControl) -> Any:
        """Return the training rows as LightGBM's data set, whose values and bins are these bins."""
        counts = 1 + np.isfinite(self.edges).sum(axis=1)
        counts[0] = max(counts[0], 2)  # LightGBM fails if every column has only one bin.
        every_bin = np.vstack([np.arange(MOST_BINS)[:, None] % counts, np.where(self.has_blanks, np.nan, 0)])
        parameters = parameters | _BINS_AS_GIVEN
        example = lightgbm.Dataset(every_bin, params=parameters)
        return lightgbm.Dataset(_Batches(self, control), reference=example, params=parameters).construct()

    def place(self, tree: dict[str, np.ndarray], leaves: np.ndarray) -> dict[str, np.ndarray]:
        """Write each row's leaf into `leaves`. Return the tree with its splits on values in place of bins."""
        columns, cuts = tree["feature"], np.clip(tree["threshold"], 0, MOST_BINS).astype(np.uint8)
        thresholds = rounded_down(self.edges[columns, cuts])
        # As in any other forest, a column that had no blanks in training reads a blank as 0.
        blank_left = np.where(self.has_blanks[columns], tree["nan_left"], thresholds >= 0).astype(np.uint8)
        find_leaves(self.bins, columns, cuts, blank_left, tree["left"], leaves)
        return tree | {"threshold": thresholds, "nan_left": blank_left}


class _Batches(lightgbm.Sequence):
    def __init__(self, binned: BinnedRows, control: TrialControl) -> None:
        self._bins, self._control = binned.bins[:, : binned.training_count], control
        self.batch_size = binned.batch_rows

    def __len__(self) -> int:
        return self._bins.shape[1]

    def __getitem__(self, rows: Any) -> np.ndarray:
        check_stop(self._control)
        return _AS_FLOATS[np.ascontiguousarray(self._bins[:, rows].T)]


def _edges(column: np.ndarray) -> np.ndarray:
    """Return edges that lie between the values and part them into bins of like size, padded with infinity."""
    values, counts = np.unique(column[~np.isnan(column)].astype(np.float64), return_counts=True)
    middles = (values[:-1] + values[1:]) / 2
    if len(values) > MOST_BINS:
        filled = np.cumsum(np.minimum(counts, len(column) // MOST_BINS))  # A common value needs only one bin.
        middles = middles[np.flatnonzero(np.diff((filled - 1) * MOST_BINS // filled[-1]))]
    return np.pad(rounded_down(middles), (0, BLANK - len(middles)), constant_values=np.inf)

"""The rows that judge a run's models."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from modelbuilder.engine.evaluation import Truth
from modelbuilder.trainers.losses import log_softmax

FoldScores = Mapping[int, np.ndarray]


@dataclass
class HeldOutRows:
    """In the order of the file. Its fields are stored as the run's "rows" arrays."""

    rows: np.ndarray  # Indices into the dataset.
    row_numbers: np.ndarray
    folds: np.ndarray
    target: np.ndarray
    weights: np.ndarray  # The user's, for scores.
    loss_weights: np.ndarray  # With class balancing, for the search.
    guess: np.ndarray  # The baseline's one prediction: a number, or each class's share.
    offset: np.ndarray  # One number, taken off a label far from zero, which float32 scores could not follow.
    units: np.ndarray | None = None  # Copies of a row, or rows of a group, share a number. None: each stands alone.

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in vars(self).items() if array is not None}

    def truth(self, positions: np.ndarray) -> Truth:
        units = None if self.units is None else self.units[positions]
        return Truth(self.target[positions], self.guess, self.weights[positions], units)

    @property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1

    def positions(self, folds: Collection[int]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.folds, list(folds)))

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        """Scores as values or probabilities."""
        return np.exp(log_softmax(scores)) if scores.shape[1] > 1 else scores[:, 0].astype(np.float64) + self.offset

    def gather(self, scores: FoldScores, folds: Collection[int]) -> np.ndarray:
        """The scores of the rows at `positions(folds)`."""
        owners = self.folds[self.positions(folds)]
        gathered = np.empty((len(owners), len(self.guess)), np.float32)
        for fold in folds:
            gathered[owners == fold] = scores[fold]
        return gathered

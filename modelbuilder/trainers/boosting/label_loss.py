"""The log loss of a yes or no for each label, which LightGBM lacks. With it, all labels' trees share one data set."""

from typing import Any

import numpy as np

from modelbuilder.trainers.objectives import EachLabel


class LabelLoss:
    """A custom objective for LightGBM. The sums of the trees are added to `offsets`."""

    def __init__(self, target: np.ndarray, weights: np.ndarray) -> None:
        self.offsets = EachLabel().first_scores(target)
        # LightGBM keeps each output's rows together.
        self._target, self._weights = np.asfortranarray(target), weights[:, None]

    def __call__(self, sums: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the loss's slope and its curvature for each row and label."""
        chances = 1 / (1 + np.exp(-np.maximum(sums.astype(np.float32) + self.offsets, -80)))
        return self._weights * (chances - self._target), self._weights * chances * (1 - chances)

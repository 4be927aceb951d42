"""One model's values: those of its trees' leaves, and an offset for each level of the larger categories."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from modelbuilder.trainers.boosting.blocks.kernels import TALLIES, add_steps, add_up
from modelbuilder.trainers.boosting.blocks.losses import differentiate, first_scores

_CACHED_SCORES = 32_768
_LEVEL_RATE = 0.5


@dataclass
class LeafFit:
    """It learns from the first `count` rows, and keeps the scores of the others too."""

    parameters: dict[str, Any]  # LightGBM's.
    labels: np.ndarray  # [outputs, rows]
    row_weights: np.ndarray | None
    count: int
    levels: dict[int, np.ndarray]  # By category column: its offsets [levels, outputs].
    values: list[np.ndarray] = field(default_factory=list)  # For each tree.

    def __post_init__(self) -> None:
        weights = None if self.row_weights is None else self.row_weights[: self.count]
        self._first = first_scores(self.parameters, self.labels[:, : self.count], weights).astype(np.float32)
        self.scores = np.repeat(self._first[:, None], self.labels.shape[1], axis=1)
        self.slopes, self.curvatures = np.empty((2, len(self.labels), self.count), np.float32)

    def renew_slopes(self) -> None:
        size = max(256, _CACHED_SCORES // len(self.labels))
        for start in range(0, self.count, size):
            rows = slice(start, min(start + size, self.count))
            slopes, curvatures = self.slopes[:, rows], self.curvatures[:, rows]
            differentiate(self.parameters, self.scores[:, rows], self.labels[:, rows], slopes, curvatures)
            if self.row_weights is not None:
                slopes *= self.row_weights[rows]
                curvatures *= self.row_weights[rows]

    def sums(self, output: int, groups: np.ndarray, size: int, rows: slice = slice(None)) -> np.ndarray:
        """Return the summed slopes and curvatures [size, 2] of each group's rows."""
        sums = np.zeros((TALLIES, size, 2))
        add_up(groups[rows], self.slopes[output, rows], self.curvatures[output, rows], sums)
        return sums.sum(axis=0)

    def add_tree(self, output: int, leaves: np.ndarray, sums: np.ndarray, rate: float) -> None:
        most = self.parameters.get("max_delta_step", np.inf)
        newton = -sums[:, 0] / (sums[:, 1] + self.parameters["lambda_l2"])
        values = (rate * newton.clip(-most, most)).astype(np.float32)
        add_steps(leaves, values, self.scores[output])
        is_first = len(self.values) < len(self._first)
        self.values.append(values + self._first[output] if is_first else values)

    def adjust_levels(self, column: int, codes: np.ndarray) -> None:
        """Move each level's offset towards what its rows still lack. Trees cannot part the levels that share a bin.

        The offsets are drawn towards 0 by as much as noise would explain of their spread.
        """
        self.renew_slopes()
        offsets = self.levels[column].copy()
        for output, own in enumerate(offsets.T):
            slopes, curvatures = self.sums(output, codes, len(own)).T
            pulls, total = curvatures * own - slopes, max(curvatures.sum(), 1e-30)
            noise = max(float(self.slopes[output] @ self.slopes[output]) / total, 1e-30)
            seen = curvatures > 0
            spread = max((pulls[seen] ** 2 / curvatures[seen] - noise).sum() / total, 1e-12 * noise)
            steps = (_LEVEL_RATE * (pulls / (curvatures + noise / spread) - own)).clip(-1, 1).astype(np.float32)
            add_steps(codes, steps, self.scores[output])
            own += steps
        self.levels = self.levels | {column: offsets}  # The best round may still hold the earlier ones.

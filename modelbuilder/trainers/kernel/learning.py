"""Learns the likeness and the noise under which the labels are likeliest, from one small block of rows at a time.

A step then costs the same however many rows there are. Blocks of random rows show the broad shape, and blocks of
neighbours the detail.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from modelbuilder.trainers.contract import TrialControl, check_stop
from modelbuilder.trainers.kernel.factors import inverse_root
from modelbuilder.trainers.kernel.likeness import (
    HIGHS,
    LOWS,
    ROUGH,
    ROUNDED_TIP,
    SMOOTH,
    Likeness,
    falloff,
    squared_distances,
)

RATE = 0.15
BLOCK_ROWS = 256
NEIGHBOURS_AMONG = 3000  # Rows.
MOST_NUMBERS_MIXED = 40
LEAST_NOISE = 1e-4  # As a share of the parts' variance. Single precision needs it.
_ROW_WEIGHT_LIMITS = (1e-4, 30.0)  # A row's noise is divided by its weight, and must stay within single precision.
_STILL = 0.3  # A gradient below this is mostly chance, and moves its parameter slowly.
Parameters = dict[str, np.ndarray]


class LikenessLearner:
    """All parameters but the mixes are logarithms, and a prior draws most of them towards 0.

    A coordinate's scale is the product of its part's, its column's, that of both together, and its level's. So a
    column with little evidence stays like the others, and a rare level like the rest of its column.
    """

    def __init__(self, columns: np.ndarray, numbers: int, settings: Mapping[str, Any]) -> None:
        self._columns, self._settings, count = columns, settings, columns.max() + 1
        self._is_level = np.bincount(columns)[columns] > 1
        mixed = numbers if settings["mix"] and numbers <= MOST_NUMBERS_MIXED else 0
        self._values: Parameters = {
            "part": np.log(np.array([0.5, settings["detail"]]) / np.sqrt(count)),
            "column": np.zeros(count),
            "column in part": np.zeros((2, count)),
            "level": np.zeros((2, len(columns))),
            "stretch": np.zeros((numbers, len(LOWS))),
            "mix": np.zeros((2, mixed, mixed)),
            "variance": np.log([1.0, 0.2]),
            "noise": np.log([0.2]),
        }
        freedom = settings["freedom"]
        self._spreads = {"part": np.inf, "noise": np.inf, "variance": 2.0, "stretch": settings["stretch"]}
        self._spreads |= {"column": freedom, "column in part": freedom, "level": 0.7 * freedom}
        self._spreads["mix"] = settings["mix"] / np.sqrt(mixed or 1)

    @property
    def likeness(self) -> Likeness:
        values = self._values
        scales = values["part"][:, None] + (values["column"] + values["column in part"])[:, self._columns]
        mixes = values["mix"] + np.eye(values["mix"].shape[1])
        fields = np.exp(values["stretch"]), mixes, np.exp(scales + values["level"]), np.exp(values["variance"])
        return Likeness(*(each.astype(np.float32) for each in fields))

    @property
    def noise(self) -> float:
        least = self._settings["least_noise"] + LEAST_NOISE * np.exp(self._values["variance"]).sum()
        return float(np.exp(self._values["noise"][0]) + least)

    def learn(
        self, points: np.ndarray, labels: np.ndarray, weights: np.ndarray, seed: int, control: TrialControl
    ) -> None:
        """Take Adam's steps. `labels` is a standardised matrix, whose columns share the likeness."""
        random, steps = np.random.default_rng(seed), self._settings["steps"]
        weights = weights.clip(*_ROW_WEIGHT_LIMITS)
        means, squares = ({name: np.zeros_like(each) for name, each in self._values.items()} for _ in range(2))
        for step in range(1, steps + 1):
            check_stop(control)
            block = self._block(points, random, of_neighbours=step % 2 == 1 and step > steps / 4)
            evidence = len(points) / len(block) * np.sqrt(labels.shape[1])
            for name, gradient in self.gradients(points[block], labels[block], weights[block]).items():
                if spread := self._spreads[name]:
                    gradient = evidence * gradient + self._values[name] / spread**2
                    means[name] += 0.2 * (gradient - means[name])
                    squares[name] += 0.05 * (np.square(gradient) - squares[name])
                    move = means[name] / (1 - 0.8**step) / (np.sqrt(squares[name] / (1 - 0.95**step)) + _STILL)
                    pace = spread / 2 if name == "mix" else min(1, 1.2 * spread)
                    self._values[name] -= RATE * min(1, 2 * (1.02 - step / steps)) * pace * move

    def _block(self, points: np.ndarray, random: np.random.Generator, of_neighbours: bool) -> np.ndarray:
        rows = random.choice(len(points), min(len(points), NEIGHBOURS_AMONG), replace=False)
        if not of_neighbours or len(rows) <= BLOCK_ROWS:
            return rows[:BLOCK_ROWS]
        likeness = self.likeness
        placed = likeness.placed(likeness.stretched(points[rows]), ROUGH)
        return rows[np.argpartition(np.square(placed - placed[0]).sum(axis=1), BLOCK_ROWS)[:BLOCK_ROWS]]

    def gradients(self, points: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Parameters:
        """Return the gradients of these rows' negative log likelihood, for one column of labels on average."""
        likeness, numbers = self.likeness, len(self._values["stretch"])
        stretched = likeness.stretched(points)
        stretched -= stretched.mean(axis=0)
        placed = np.stack([likeness.placed(stretched, part) for part in (SMOOTH, ROUGH)])
        squared = [squared_distances(each, each).astype(np.float32) for each in placed.astype(np.float64)]
        parts = [variance * falloff(part, squared[part]) for part, variance in enumerate(likeness.variances)]
        root = inverse_root(parts[SMOOTH] + parts[ROUGH] + np.diag(self.noise / weights))
        inverse = root.T @ root
        pulls = inverse @ labels
        by_covariance = (inverse - pulls @ pulls.T / labels.shape[1]) / 2
        by_size = [by_covariance * each for each in parts]
        by_point = np.empty_like(placed)
        for part, pushes in enumerate([by_size[SMOOTH], by_size[ROUGH] / np.sqrt(squared[ROUGH] + ROUNDED_TIP)]):
            by_point[part] = 2 * (pushes @ placed[part] - pushes.sum(axis=1)[:, None] * placed[part])
        by_scale = (by_point * placed).sum(axis=1)
        by_column = np.stack([np.bincount(self._columns, each) for each in by_scale])
        by_number, mixed = (by_point * likeness.scales[:, None, :])[:, :, :numbers], likeness.mixes.shape[1]
        by_mix = stretched[:, :mixed].T @ by_number[:, :, :mixed]
        by_number[:, :, :mixed] = by_number[:, :, :mixed] @ likeness.mixes.mT
        pieces = points[:, :numbers, None].clip(LOWS, HIGHS)
        return {
            "part": by_scale.sum(axis=1),
            "column": by_column.sum(axis=0),
            "column in part": by_column,
            "level": by_scale * self._is_level,
            "stretch": np.einsum("rn,rnp->np", by_number.sum(axis=0), pieces) * likeness.stretches,
            "mix": by_mix,
            "variance": np.array([each.sum() for each in by_size]),
            "noise": np.exp(self._values["noise"]) * (np.diag(by_covariance) / weights).sum(),
        }

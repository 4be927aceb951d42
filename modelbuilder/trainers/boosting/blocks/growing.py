"""Has LightGBM find each tree's splits on the next block of the rows, and makes the blocks larger as need be.

While much is left to learn, an eighth of the rows shows the same splits as all do, in a fraction of the time. Later, a
small block shows mostly noise. The other rows tell which is the case, by how much of a tree's gain they bear out.
"""

import math
from typing import Any

import numpy as np

from modelbuilder.trainers.boosting.blocks import MOST_BLOCKS
from modelbuilder.trainers.boosting.forest import parse_forest
from modelbuilder.trainers.boosting.library import lightgbm

FEWEST_ROWS = 60_000
MOST_ROWS = 2_500_000  # A tree on more would keep Stop waiting.
LEAST_BORNE_OUT = 0.15
_TREES_REMEMBERED = 15
_PASSES_OVER_ALL_ROWS = 0.3  # What a tree costs apart from its splits, against finding those on all rows.


class BlockGrower:
    def __init__(self, dataset: Any, parameters: dict[str, Any]) -> None:
        self._dataset, self._parameters, self._rows = dataset, parameters, dataset.num_data()
        self._fewest_blocks, self._trees, self._threads = math.ceil(self._rows / MOST_ROWS), 0, 1
        self._divide(min(MOST_BLOCKS, self._rows // FEWEST_ROWS))

    @property
    def block(self) -> slice:
        """The rows of the latest tree."""
        at = self._trees % self.blocks
        return slice(at * self._rows // self.blocks, (at + 1) * self._rows // self.blocks)

    @property
    def may_grow(self) -> bool:
        return self.blocks > self._fewest_blocks

    @property
    def slowdown(self) -> float:
        """About how many times as long a tree will take once the blocks have their full size."""
        return (_PASSES_OVER_ALL_ROWS + 1 / self._fewest_blocks) / (_PASSES_OVER_ALL_ROWS + 1 / self.blocks)

    def use_threads(self, count: int) -> None:
        if count != self._threads:
            self._threads = count
            for booster in self._boosters.values():
                booster.reset_parameter({"num_threads": count})

    def next_tree(self, slopes: np.ndarray, curvatures: np.ndarray) -> dict[str, np.ndarray]:
        self._trees += 1
        block = self.block
        if block.start not in self._boosters:
            own = {"seed": self._parameters["seed"] + self._trees, "num_threads": self._threads}
            self._boosters[block.start] = lightgbm.Booster(self._parameters | own, self._subset(block))
        booster = self._boosters[block.start]
        booster.update(fobj=lambda *_: (slopes[block], curvatures[block]))
        return parse_forest(booster.model_to_string(start_iteration=booster.current_iteration() - 1, num_iteration=1))

    def judge(self, in_block: np.ndarray, in_all: np.ndarray) -> None:
        """Note how the latest tree did, given the sums [leaves, 2] of the slopes and curvatures in its leaves."""
        steps = in_block[:, 0] / (in_block[:, 1] + self._parameters["lambda_l2"])
        promised, kept = in_block[:, 0] @ steps, (in_all - in_block)[:, 0] @ steps / (self.blocks - 1)
        self._borne_out += (np.clip(kept / max(promised, 1e-30), -1, 1) - self._borne_out) / _TREES_REMEMBERED
        if self._borne_out < LEAST_BORNE_OUT:
            self._divide(self.blocks // 2)

    def _divide(self, blocks: int) -> None:
        self.blocks, self._borne_out = max(blocks, self._fewest_blocks), 1.0
        self._boosters: dict[int, Any] = {}

    def _subset(self, block: slice) -> Any:
        if self.blocks == 1:
            return self._dataset
        subset = self._dataset.subset([])  # Given the rows, it would sort them as a list of Python's numbers.
        subset.used_indices = np.arange(block.start, block.stop, dtype=np.int32)
        return subset

"""Greedy blending of held-out scores.

Members are added one step at a time, with repeats. The steps are taken on a quadratic model of the loss, which is exact
for squared error and is refitted a few times for the others; so a step costs nothing, however many rows there are.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from modelbuilder.engine.target import Blend
from modelbuilder.trainers.objectives import Objective

PARTS = 5
STEPS = 30
MAX_MEMBERS = 7
MAX_REFITS = 5
MAX_SCORES = 1_000_000  # Of each member; more would not change the weights.
_SCALE_LIMITS = (0.02, 50.0)
Rows = slice | np.ndarray


@dataclass
class Blender(ABC):
    labels: np.ndarray
    weights: np.ndarray
    objective: ClassVar[Objective]
    refits: ClassVar[int] = MAX_REFITS
    free_scale: ClassVar[bool] = False  # The weights need not sum to 1, because their sum is the calibration.

    @abstractmethod
    def quadratic(self, scores: np.ndarray, rows: Rows, around: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return H and b such that, for weights w near `around`, these rows' loss is w'Hw / 2 - b'w and a constant."""

    def calibration(self, scores: np.ndarray) -> float:
        """Return the factor on one model's scores that minimises the loss, where the scale is free."""
        factor = 1.0
        for _ in range(10 if self.free_scale else 0):
            curvature, pull = (part.sum() for part in self._by_part([scores], np.array([factor])))
            # Far from the optimum Newton's step overshoots, so it is reined in.
            step = np.clip(pull / max(curvature, 1e-30) / factor, 0.6, 2.0)
            factor = float(np.clip(factor * step, *_SCALE_LIMITS))
            if abs(step - 1) < 0.03:
                break
        return factor

    def blend(self, members: Sequence[np.ndarray], units: np.ndarray | None = None) -> Blend:
        """Blend members that are each calibrated, starting from the first. The cross-fit keeps `units` whole."""
        weights = np.eye(len(members))[0]
        for _ in range(self.refits):
            curvature, pull = self._by_part(members, weights, units)
            scale = weights.sum() if self.free_scale else None
            before, weights = weights, _greedy(curvature.sum(axis=0), pull.sum(axis=0), scale)
            if self.free_scale and abs(weights.sum() / before.sum() - 1) < 0.05:
                break
        without = [(curvature.sum(axis=0) - curvature[part], pull.sum(axis=0) - pull[part]) for part in range(PARTS)]
        blended = np.sum([np.float32(weights[at]) * members[at] for at in weights.nonzero()[0]], axis=0)
        factor = self.calibration(blended)
        return Blend(factor * weights, factor * np.array([_greedy(*rest, scale) for rest in without]))

    def _by_part(
        self, members: Sequence[np.ndarray], around: np.ndarray, units: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        parts = parts_of(units, PARTS, stride=1 + members[0].size // MAX_SCORES)
        models = [self.quadratic(np.stack([member[rows] for member in members]), rows, around) for rows in parts]
        return np.array([each[0] for each in models]), np.array([each[1] for each in models])


def parts_of(units: np.ndarray | None, count: int, stride: int = 1) -> list[Rows]:
    """Deal the rows out into parts, by unit if there are enough units. With a `stride`, only some rows are dealt."""
    if units is not None and count > 1:
        places = np.unique(units, return_inverse=True)[1]
        if places.max() + 1 >= count:
            return [np.flatnonzero(places % count == part)[::stride] for part in range(count)]
    return [slice(part, None, count * stride) for part in range(count)]


def _greedy(curvature: np.ndarray, pull: np.ndarray, scale: float | None) -> np.ndarray:
    """Return weights that sum to 1 or, given a scale, to the best sum that is near enough to it to trust the model."""
    counts, steps = np.zeros(len(pull)), np.eye(len(pull))
    for _ in range(STEPS):
        options = (counts + steps) / (counts.sum() + 1)
        losses = np.einsum("om,om->o", options @ curvature, options)
        if scale:
            losses = -np.square(np.maximum(options @ pull, 0)) / np.maximum(losses, 1e-30)
        if np.count_nonzero(counts) >= MAX_MEMBERS:
            losses[counts == 0] = np.inf
        counts[np.argmin(losses)] += 1
    counts[counts == 1] = 0  # A thirtieth of a model is not worth its size.
    weights = counts / counts.sum()
    if scale:
        weights *= np.clip(weights @ pull / max(weights @ curvature @ weights, 1e-30), 0.6 * scale, 1.6 * scale)
    return weights

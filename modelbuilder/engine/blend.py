"""Greedy blending of held-out scores.

Members are added one step at a time, with repeats. The steps are taken on a quadratic model of the loss, which is exact
for squared error and is refitted a few times for the others; so a step costs nothing, however many rows there are.
For classes the weights also carry the calibration: their sum is the inverse temperature.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modelbuilder.trainers.losses import log_softmax

PARTS = 5
STEPS = 30
MAX_MEMBERS = 7
MAX_REFITS = 5
MAX_SCORES = 1_000_000  # Of each member; more would not change the weights.
_TEMPERATURE_LIMITS = (0.02, 50.0)


@dataclass
class Blend:
    weights: np.ndarray
    crossfit: np.ndarray  # [PARTS, members]: the weights chosen without the rows [part::PARTS].


@dataclass
class Blender:
    target: np.ndarray
    weights: np.ndarray
    absolute: bool

    def calibration(self, scores: np.ndarray) -> float:
        """The factor on one model's scores that makes its probabilities honest."""
        factor = 1.0
        for _ in range(10 if scores.shape[1] > 1 else 0):
            curvature, pull = (part.sum() for part in self._quadratic([scores], np.array([factor])))
            # Newton's step, reined in: far from the optimum it overshoots.
            step = np.clip(pull / max(curvature, 1e-30) / factor, 0.6, 2.0)
            factor = float(np.clip(factor * step, *_TEMPERATURE_LIMITS))
            if abs(step - 1) < 0.03:
                break
        return factor

    def blend(self, members: Sequence[np.ndarray], best: int) -> Blend:
        """Of members that are each calibrated. `best` is the one to start from."""
        classes = members[0].shape[1] > 1
        weights = np.eye(len(members))[best]
        for _ in range(MAX_REFITS if classes or self.absolute else 1):
            curvature, pull = self._quadratic(members, weights)
            scale = weights.sum() if classes else None
            before, weights = weights, _greedy(curvature.sum(axis=0), pull.sum(axis=0), scale)
            if classes and abs(weights.sum() / before.sum() - 1) < 0.05:
                break
        without = [(curvature.sum(axis=0) - curvature[part], pull.sum(axis=0) - pull[part]) for part in range(PARTS)]
        factor = self.calibration(
            np.sum([np.float32(weights[at]) * members[at] for at in weights.nonzero()[0]], axis=0)
        )
        return Blend(factor * weights, factor * np.array([_greedy(*rest, scale) for rest in without]))

    def _quadratic(self, members: Sequence[np.ndarray], around: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each part of the rows, H and b such that near `around` the loss is w'Hw / 2 - b'w and a constant."""
        stride = PARTS * (1 + members[0].size // MAX_SCORES)
        models = []
        for part in range(PARTS):
            scores = np.stack([member[part::stride] for member in members])
            target, weights = self.target[part::stride], self.weights[part::stride]
            fit = self._of_classes if scores.shape[2] > 1 else self._of_numbers
            models.append(fit(scores, target, weights, around))
        return np.array([each[0] for each in models]), np.array([each[1] for each in models])

    def _of_numbers(
        self, scores: np.ndarray, target: np.ndarray, weights: np.ndarray, around: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        errors = scores[:, :, 0] - target
        if self.absolute and len(target):
            sizes = np.abs(around @ errors)
            weights = weights / (sizes + 0.1 * sizes.mean() + 1e-30)
        return (errors * weights) @ errors.T, np.zeros(len(scores))

    def _of_classes(
        self, scores: np.ndarray, target: np.ndarray, weights: np.ndarray, around: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        probabilities = np.exp(log_softmax(np.tensordot(around.astype(np.float32), scores, 1)))
        expected = np.einsum("mrc,rc->mr", scores, probabilities)
        # As if one more row had been wrong, so that a perfect score on few rows does not become certainty.
        doubt = 1 / (len(self.target) + 2)
        of_any_class = np.einsum("mrc->mr", scores) / scores.shape[2]
        observed = (1 - doubt) * scores[:, np.arange(len(target)), target] + doubt * of_any_class
        spread = ((scores - expected[:, :, None]) * np.sqrt(probabilities * weights[:, None])).reshape(len(scores), -1)
        curvature = (spread @ spread.T).astype(np.float64)
        return curvature, curvature @ around - (expected - observed) @ weights.astype(np.float64)


def _greedy(curvature: np.ndarray, pull: np.ndarray, scale: float | None) -> np.ndarray:
    """Weights that sum to 1 or, given a scale, to the best sum that is near enough to it to trust the model."""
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

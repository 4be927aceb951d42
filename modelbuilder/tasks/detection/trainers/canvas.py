"""Chooses the size at which a detector sees pictures, from the sizes of the things in them."""

from typing import NamedTuple

import numpy as np

from modelbuilder.tasks.detection.predictor.boxes import KIND, PLACE
from modelbuilder.trainers.ragged import Ragged, owners

STEP = 32  # Each side is a multiple of this, which is the stride of the network's coarsest layer.
_LEAST_SIDE, _MOST_ASPECT = 64, 8.0
_LEAST_WINDOW = 288
Size = tuple[int, int]  # Width and height.


class Scenes(NamedTuple):
    """What the pictures are like. A *side* is that of a square with the same area."""

    aspect: float  # The usual width over the height.
    side: float  # Of the usual picture, in pixels.
    small: float  # The sides of a small, a usual and a large box, as shares of their picture's.
    usual: float
    large: float
    most_boxes: int  # In one picture.

    @classmethod
    def of(cls, boxes: Ragged, sizes: np.ndarray) -> "Scenes":
        """Each class counts alike, as it does in the score."""
        areas, kinds = sizes.prod(axis=1, dtype=np.float64), boxes.items[:, KIND].astype(int)
        sides = np.sqrt(boxes.items[:, PLACE][:, 2:].prod(axis=1) / areas[owners(boxes)])
        shares = np.quantile(sides, [0.1, 0.5, 0.95], weights=1 / np.bincount(kinds)[kinds], method="inverted_cdf")
        aspect = np.clip(np.median(sizes[:, 0] / sizes[:, 1]), 1 / _MOST_ASPECT, _MOST_ASPECT)
        small, usual, large = np.maximum(shares, 1e-3).tolist()
        return cls(
            float(aspect), float(np.median(areas) ** 0.5), small, usual, large, int(np.diff(boxes.offsets).max())
        )

    def canvas(self, small_pixels: float, least_side: float, most_side: float) -> Size:
        """Return a size at which a small box is that many pixels wide. Only small boxes earn more than there are."""
        wanted = small_pixels / self.small
        side = min(max(wanted, least_side), most_side, max(self.side, min(wanted, 2 * self.side)))
        side = max(side, _LEAST_SIDE)
        return _in_steps(side * self.aspect**0.5), _in_steps(side / self.aspect**0.5)

    def window(self, canvas: Size) -> Size:
        """Return how much of the canvas one training example shows. Small things need little around them."""
        side = _in_steps(max(_LEAST_WINDOW, 1.5 * self.large * (canvas[0] * canvas[1]) ** 0.5))
        return min(side, canvas[0]), min(side, canvas[1])


def _in_steps(side: float) -> int:
    return STEP * max(1, round(side / STEP))

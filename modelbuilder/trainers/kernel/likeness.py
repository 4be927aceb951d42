"""How alike two rows are. It has a smooth part for the broad shape of the label, and a rough one for local detail.

Each number is first stretched where it matters most. Each part then mixes the numbers, which can make ratios of skewed
ones, and has its own scale for every coordinate. Rows that end up near each other are alike.
"""

from dataclasses import dataclass

import numpy as np

from modelbuilder.features.graph import Graph

SMOOTH, ROUGH = 0, 1
# The ends of the pieces in which a scaled number is stretched. They are the same for all data, so they give none away.
_ENDS = np.array([-4, -1.8, -1.2, -0.6, 0, 0.6, 1.2, 1.8, 4], np.float32)
LOWS, HIGHS = _ENDS[:-1], _ENDS[1:]
_AT_ZERO = np.zeros_like(LOWS).clip(LOWS, HIGHS)
ROUNDED_TIP = 0.003  # Added to the rough part's squared distance, whose root has no slope at 0.
FARTHEST = 40.0  # Likeness stops falling at this exponent. Denormal numbers lie beyond, and are slow.


def squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return them for each pair, in the points' own precision."""
    others = others.astype(points.dtype, copy=False)
    left = np.column_stack([points, np.square(points).sum(axis=1), np.ones(len(points), points.dtype)])
    right = np.column_stack([-2 * others, np.ones(len(others), points.dtype), np.square(others).sum(axis=1)])
    return left @ right.T


def falloff(part: int, squared: np.ndarray) -> np.ndarray:
    """Return the part's likeness at these squared distances, from 1 down to 0."""
    exponent = squared * 0.5 if part == SMOOTH else np.sqrt(squared + ROUNDED_TIP)
    return np.exp(-np.minimum(exponent, FARTHEST, out=exponent), out=exponent)


@dataclass(frozen=True)
class Likeness:
    stretches: np.ndarray  # [numbers, pieces]
    mixes: np.ndarray  # [parts, from, to], of the first few numbers.
    scales: np.ndarray  # [parts, coordinates]
    variances: np.ndarray  # Of each part, as a share of the label's.

    def stretched(self, points: np.ndarray) -> np.ndarray:
        count = len(self.stretches)
        pieces = zip(self.stretches.T, LOWS, HIGHS, _AT_ZERO, strict=True)
        numbers = sum(each * (points[:, :count].clip(low, high) - at_zero) for each, low, high, at_zero in pieces)
        return np.hstack([numbers, points[:, count:]])

    def placed(self, stretched: np.ndarray, part: int) -> np.ndarray:
        mixed = self.mixes.shape[1]
        return np.hstack([stretched[:, :mixed] @ self.mixes[part], stretched[:, mixed:]]) * self.scales[part]

    def emit_placed(self, graph: Graph, points: str) -> list[str]:
        """Return the points as each part places them."""
        op, count, mixed = graph.op, len(self.stretches), self.mixes.shape[1]

        def split(tensor: str, at: int) -> list[str]:
            return graph.ops("Split", 2, tensor, [at, self.scales.shape[1] - at], axis=1)

        if count:
            numbers, others = split(points, count)
            pieces = op("Sub", op("Min", op("Max", op("Unsqueeze", numbers, [2]), LOWS), HIGHS), _AT_ZERO)
            points = op("Concat", op("ReduceSum", op("Mul", pieces, self.stretches), [2], keepdims=0), others, axis=1)
        of_parts = [points] * len(self.scales)
        if mixed:
            numbers, others = split(points, mixed)
            of_parts = [op("Concat", op("MatMul", numbers, mix), others, axis=1) for mix in self.mixes]
        return [op("Mul", tensor, scales) for tensor, scales in zip(of_parts, self.scales, strict=True)]

"""Makes a linear model keep the rules of direction.

A number's effect is a slope and a weight for each bin. After fitting, it is replaced by the nearest effect whose slope
and whose steps from bin to bin all go the allowed way. The mean of such models keeps the rules too.
"""

import numpy as np

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.sdca.inputs import LinearInputs

_SAMPLE_ROWS = 5_000


def keeping_directions(weights: np.ndarray, inputs: LinearInputs, arrays: TrainingArrays, fold: int) -> np.ndarray:
    """Return the nearest weights [columns, 1] that keep the rules, judged on the fold's training rows."""
    from scipy.optimize import nnls  # Runs without rules need not load it.

    kept, rows = weights.copy(), arrays.split(fold)[0]
    for place, sign in arrays.summary.directions.items():
        values = arrays.numbers[rows, place]
        values = np.sort(values[~np.isnan(values)])[:: 1 + len(values) // _SAMPLE_ROWS]
        edges = inputs.edges[place]
        # Bin 0 holds the blanks, which are neither higher nor lower than any value.
        slots = len(inputs.low) + inputs.slots[inputs.first_levels[place] + 1 + np.arange(len(edges))]
        if not len(values):
            kept[[place, *slots]] = 0
            continue
        clipped = np.clip(values, inputs.low[place], inputs.high[place])
        parts = np.column_stack([(clipped - inputs.centre[place]) * inputs.scale[place], values[:, None] >= edges[1:]])
        levels = sign * weights[slots, 0].astype(np.float64)
        effect = levels[0] + parts @ np.array([sign * weights[place, 0], *np.diff(levels)])
        means = parts.mean(axis=0, dtype=np.float64)
        rises = nnls(parts - means, effect - effect.mean(), maxiter=10_000)[0]
        kept[place] = sign * rises[0]
        kept[slots, 0] = sign * np.cumsum([effect.mean() - means @ rises, *rises[1:]])
    return kept

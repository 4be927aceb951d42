"""The probe's two models: a linear one for weak signals and words, and a forest for bends and interactions."""

import numpy as np

_MOST_INPUTS = 300
_PENALTY = 3.0
_TREES, _DEPTH, _TRIES = 12, 8, 6
_PRIOR_ROWS = 4  # A node of this many rows goes half of the way from its parent's value to its own mean.


def predict_both(inputs: np.ndarray, outputs: np.ndarray, trains: np.ndarray) -> np.ndarray:
    """Fit both models on the rows marked in `trains`, and return [model, other row, output].

    `outputs` has one column for a number, or a column of 0 and 1 for each class.
    """
    mean = outputs[trains].mean(axis=0)
    centred, inputs = outputs[trains] - mean, inputs - inputs[trains].mean(axis=0)
    known = inputs[trains]
    spreads = np.einsum("ij,ij->j", known, known)
    explained = np.square(known.T @ centred).sum(axis=1) / (spreads + _PENALTY)
    best = np.argsort(-explained, kind="stable")[: min(_MOST_INPUTS, max(len(known) // 4, 10))]
    known, new = known[:, best], inputs[~trains][:, best]
    gram = (known.T @ known).astype(np.float64)
    slopes = np.linalg.solve(gram + _PENALTY * np.eye(len(best)), known.T @ centred)
    # The forest mostly tries inputs that tell something alone, and at times any other, which may only tell in a pair.
    chances = _shares(explained[best]) + _shares(np.minimum(spreads[best], len(known) / 10))
    return mean + np.stack([new @ slopes, _forest(known, centred, new, _shares(chances))])


def _shares(values: np.ndarray) -> np.ndarray:
    values = values.astype(np.float64) + 1e-12
    return values / values.sum()


def _forest(known: np.ndarray, outputs: np.ndarray, new: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Grow extremely randomised trees, all at once and a level at a time. Arrays of rows are [tree, row]."""
    random = np.random.default_rng(0)
    table, count = np.vstack([known, new]), len(known)
    cells, starts = table.ravel(), np.arange(len(table)) * table.shape[1]
    nodes = np.repeat(np.arange(_TREES)[:, None], len(table), axis=1)
    values = np.zeros((_TREES, outputs.shape[1]))
    for _ in range(_DEPTH):
        size, trained = len(values), nodes[:, :count].ravel()
        # Splits are judged on a random mix of the outputs, so that many classes cost little more than two.
        mixed = (random.normal(size=(_TREES, outputs.shape[1])) @ outputs.T).ravel()
        best_gain, children = np.full(size, -1.0), 2 * nodes
        for _ in range(_TRIES):
            tried = cells[starts + random.choice(len(chances), size, p=chances)[nodes]]
            own = tried[:, :count].ravel()
            rows = np.maximum(np.bincount(trained, minlength=size), 1)
            mean = np.bincount(trained, own, size) / rows
            spread = np.sqrt(np.maximum(np.bincount(trained, own * own, size) / rows - mean**2, 0))
            split = 2 * nodes + (tried > (mean + spread * random.uniform(-1, 1, size))[nodes])
            sides = split[:, :count].ravel()
            gains = np.bincount(sides, mixed, 2 * size) ** 2 / np.maximum(np.bincount(sides, minlength=2 * size), 1)
            gain = gains[::2] + gains[1::2]
            children, best_gain = np.where((gain > best_gain)[nodes], split, children), np.maximum(gain, best_gain)
        nodes, values = children, _child_values(values, children[:, :count], outputs)
    return values[nodes[:, count:]].mean(axis=0)


def _child_values(parents: np.ndarray, nodes: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    sums = _PRIOR_ROWS * np.repeat(parents, 2, axis=0)
    for place, output in enumerate(outputs.T):
        sums[:, place] += np.bincount(nodes.ravel(), np.tile(output, _TREES), len(sums))
    return sums / (np.bincount(nodes.ravel(), minlength=len(sums)) + _PRIOR_ROWS)[:, None]

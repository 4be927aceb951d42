"""The trees of a fold split on numbers, combinations of numbers, and categories turned into numbers."""

from dataclasses import dataclass

import numpy as np

from modelbuilder.features.bounds import bounded, emit_bounded
from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.objectives import EachLabel, Objective, Softmax, objective_of

OPERATORS = {"Div": np.divide, "Sub": np.subtract, "Add": np.add, "Mul": np.multiply}
FEW_LEVELS = 12
ENCODED_CLASSES, ENCODED_LABELS = 4, 12
ENCODING_PARTS = 5
PRIOR_ROWS = 10.0


def combine(numbers: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return one column for each (operator, left, right) row of `pairs`."""
    columns = np.empty((len(numbers), len(pairs)), np.float32, order="F")
    functions = list(OPERATORS.values())
    with np.errstate(all="ignore"):
        for at, (operator, left, right) in enumerate(pairs):
            columns[:, at] = bounded(functions[operator](numbers[:, left], numbers[:, right]))
    return columns


@dataclass
class TreeInputs:
    pairs: np.ndarray  # Sorted by operator.
    lookups: np.ndarray  # For each encoded column: the category column, and where its values start in `table`.
    table: np.ndarray

    def matrix(self, arrays: TrainingArrays, rows: np.ndarray) -> np.ndarray:
        numbers = arrays.numbers[rows]
        encoded = self.table[arrays.categories[rows][:, self.lookups[:, 0]] + self.lookups[:, 1]]
        return np.hstack([numbers, combine(numbers, self.pairs), encoded])

    def emit(self, graph: FeatureGraph, numbers: int) -> str:
        parts = [graph.numbers] if numbers else []
        for code, operator in enumerate(OPERATORS):
            chosen = self.pairs[self.pairs[:, 0] == code]
            if len(chosen):
                left, right = (graph.op("Gather", graph.numbers, chosen[:, side], axis=1) for side in (1, 2))
                parts.append(emit_bounded(graph, graph.op(operator, left, right)))
        if len(self.lookups):
            codes = graph.op("Gather", graph.categories, self.lookups[:, 0], axis=1)
            parts.append(graph.op("Gather", self.table, graph.op("Add", codes, self.lookups[:, 1])))
        return graph.op("Concat", *parts, axis=1)


def fit_inputs(arrays: TrainingArrays, rows: np.ndarray, pairs: np.ndarray, seed: int) -> tuple[TreeInputs, np.ndarray]:
    """Return the inputs that are learnt from these training rows, and the matrix to train on.

    A category becomes its mean label. Where it has many levels, a row's own label would show through that mean, so the
    training matrix gets means from other rows, and the level's frequency is a further column.
    """
    summary, weights = arrays.summary, arrays.weights[rows].astype(np.float64)
    signals = _signals(arrays.target[rows], objective_of(summary))
    parts = np.random.default_rng(seed).integers(ENCODING_PARTS, size=len(rows))
    sources: list[int] = []
    tables: list[np.ndarray] = []
    cross_fitted: dict[int, np.ndarray] = {}
    for column, levels in enumerate(summary.cardinalities):
        codes = arrays.categories[rows, column]
        cells, size = codes * ENCODING_PARTS + parts, levels * ENCODING_PARTS
        counts = np.bincount(cells, weights, size).reshape(levels, -1)
        totals = counts.sum(axis=1)
        for signal in signals if levels > 3 else ():
            sums = np.bincount(cells, weights * signal, size).reshape(levels, -1)
            if levels > FEW_LEVELS and len(rows) < 200 * levels:
                others = (sums.sum(axis=1)[:, None] - sums) / (totals[:, None] - counts + PRIOR_ROWS)
                cross_fitted[len(tables)] = others.ravel()[cells]
            sources.append(column)
            tables.append(sums.sum(axis=1) / (totals + PRIOR_ROWS))
        if levels <= 3 or levels > FEW_LEVELS:
            sources.append(column)
            # LightGBM keeps a bin for 0 even if it is empty, and its random splits then never part two values.
            tables.append(np.arange(levels) - 1 if levels <= FEW_LEVELS * 8 else totals)
    starts = np.cumsum([0, *map(len, tables)])[:-1]
    lookups = np.column_stack([sources, starts]).astype(np.int64)
    inputs = TreeInputs(pairs, lookups, np.concatenate([[], *tables]).astype(np.float32))
    matrix = inputs.matrix(arrays, rows)
    for position, values in cross_fitted.items():
        matrix[:, summary.numbers + len(pairs) + position] = values
    return inputs, matrix


def _signals(target: np.ndarray, objective: Objective) -> list[np.ndarray]:
    """Return what to average for each level: the label, or membership of the commonest classes, standardised."""
    raw = [target]
    if isinstance(objective, Softmax):
        commonest = np.argsort(-np.bincount(target), kind="stable")[: min(objective.raw_outputs, ENCODED_CLASSES)]
        raw = [(target == each).astype(np.float64) for each in commonest]
    elif isinstance(objective, EachLabel):
        commonest = np.argsort(-np.count_nonzero(target, axis=0), kind="stable")[:ENCODED_LABELS]
        raw = list(target[:, commonest].T.astype(np.float64))
    return [(signal - signal.mean()) / (signal.std() or 1.0) for signal in raw]

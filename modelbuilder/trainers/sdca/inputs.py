"""Turns a table into a linear model's columns, and writes the same steps as ONNX.

Each number enters clipped and scaled, and also as the bin that it falls in. The bin flags missing values,
makes a category of a number with few values, and lets the model bend. Bins and category levels are one-hot.
Nothing here looks at the label, so all folds share it and their weights can be averaged.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix, hstack

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import TrialControl, check_stop

MAX_LEVEL_WEIGHTS = 4_000_000
_SAMPLE_CELLS = 2_000_000
_MAX_SAMPLE_ROWS = 50_000
_MAX_BINS = 32
_FEW_VALUES = 12
_ROWS_PER_BIN_WEIGHT = 30
_TAIL = 0.01


@dataclass(frozen=True)
class LinearInputs:
    """The model's columns are the scaled numbers, the levels that were kept, then the n-grams."""

    low: np.ndarray
    high: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    edges: np.ndarray  # [numbers, edges], padded with infinity. A value's bin is the count of edges at or below it.
    first_levels: np.ndarray  # Of each number, then of each category column.
    slots: np.ndarray  # Each level's place among those kept, or -1.

    @classmethod
    def fit(
        cls, arrays: TrainingArrays, rows: np.ndarray, control: TrialControl
    ) -> tuple[Self, np.ndarray, csr_matrix]:
        """Return the inputs that suit these rows, and the rows' dense and sparse columns."""
        summary = arrays.summary
        chosen = slice(None) if len(rows) == summary.rows else rows
        numbers = arrays.numbers[chosen, : summary.own_numbers]
        low, high, centre, scale, edges = _ranges_and_edges(numbers, control)
        dense = np.nan_to_num((np.clip(numbers, low, high) - centre) * scale, copy=False)

        sizes = np.array([*[edges.shape[1] + 1] * len(edges), *summary.cardinalities], np.int32)
        first_levels = np.cumsum(sizes, dtype=np.int32) - sizes
        levels = np.hstack([_bins(numbers, edges, control), arrays.categories[chosen]]) + first_levels
        ruled = [first_levels[place] + np.arange(sizes[place]) for place in summary.directions]
        slots = _slots(np.bincount(levels.ravel(), minlength=sizes.sum()), len(rows), summary.outputs, ruled)
        check_stop(control)
        sparse = _one_hot(slots[levels], slots.max(initial=-1) + 1)
        if arrays.ngrams is not None:
            check_stop(control)
            ngrams = arrays.ngrams if len(rows) == summary.rows else arrays.ngrams[rows]
            sparse = hstack([sparse, ngrams], format="csr") if sparse.shape[1] else ngrams
        return cls(low, high, centre, scale, edges, first_levels, slots), dense, sparse

    def emit(self, graph: FeatureGraph, matrix: np.ndarray, lengths: str | None = None) -> list[str]:
        """Return the terms whose sum is the columns times a matrix [columns, outputs]. `lengths` divide n-grams."""
        count, kept = len(self.low), self.slots.max(initial=-1) + 1
        for_numbers, for_levels, for_ngrams = np.split(matrix, [count, count + kept])
        terms, levels = [], []
        if count:
            numbers = graph.op("Slice", graph.numbers, [0], [count], [1])
            clipped = graph.op("Min", graph.op("Max", numbers, self.low), self.high)
            filled = graph.op("Where", graph.op("IsNaN", numbers), self.centre, clipped)
            scaled = graph.op("Mul", graph.op("Sub", filled, self.centre), self.scale)
            terms.append(graph.op("MatMul", graph.precise(scaled), for_numbers))
            passed = graph.op("GreaterOrEqual", graph.op("Unsqueeze", numbers, [2]), self.edges)
            levels.append(graph.cast(graph.op("ReduceSum", graph.cast(passed, np.float32), [2], keepdims=0), np.int64))
        if len(self.first_levels) > count:
            levels.append(graph.categories)
        if levels:
            level = graph.op("Add", graph.op("Concat", *levels, axis=1), self.first_levels.astype(np.int64))
            table = np.vstack([for_levels, np.zeros((1, matrix.shape[1]), matrix.dtype)])  # Slot -1 finds the zeros.
            found = graph.op("Gather", table, graph.op("Gather", self.slots, level))
            terms.append(graph.op("ReduceSum", found, [1], keepdims=0))
        if len(for_ngrams):
            product = graph.ngrams_times(for_ngrams.astype(np.float32, copy=False))
            terms.append(graph.precise(graph.op("Div", product, lengths) if lengths else product))
        return terms


def _ranges_and_edges(numbers: np.ndarray, control: TrialControl) -> tuple[np.ndarray, ...]:
    rows, count = numbers.shape
    sample_rows = min(max(_SAMPLE_CELLS // max(count, 1), 1000), _MAX_SAMPLE_ROWS)
    chosen = np.random.default_rng(0).choice(rows, sample_rows, replace=False) if rows > sample_rows else slice(None)
    bins = int(np.clip(rows // (_ROWS_PER_BIN_WEIGHT * max(count, 1)), 1, _MAX_BINS))
    ranges = np.zeros((4, count), np.float32)
    edges = np.full((count, max(bins, _FEW_VALUES)), np.inf, np.float32)
    for position, column in enumerate(np.sort(np.ascontiguousarray(numbers[chosen].T))):
        check_stop(control)
        values = column[~np.isnan(column)]
        if len(values):
            ranges[:, position] = _range(values.astype(np.float64))
            found = _edges(values, bins)
            edges[position, : len(found)] = found
    low, high, centre, scale = ranges
    return low, high, centre, scale, edges[:, : (edges < np.inf).sum(axis=1).max(initial=1)]


def _range(ascending: np.ndarray) -> tuple[float, float, float, float]:
    """Return low, high, centre and scale. The ends lie far enough out to keep a long tail, but not a typing error."""
    tail = min(int(np.ceil(len(ascending) * _TAIL)), (len(ascending) - 1) // 2)
    least, most = ascending[tail], ascending[-1 - tail]
    if least == most:
        least, most = ascending[0], ascending[-1]
    span = most - least
    clipped = np.clip(ascending, least - span, most + span)
    spread = max(clipped.std(), span / 10)
    return least - span, most + span, clipped.mean(), 1 / spread if spread > 1e-30 else 0.0


def _edges(ascending: np.ndarray, bins: int) -> np.ndarray:
    """Return a column's bin edges. The first is below every value, which leaves bin 0 to the missing ones."""
    distinct = ascending[1:][ascending[1:] != ascending[:-1]]
    if len(distinct) >= max(bins, _FEW_VALUES):
        distinct = np.unique(ascending[np.arange(1, bins) * len(ascending) // bins])
    below = ascending[np.maximum(np.searchsorted(ascending, distinct) - 1, 0)]
    return np.array([-np.inf, *_round_between(below.astype(np.float64), distinct.astype(np.float64))], np.float32)


def _round_between(below: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return a round number in the upper half of each gap. It parts the rows as the value would, but is no cell."""
    half = (values - below) / 2
    step = 10 ** np.floor(np.log10(np.where(half > 0, half, 1)))
    edges = np.minimum(np.ceil((below + half) / step) * step, values).astype(np.float32)
    return np.where(edges > below, edges, values)


def _bins(numbers: np.ndarray, edges: np.ndarray, control: TrialControl) -> np.ndarray:
    columns = np.ascontiguousarray(numbers.T)
    bins = np.zeros(columns.shape, np.uint8)
    for column, column_bins, column_edges in zip(columns, bins, edges, strict=True):
        check_stop(control)
        for edge in column_edges[column_edges < np.inf]:
            column_bins += column >= edge
    return bins.T


def _slots(counts: np.ndarray, rows: int, outputs: int, needed: list[np.ndarray]) -> np.ndarray:
    """Keep the commonest levels that fit. One that only one row has, or that every row has, teaches nothing.

    The `needed` levels are kept in any case: a bin with no weight would be a dip in a curve that may only rise.
    """
    useful = np.flatnonzero((counts > 1) & (counts < rows))
    commonest = useful[np.argsort(-counts[useful], kind="stable")[: MAX_LEVEL_WEIGHTS // outputs]]
    kept = np.unique(np.concatenate([commonest, *needed]))
    slots = np.full(len(counts), -1, np.int32)
    slots[kept] = np.arange(len(kept))
    return slots


def _one_hot(slots: np.ndarray, width: int) -> csr_matrix:
    kept = slots >= 0
    indices = slots[kept]
    starts = np.concatenate([[0], np.cumsum(kept.sum(axis=1))])
    return csr_matrix((np.ones(len(indices), np.float32), indices, starts), shape=(len(slots), width))

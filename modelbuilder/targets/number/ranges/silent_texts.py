"""Widens the range of a row whose text has no word that the model knows, by as much as that text usually tells."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.targets.number.ranges.factors import dot

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from modelbuilder.features.ngrams.tfidf import Ngrams

SAMPLE_ROWS = 3_000
_COMMON_IDF = 1.3  # Words that nearly every text has, and the marks for a text's ends, tell nothing.
_RIDGE_STEPS = 12
_LEAST_SHARE_EXPLAINED = 0.02
_DEVIATIONS = 2.0  # For nine rows in ten, from a prediction that need not lie in their middle.


@dataclass
class SilentTexts:
    """For each text column that matters: its view of the n-grams, when it is silent, and the margin for that."""

    views: np.ndarray
    thresholds: np.ndarray
    margins: np.ndarray

    @classmethod
    def of(cls, ngrams: "Ngrams", matrix: "csr_matrix", others: np.ndarray, predicted: np.ndarray) -> "SilentTexts":
        """Take some held-out rows' n-grams, the `others` of their features as numbers, and their predictions."""
        dense = np.column_stack([np.ones(len(predicted)), others])
        rest = predicted - dense @ np.linalg.lstsq(dense, predicted)[0]
        weights, bounds = _word_weights(ngrams), _view_bounds(ngrams)
        thresholds = 0.5 * np.quantile(matrix @ weights, 0.01, axis=0)
        shares = np.array([_share_explained(matrix[:, start:end], rest) for start, end in bounds])
        views = np.flatnonzero((shares > _LEAST_SHARE_EXPLAINED) & (thresholds > 0))
        # So quick a fit finds only some of what the model found.
        return cls(views, thresholds[views], _DEVIATIONS * rest.std() * np.sqrt(np.minimum(2 * shares[views], 1)))

    def emit(self, graph: FeatureGraph, margins: list[str]) -> list[str]:
        if not len(self.views) or graph.features.ngrams is None:
            return margins
        op, telling = graph.op, graph.ngrams_times(_word_weights(graph.features.ngrams)[:, self.views])
        silent = graph.cast(op("Less", telling, self.thresholds.astype(np.float32)), np.float64)
        added = op("ReduceSum", op("Mul", silent, np.square(self.margins)), [1], keepdims=0)
        return [op("Sqrt", op("Add", op("Mul", margin, margin), added)) for margin in margins]


def _view_bounds(ngrams: "Ngrams") -> np.ndarray:
    """Return where each view's n-grams start and end."""
    ends = ngrams.bounds[:: (len(ngrams.bounds) - 1) // len(ngrams.settings.views)]
    return np.column_stack([ends[:-1], ends[1:]])


def _word_weights(ngrams: "Ngrams") -> np.ndarray:
    """Return [n-grams, views], with which the n-gram matrix gives how much each view's known words can tell."""
    views = len(ngrams.settings.views)
    weights, blocks = np.zeros((len(ngrams.idf), views), np.float32), (len(ngrams.bounds) - 1) // views
    for view in range(views):
        words = slice(*ngrams.bounds[view * blocks : view * blocks + 2])
        weights[words, view] = np.maximum(ngrams.idf[words] - _COMMON_IDF, 0)
    return weights


def _share_explained(matrix: "csr_matrix", values: np.ndarray) -> float:
    """Fit a ridge regression by conjugate gradients, and return how much it explains of rows that it was not given."""
    given = np.arange(len(values)) % 3 > 0
    if len(values) < 12:
        return 0.0
    training, weights = matrix[given], np.zeros(matrix.shape[1], np.float32)
    direction = residual = training.T @ (values[given] / (values.std() or 1)).astype(np.float32)
    for _ in range(_RIDGE_STEPS):
        if (size := dot(residual, residual)) < 1e-12:
            break
        change = training.T @ (training @ direction) + 0.5 * direction
        step = size / dot(direction, change)
        weights, residual = weights + step * direction, residual - step * change
        direction = residual + dot(residual, residual) / size * direction
    guesses, truth = matrix[~given] @ weights, values[~given]
    fit = np.corrcoef(guesses, truth)[0, 1] if guesses.std() and truth.std() else 0.0
    return float(fit**2) if fit > 2 / np.sqrt(len(truth)) else 0.0

"""Weighs each n-gram by how much it tells of the class, so that a few telling words are not lost in a long text.

Each row is then brought back to length 1. The weights come from the labels, so every fold has its own.
"""

import numpy as np
from scipy.sparse import csr_matrix

from modelbuilder.features.feature_graph import FeatureGraph

_PRIOR_TEXTS = 2  # An n-gram counts as if so many more texts had it, whose classes are as common as they are in all.
_LEAST_SQUARE = np.float32(1e-6)  # Of a row's length, for one that has no n-gram.


def emphasis_of(ngrams: csr_matrix, classes: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
    """Return the root of the KL divergence of each n-gram's classes from those of all rows with a weight."""
    of_rows = csr_matrix((row_weights.astype(np.float32), classes, np.arange(len(classes) + 1)))
    present = csr_matrix((np.ones_like(ngrams.data), ngrams.indices, ngrams.indptr), ngrams.shape)
    counts = (of_rows.T.tocsr() @ present).tocoo()
    usual = (np.bincount(classes, row_weights) / row_weights.sum())[counts.row]

    def by_ngram(values: np.ndarray) -> np.ndarray:
        return np.bincount(counts.col, values, ngrams.shape[1])

    totals = by_ngram(counts.data) + _PRIOR_TEXTS
    shares = (counts.data + _PRIOR_TEXTS * usual) / totals[counts.col]
    # The classes that an n-gram never has all shrink by one factor, so they need no table of their own.
    shrunk = _PRIOR_TEXTS / totals
    divergence = by_ngram(shares * np.log(shares / usual)) + (1 - by_ngram(usual)) * shrunk * np.log(shrunk)
    return np.sqrt(divergence.clip(0)).astype(np.float32)


def over_their_lengths(ngrams: csr_matrix, emphasis: np.ndarray) -> csr_matrix:
    """Divide each row by the length that it has once its n-grams are weighed."""
    squares = csr_matrix((ngrams.data**2, ngrams.indices, ngrams.indptr), ngrams.shape) @ emphasis**2
    values = ngrams.data / np.repeat(np.sqrt(squares + _LEAST_SQUARE), np.diff(ngrams.indptr))
    return csr_matrix((values, ngrams.indices, ngrams.indptr), ngrams.shape)


def emit_lengths(graph: FeatureGraph, squared_emphasis: np.ndarray) -> str:
    """Return those lengths, as [rows, 1]."""
    squares = graph.ngrams_times(squared_emphasis[:, None], squared=True)
    return graph.op("Sqrt", graph.op("Add", squares, _LEAST_SQUARE))

"""Turns rows into vectors of about unit length, whose dot product says how alike two rows are. No label is used."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from modelbuilder.data.interpreting.column import Column
from modelbuilder.features.ngrams.tfidf import Ngrams

FITTED_ROWS = 20_000
_QUANTILES = np.linspace(0.01, 0.99, 50)  # Wild values count as the nearest of these.
_COLUMNS_A_TEXT = 20  # A text counts for as much as this many other columns.
_PAIRS, _PIECES = 96, 3
_MOST_VALUES = 1_000  # Rarer categories than this many share places.


class RowVectors:
    def __init__(self, inputs: Sequence[Column], rows: int) -> None:
        self._texts = [column for column in inputs if column.kind == "text"]
        self._others = [column for column in inputs if column.kind != "text"]
        sample = np.sort(np.random.default_rng(0).permutation(rows)[:FITTED_ROWS])
        self._edges = {column.name: _edges(column, sample) for column in self._others if column.is_ordered}
        self._ngrams: Ngrams | None = None
        self._all_texts: sparse.csr_matrix | None = None
        if self._texts:
            self._ngrams, matrix = Ngrams.fit(self._words(sample), outputs=1)
            self._all_texts = matrix if len(sample) == rows else None

    def of(self, rows: np.ndarray) -> sparse.csr_matrix:
        share = len(self._others) / (len(self._others) + _COLUMNS_A_TEXT * len(self._texts))
        blocks = [self._table(rows) * share**0.5] if self._others else []
        if self._ngrams:
            words = self._ngrams.transform(self._words(rows)) if self._all_texts is None else self._all_texts[rows]
            blocks.append(words * (1 - share) ** 0.5)
        return sparse.hstack(blocks, format="csr", dtype=np.float32)

    def _words(self, rows: np.ndarray) -> dict[str, list[str]]:
        return {column.name: list(column.values(rows)) for column in self._texts}

    def _table(self, rows: np.ndarray) -> sparse.csr_matrix:
        """Half of a vector is each column alone. The other half marks cells of random grids over pairs of columns."""
        random, count = np.random.default_rng(0), len(self._others)
        values = [self._places(each, rows) if each.is_ordered else each.codes(rows) + 1 for each in self._others]

        def piece(place: int) -> tuple[np.ndarray, int]:
            column = self._others[place]
            if column.is_ordered:
                return np.nan_to_num(values[place] * _PIECES + random.random(), nan=_PIECES + 1).astype(
                    int
                ), _PIECES + 2
            return values[place] % _MOST_VALUES, min(column.distinct + 1, _MOST_VALUES)

        alone = [
            sparse.csr_matrix(np.nan_to_num(12**0.5 * (values[place][:, None] - 0.5)))
            if column.is_ordered
            else _flags(*piece(place))
            for place, column in enumerate(self._others)
        ]
        grids = []
        for first, second in random.integers(count, size=(_PAIRS, 2)):
            (across, width), (down, height) = piece(first), piece(second)
            grids.append(_flags((across * height + down) % _MOST_VALUES, min(width * height, _MOST_VALUES)))
        halves = (sparse.hstack(parts, format="csr") * (2 * len(parts)) ** -0.5 for parts in (alone, grids))
        return sparse.hstack(list(halves), format="csr")

    def _places(self, column: Column, rows: np.ndarray) -> np.ndarray:
        """Return each number's place from 0 to 1: half by rank, and half by size, which keeps gaps. A blank is NaN."""
        edges, numbers = self._edges[column.name], column.numbers(rows)
        places = (np.linspace(0, 1, len(edges)) + (edges - edges[0]) / (np.ptp(edges) or 1)) / 2
        return np.where(np.isnan(numbers), np.nan, np.interp(numbers, edges, places))


def _edges(column: Column, rows: np.ndarray) -> np.ndarray:
    known = column.numbers(rows[~column.is_missing(rows)])
    return np.unique(np.quantile(known, _QUANTILES, method="lower")) if len(known) else np.zeros(1)


def _flags(places: np.ndarray, width: int) -> sparse.csr_matrix:
    return sparse.csr_matrix(
        (np.ones(len(places), np.float32), places, np.arange(len(places) + 1)), (len(places), width)
    )


def likeness(first: sparse.csr_matrix, second: sparse.csr_matrix) -> np.ndarray:
    """Return the dot product of each row of the first with each row of the second."""
    # Features that many rows have are multiplied many times faster as a dense matrix.
    common = first.getnnz(axis=0) / max(first.shape[0], 1) * second.getnnz(axis=0) > 0.002 * second.shape[0]
    rare = (first[:, ~common] @ second[:, ~common].T).toarray()
    return rare + first[:, common].toarray() @ second[:, common].toarray().T

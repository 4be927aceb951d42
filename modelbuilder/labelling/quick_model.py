"""A model that is fitted again in a moment whenever labels come in: ridge regression, solved by rows.

Seen as a Gaussian process, it also says what the labelled rows leave unknown about any others.
"""

import numpy as np
from scipy import linalg, sparse

from modelbuilder.labelling.vectors import likeness

MOST_ROWS = 3_000  # Fitting takes time by the cube of the rows.
NOISE = 0.6  # How far a label strays from what its row's cells imply, as a variance.


class QuickModel:
    def __init__(self, vectors: sparse.csr_matrix, outputs: np.ndarray, noise: float = NOISE) -> None:
        """`outputs` has one column for a number, or a column of 0 and 1 for each class."""
        self._vectors, self._outputs, self._mean = vectors, outputs, outputs.mean(axis=0)
        self._factor = linalg.cholesky(likeness(vectors, vectors) + noise * np.eye(len(outputs)), lower=True)
        self._row_weights = linalg.cho_solve((self._factor, True), outputs - self._mean)
        self._weights = vectors.T @ self._row_weights.astype(np.float32)

    def predict(self, vectors: sparse.csr_matrix) -> np.ndarray:
        return vectors @ self._weights + self._mean

    def left_out_predictions(self) -> np.ndarray:
        """Return what it would predict for each of its own rows, had it been fitted without that one."""
        inverse = linalg.lapack.dtrtri(self._factor, lower=True)[0]
        return self._outputs - self._row_weights / np.square(inverse).sum(axis=0)[:, None]

    def error_rate(self) -> float:
        """Return the share of its own rows whose class it would get wrong, had it been fitted without each."""
        return float(np.mean(self.left_out_predictions().argmax(axis=1) != self._outputs.argmax(axis=1)))

    def explained(self, vectors: sparse.csr_matrix) -> np.ndarray:
        """Return the part of these rows' likeness to each other that the labelled rows account for."""
        shared = linalg.solve_triangular(self._factor, likeness(self._vectors, vectors), lower=True)
        return (shared.T @ shared).astype(np.float32)


def one_column_each(codes: np.ndarray, classes: int) -> np.ndarray:
    return (codes[:, None] == np.arange(classes)).astype(np.float32)


def at_most(rows: np.ndarray, most: int) -> np.ndarray:
    """Return a random sample, which is the same each time."""
    return np.random.default_rng(0).permutation(rows)[:most]

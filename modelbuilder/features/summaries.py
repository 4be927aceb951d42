"""A few numbers that stand for a text, for trainers that cannot take n-grams. No label is used."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

SAMPLE_ROWS = 10_000
POWER_STEPS = 2


def main_directions(ngrams: "csr_matrix", count: int) -> np.ndarray:
    """float32 [n-grams, at most count]: the leading singular vectors, by randomised subspace iteration."""
    sample = ngrams[:: max(1, ngrams.shape[0] // SAMPLE_ROWS)]
    count = min(count, *sample.shape)
    basis = np.random.default_rng(0).standard_normal((sample.shape[0], count), np.float32)
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(sample @ (sample.T @ basis))[0]
    return np.ascontiguousarray(np.linalg.svd(sample.T @ basis, full_matrices=False)[0], np.float32)

"""What a trainer's part of a graph reads: the arrays that it was fitted on, as tensors."""

from typing import Protocol

import numpy as np


class FeatureTensors(Protocol):
    """Adds each tensor to the graph on first use. Ask only for those that the data has."""

    @property
    def numbers(self) -> str:
        """The numbers as float32 [rows, numbers], with NaN where missing."""

    @property
    def categories(self) -> str:
        """The category codes as int64 [rows, categories]."""

    def ngrams_times(self, weights: np.ndarray) -> str:
        """Return the sparse n-gram matrix times weights [n-grams, outputs], as float32 [rows, outputs]."""

"""The features as tensors: inside a graph, the twins of the arrays that a trainer was fitted on."""

from typing import Protocol

from modelbuilder.features.graph import SparseRows


class FeatureTensors(Protocol):
    """Each is added to the graph on first use. Ask only for those that the data has."""

    @property
    def numbers(self) -> str:
        """float32 [rows, numbers], NaN where missing."""

    @property
    def categories(self) -> str:
        """int64 [rows, categories]."""

    @property
    def ngrams(self) -> SparseRows: ...

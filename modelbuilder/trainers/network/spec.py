"""The network trainer's spec, which hands over to the table network or to the text network."""

from typing import Any

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.weights import Weights
from modelbuilder.project.runs import TrialRecord
from modelbuilder.trainers.contract import DataSummary, OnnxTrainerSpec, SearchState, TrialProposal
from modelbuilder.trainers.network.table import spec as table
from modelbuilder.trainers.network.text import spec as text

WORTH_LOADING_SECONDS = 8
_LEAST_EPOCHS = 1.5  # A row that it has not seen teaches it more than one that it has.


class NetworkSpec(OnnxTrainerSpec):
    name = "network"
    title = "Neural network"
    library = "torch"
    backend = "modelbuilder.trainers.network.backend"
    load_seconds = 3.0

    def by_default(self, summary: DataSummary, seconds: float) -> bool:
        return seconds >= WORTH_LOADING_SECONDS

    def propose(self, search: SearchState) -> TrialProposal | None:
        return (text if search.summary.text_first else table).propose(search)

    def least_seconds(self, trial: TrialRecord) -> float:
        return _LEAST_EPOCHS * trial.info["epoch_seconds"]

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        return settings | {"rate": settings["rate"] / 4, "batch": max(16, settings["batch"] // 2), "power": 0}

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        return (text if summary.text_first else table).memory_bytes(summary, settings, rows)

    def emit(self, graph: FeatureGraph, weights: Weights, fold: int | None) -> str:
        return (text if "text" in weights else table).emit(graph, weights, fold)


SPEC = NetworkSpec()

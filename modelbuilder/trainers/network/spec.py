"""The network trainer's spec, which hands over to the table network or to the text network."""

from typing import Any

from modelbuilder.features.graph import Graph
from modelbuilder.features.tensors import FeatureTensors
from modelbuilder.trainers.contract import DataSummary, OnnxTrainerSpec, SearchState, TrialProposal
from modelbuilder.trainers.network.table import plan as table_plan
from modelbuilder.trainers.network.table.emit import emit_table_network
from modelbuilder.trainers.network.text import plan as text_plan
from modelbuilder.trainers.network.text.emit import emit_text_network
from modelbuilder.trainers.weights import Weights

WORTH_LOADING_SECONDS = 8


class NetworkSpec(OnnxTrainerSpec):
    name = "network"
    title = "Neural network"
    library = "torch"
    backend = "modelbuilder.trainers.network.backend"
    load_seconds = 3.0

    def by_default(self, summary: DataSummary, seconds: float) -> bool:
        return seconds >= WORTH_LOADING_SECONDS

    def propose(self, search: SearchState) -> TrialProposal | None:
        return (text_plan if search.summary.text_first else table_plan).propose(search)

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        return settings | {"rate": settings["rate"] / 4, "batch": max(16, settings["batch"] // 2), "power": 0}

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        return (text_plan if summary.text_first else table_plan).memory_bytes(summary, settings, rows)

    def emit(self, graph: Graph, features: FeatureTensors, weights: Weights, fold: int | None) -> str:
        return (emit_text_network if "text" in weights else emit_table_network)(graph, features, weights, fold)


SPEC = NetworkSpec()

"""Stored trees as part of a graph."""

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.tensors import FeatureTensors
from modelbuilder.trainers.boosting.columns import Columns
from modelbuilder.trainers.boosting.forest import emit_forest
from modelbuilder.trainers.link import Link


def emit_trees(graph: Graph, features: FeatureTensors, weights: dict[str, np.ndarray], fold: int | None) -> str:
    numbers, classes = weights["layout"].tolist()
    outputs = []
    for each in weights["folds"].tolist() if fold is None else [fold]:
        own = {name.partition("/")[2]: array for name, array in weights.items() if name.startswith(f"{each}/")}
        matrix = Columns(numbers, own["pairs"], own["lookups"], own["table"]).emit(graph, features)
        raw = graph.cast(emit_forest(graph, matrix, own, classes if classes > 2 else 1), np.float32)
        outputs.append(raw if classes else Link.from_array(own["link"]).emit(graph, raw))
    scores = graph.op("Mean", *outputs)
    if classes > 2:
        return graph.op("Sub", scores, graph.op("ReduceMean", scores, [1]))
    return graph.op("Mul", scores, [-0.5, 0.5]) if classes else scores

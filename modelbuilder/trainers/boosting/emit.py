"""Stored trees as part of a graph."""

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.tensors import FeatureTensors
from modelbuilder.trainers.boosting.columns import Columns
from modelbuilder.trainers.boosting.forest import emit_forest
from modelbuilder.trainers.label_transform import TWO_LOGITS, LabelTransform
from modelbuilder.trainers.weights import Weights, part_of


def emit_trees(graph: Graph, features: FeatureTensors, weights: Weights, fold: int | None) -> str:
    numbers, classes = weights["layout"].tolist()
    outputs = []
    for each in weights["folds"].tolist() if fold is None else [fold]:
        own = part_of(weights, each)
        matrix = Columns(numbers, own["pairs"], own["lookups"], own["table"]).emit(graph, features)
        raw = graph.cast(emit_forest(graph, matrix, own, classes if classes > 2 else 1), np.float32)
        outputs.append(raw if classes else LabelTransform.from_array(own["link"]).emit(graph, raw))
    scores = graph.op("Mean", *outputs)
    if classes > 2:
        return graph.op("Sub", scores, graph.op("ReduceMean", scores, [1]))
    return graph.op("Mul", scores, TWO_LOGITS) if classes else scores

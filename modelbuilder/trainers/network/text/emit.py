"""Writes the stored bag-of-n-grams networks into a graph."""

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.tensors import FeatureTensors
from modelbuilder.trainers.objectives import emit_labels
from modelbuilder.trainers.side_columns import SideColumns
from modelbuilder.trainers.weights import Weights

LEAK = 0.1


def emit_text_network(graph: Graph, features: FeatureTensors, weights: Weights, fold: int | None) -> str:
    """Add the folds' networks side by side, as one wider network, and return its scores."""
    chosen = [each for each in weights["folds"].tolist() if fold in (None, each)]

    def joined(name: str, axis: int) -> np.ndarray:
        return np.concatenate([weights[f"{each}/{name}"] for each in chosen], axis)

    in_use, embeddings = weights["text"], joined("embeddings", 1)
    table = np.zeros((len(in_use), embeddings.shape[1]), embeddings.dtype)
    table[in_use] = embeddings
    terms = [features.ngrams_times(table), joined("hidden_bias", 0)]
    sides = SideColumns.from_weights(weights).emit(graph, features)
    hidden = graph.op("Sum", *terms, *(graph.op("MatMul", side, joined("side", 1)) for side in sides))
    bias = np.mean([weights[f"{each}/output_bias"] for each in chosen], axis=0)
    scores = graph.op("Gemm", graph.op("LeakyRelu", hidden, alpha=LEAK), joined("output", 0) / len(chosen), bias)
    return emit_labels(graph, scores, weights["link"])

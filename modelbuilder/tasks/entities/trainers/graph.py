"""Writes a tuned encoder as ONNX: windows of tokens in, and the logits of each token's tags out."""

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.weights import Weights
from modelbuilder.trainers.encoder.model import Encoder, window_states


def tags_graph(weights: Weights) -> bytes:
    graph = Graph()
    states = window_states(graph, Encoder.from_weights(weights))
    logits = graph.op("Add", graph.op("MatMul", states, weights["head"]), weights["bias"])
    return graph.finish({"logits": (logits, np.float32, ["rows", "tokens", len(weights["bias"])])})

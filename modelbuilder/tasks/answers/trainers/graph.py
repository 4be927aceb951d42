"""Writes a reader as ONNX: windows of tokens in, and each token's logits as a start and as an end out."""

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.weights import Weights
from modelbuilder.trainers.encoder.model import Encoder, window_states


def reader_graph(weights: Weights) -> bytes:
    graph = Graph()
    logits = graph.op("MatMul", window_states(graph, Encoder.from_weights(weights)), weights["head"])
    return graph.finish({"logits": (logits, np.float32, ["rows", "tokens", 2])})

"""BERT as ONNX, written straight from its weights."""

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.trainers.encoder.bert import HIDDEN_FROM_ATTENTION, Bert
from modelbuilder.trainers.weights import Weights


class BertGraph:
    """Hidden states are float32 [rows, tokens, width]. The mask is float32 [rows, tokens], and 0 for padding."""

    def __init__(self, graph: Graph, bert: Bert, weights: Weights, mask: str) -> None:
        self._graph, self._bert, self._weights, self._mask = graph, bert, weights, mask

    def embeddings(self, ids: str) -> str:
        graph = self._graph
        words = graph.cast(graph.op("Gather", self._weights["words"], ids), np.float32)
        positions = graph.op("Slice", self._weights["positions"], [0], graph.op("Shape", ids, start=1))
        return self._norm("words_norm", graph.op("Add", words, positions))

    def layer(self, index: int, hidden: str) -> str:
        graph, name = self._graph, f"layer{index}"
        mixed = self._dense(f"{name}.mix", self._attention(name, hidden))
        hidden = self._norm(f"{name}.mix_norm", graph.op("Add", mixed, hidden))
        shrunk = self._dense(f"{name}.shrink", graph.op("Gelu", self._dense(f"{name}.expand", hidden)))
        return self._norm(f"{name}.shrink_norm", graph.op("Add", shrunk, hidden))

    def _attention(self, name: str, hidden: str) -> str:
        graph, width = self._graph, len(self._weights[f"{name}.query.bias"])
        size = width // self._bert.heads

        def by_head(part: str, order: list[int]) -> str:
            split = graph.op("Reshape", self._dense(f"{name}.{part}", hidden), [0, 0, self._bert.heads, size])
            return graph.op("Transpose", split, perm=order)

        bias = graph.once(f"{self._mask}/bias", self._attention_bias)
        affinity = graph.op("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        attention = graph.op("Softmax", graph.op("Add", graph.op("Mul", affinity, size**-0.5), bias), axis=-1)
        attended = graph.op("MatMul", attention, by_head("value", [0, 2, 1, 3]))
        return graph.op("Reshape", graph.op("Transpose", attended, perm=[0, 2, 1, 3]), [0, 0, width])

    def _attention_bias(self) -> str:
        op = self._graph.op
        return op("Unsqueeze", op("Mul", op("Sub", 1.0, self._mask), HIDDEN_FROM_ATTENTION), [1, 2])

    def _dense(self, name: str, hidden: str) -> str:
        graph = self._graph
        matrix = graph.cast(graph.constant(self._weights[f"{name}.weight"]), np.float32)
        return graph.op("Add", graph.op("MatMul", hidden, matrix), self._weights[f"{name}.bias"])

    def _norm(self, name: str, hidden: str) -> str:
        scale, shift = self._weights[f"{name}.scale"], self._weights[f"{name}.shift"]
        return self._graph.op("LayerNormalization", hidden, scale, shift, epsilon=self._bert.epsilon)

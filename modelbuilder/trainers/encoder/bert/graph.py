"""Writes BERT as ONNX, straight from its weights."""

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.weights import Weights
from modelbuilder.trainers.encoder.bert.checkpoint import (
    FARTHEST,
    HIDDEN_FROM_ATTENTION,
    OFFSETS,
    SECOND_SEGMENT,
    BertConfig,
)


class BertGraph:
    """Hidden states are float32 [tokens, width]: all rows end to end, so that the dense layers do no work on padding.

    The mask is float32 [rows, longest], and 0 for padding. Segments are int64, and 1 in the second text of a pair.
    """

    def __init__(
        self, graph: Graph, bert: BertConfig, weights: Weights, ids: str, mask: str, segments: str | None = None
    ) -> None:
        self._graph, self._bert, self._weights = graph, bert, weights
        op, heads = graph.op, np.arange(bert.heads)
        longest = op("Shape", mask, start=1)
        # Each row's first place is always kept, so that even a batch of blank texts has a token.
        first = op("Equal", op("Range", 0, op("Squeeze", longest), 1), 0)
        kept = op("Reshape", op("Or", graph.cast(mask, bool), first), [-1])
        self._places = op("Compress", op("Range", 0, op("Size", mask), 1), kept)
        self._positions = op("Mod", self._places, longest)
        # The token at each place. Padding repeats the one before it, which the mask then hides.
        self._tokens = op("Reshape", op("Sub", op("CumSum", graph.cast(kept, np.int64), 0), 1), op("Shape", mask))
        self._bias = op("Unsqueeze", op("Mul", op("Sub", 1.0, mask), HIDDEN_FROM_ATTENTION), [1, 2])
        if OFFSETS in weights:
            places = op("Range", 0, op("Squeeze", longest), 1)
            offsets = op("Clip", op("Sub", places, op("Unsqueeze", places, [1])), -FARTHEST, FARTHEST)
            self._bias = op("Add", self._bias, op("Gather", weights[OFFSETS], op("Add", offsets, FARTHEST), axis=1))
        # Attention needs [rows, heads, longest]. One look-up each way both pads and transposes.
        self._to_heads = op("Add", op("Unsqueeze", op("Mul", self._tokens, bert.heads), [1]), heads[:, None])
        in_first_head = op("Add", op("Mul", op("Sub", self._places, self._positions), bert.heads), self._positions)
        self._from_heads = op("Add", op("Unsqueeze", in_first_head, [1]), op("Mul", longest, heads))
        self._hidden = [self._embeddings(ids, segments)]  # After each number of layers.

    def states(self, depth: int) -> str:
        """Return the states after so many layers, padded again to [rows, longest, width]."""
        for index in range(len(self._hidden) - 1, depth):
            self._hidden.append(self._layer(f"layer{index}", self._hidden[index]))
        return self._graph.op("Gather", self._hidden[depth], self._tokens)

    def _embeddings(self, ids: str, segments: str | None) -> str:
        op, weights = self._graph.op, self._weights
        words = op("Gather", weights["words"], op("Gather", op("Reshape", ids, [-1]), self._places))
        positions = op("Gather", weights["positions"], self._positions)
        if segments and SECOND_SEGMENT in weights:
            added = np.stack([np.zeros_like(weights[SECOND_SEGMENT]), weights[SECOND_SEGMENT]])
            of_tokens = op("Gather", op("Reshape", segments, [-1]), self._places)
            positions = op("Add", positions, op("Gather", added, of_tokens))
        return self._norm("words_norm", op("Add", self._graph.cast(words, np.float32), positions))

    def _layer(self, name: str, hidden: str) -> str:
        op = self._graph.op
        mixed = self._dense(f"{name}.mix", self._attention(name, hidden))
        hidden = self._norm(f"{name}.mix_norm", op("Add", mixed, hidden))
        shrunk = self._dense(f"{name}.shrink", op("Gelu", self._dense(f"{name}.expand", hidden)))
        return self._norm(f"{name}.shrink_norm", op("Add", shrunk, hidden))

    def _attention(self, name: str, hidden: str) -> str:
        op, size = self._graph.op, len(self._weights[f"{name}.query.bias"]) // self._bert.heads
        query, key, value = (
            self._by_head(self._dense(f"{name}.{part}", hidden), size) for part in ("query", "key", "value")
        )
        affinity = op("Mul", op("MatMul", query, op("Transpose", key, perm=[0, 1, 3, 2])), size**-0.5)
        return self._by_token(op("MatMul", op("Softmax", op("Add", affinity, self._bias), axis=-1), value), size)

    def _by_head(self, hidden: str, size: int) -> str:
        """Turn [tokens, width] into [rows, heads, longest, size]."""
        return self._graph.op("Gather", self._graph.op("Reshape", hidden, [-1, size]), self._to_heads)

    def _by_token(self, attended: str, size: int) -> str:
        op = self._graph.op
        of_tokens = op("Gather", op("Reshape", attended, [-1, size]), self._from_heads)
        return op("Reshape", of_tokens, [-1, size * self._bert.heads])

    def _dense(self, name: str, hidden: str) -> str:
        matrix = self._graph.cast(self._weights[f"{name}.weight"], np.float32)
        return self._graph.op("Gemm", hidden, matrix, self._weights[f"{name}.bias"])

    def _norm(self, name: str, hidden: str) -> str:
        scale, shift = self._weights[f"{name}.scale"], self._weights[f"{name}.shift"]
        return self._graph.op("LayerNormalization", hidden, scale, shift, epsilon=self._bert.epsilon)

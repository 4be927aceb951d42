"""An encoder without a head, as it is stored in a trial's weights, and its part of a graph."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from modelbuilder.features.graph import Graph
from modelbuilder.runtime.schema import GraphInput
from modelbuilder.trainers.encoder.bert import Bert
from modelbuilder.trainers.encoder.bert_graph import BertGraph
from modelbuilder.trainers.encoder.traced import emit_traced
from modelbuilder.trainers.weights import Weights, part_of, under

SEPARATOR = "\n"
_TOP_LAYERS = 3
# Each view is a mean of token states: (whether in the last layer or a middle one, of how many first tokens).
# Middle layers know more of form, and the opening of a text often says what kind of text it is.
VIEWS = ((True, None), (True, 1), (True, 16), (False, None), (False, 4))


@dataclass(frozen=True)
class Body:
    weights: Weights  # With the tokenizer.
    layers: int
    bert: Bert | None  # None for any other architecture, which is stored as a traced graph.
    pad_id: int
    columns: list[str]

    @classmethod
    def from_weights(cls, stored: Weights) -> "Body":
        about = json.loads(stored["about"].tobytes())
        weights = part_of(stored, "body")
        return cls(weights, about["layers"], about["bert"] and Bert(**about["bert"]), about["pad_id"], about["columns"])

    def with_weights(self, changed: Weights) -> "Body":
        return replace(self, weights=self.weights | changed)

    def to_weights(self, without: Weights | None = None) -> Weights:
        about = {"layers": self.layers, "pad_id": self.pad_id, "columns": self.columns}
        about["bert"] = self.bert and asdict(self.bert)
        kept = under("body", {name: array for name, array in self.weights.items() if name not in (without or ())})
        return kept | {"about": np.frombuffer(json.dumps(about).encode(), np.uint8)}

    @property
    def middle(self) -> int:
        """How many layers lie below those that are tuned when time is short."""
        return max(self.layers - _TOP_LAYERS, self.layers // 2)

    @cached_property
    def key(self) -> str:
        """Tells apart the ways in which a run may read its texts, as with a higher limit on their length."""
        return hashlib.sha256(repr(self.columns).encode() + self.weights["tokenizer"].tobytes()).hexdigest()[:8]

    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_buffer(self.weights["tokenizer"].tobytes())


class BodyGraph:
    """Token states are float32 [rows, tokens, width]. A layer is added to the graph when it is first needed."""

    def __init__(self, graph: Graph, body: Body) -> None:
        self._graph, self._body = graph, body
        file = f"encoder-{body.key}.tokenizer.json"
        graph.files[file] = body.weights["tokenizer"].tobytes().decode()
        name = f"{' + '.join(body.columns)} (word pieces)"
        self.ids = graph.input(GraphInput(name, "tokens", tuple(body.columns), file, body.pad_id, SEPARATOR))
        self._mask = graph.cast(graph.op("Not", graph.op("Equal", self.ids, body.pad_id)), np.float32)
        self._states: dict[int, str] = {}
        if body.bert:
            self._bert = BertGraph(graph, body.bert, body.weights, self.ids, self._mask)
        else:
            self._states[body.middle], self._states[body.layers] = emit_traced(
                graph, body.weights, self.ids, self._mask
            )

    def states(self, depth: int) -> str:
        """After so many layers. A traced graph has only its middle and its last."""
        if depth not in self._states:
            self._states[depth] = self._bert.states(depth)
        return self._states[depth]

    def view(self, index: int) -> str:
        last, tokens = VIEWS[index]
        return self._mean(self.states(self._body.layers if last else self._body.middle), tokens)

    def _mean(self, states: str, first_tokens: int | None) -> str:
        op, mask = self._graph.op, self._mask
        if first_tokens:
            states, mask = (op("Slice", each, [0], [first_tokens], [1]) for each in (states, mask))
        shares = op("Div", mask, op("Max", op("ReduceSum", mask, [1]), 1.0))
        return op("Squeeze", op("MatMul", op("Unsqueeze", shares, [1]), states), [1])

"""An encoder without its head: how a trial's weights store it, under the name "body", and how a graph runs it."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property

import numpy as np
from tokenizers import Tokenizer

from modelbuilder.features.graph import Graph
from modelbuilder.features.weights import Weights, part_of, text_array, under
from modelbuilder.runtime.schema import ENCODER_FILE_PREFIX, GraphInput
from modelbuilder.runtime.windows import IDS, SEGMENTS
from modelbuilder.trainers.encoder.bert.checkpoint import BertConfig
from modelbuilder.trainers.encoder.bert.graph import BertGraph
from modelbuilder.trainers.encoder.bert.integer_graph import INT8, IntegerBertGraph
from modelbuilder.trainers.encoder.traced.graph import emit_traced

SEPARATOR = "\n"
_TOP_LAYERS = 3
_INT8_SPEED_UP = 1.8
# Each view is a mean of token states: (whether in the last layer or a middle one, of how many first tokens).
# Middle layers know more of form, and the opening of a text often says what kind of text it is.
VIEWS = ((True, None), (True, 1), (True, 16), (False, None), (False, 4))


@dataclass(frozen=True)
class Encoder:
    weights: Weights  # With the tokenizer.
    layers: int
    bert: BertConfig | None  # None for any other architecture, which is stored as a traced graph.
    pad_id: int
    columns: list[str]

    @classmethod
    def from_weights(cls, stored: Weights) -> "Encoder":
        about = json.loads(stored["about"].tobytes())
        bert = about["bert"] and BertConfig(**about["bert"])
        return cls(part_of(stored, "body"), about["layers"], bert, about["pad_id"], about["columns"])

    def with_weights(self, changed: Weights) -> "Encoder":
        return replace(self, weights=self.weights | changed)

    def with_token_limit(self, tokens: int) -> "Encoder":
        tokenizer = self.tokenizer()
        tokenizer.enable_truncation(tokens)
        return self.with_weights({"tokenizer": text_array(tokenizer.to_str())})

    @property
    def is_int8(self) -> bool:
        return INT8 in self.weights

    @property
    def speed_up(self) -> float:
        """About how many times quicker its graph is than in float32. Plans need it, since tuning gains nothing."""
        return _INT8_SPEED_UP if self.is_int8 else 1.0

    def to_weights(self, without: Weights | None = None) -> Weights:
        about = {"layers": self.layers, "pad_id": self.pad_id, "columns": self.columns}
        about["bert"] = self.bert and asdict(self.bert)
        kept = under("body", {name: array for name, array in self.weights.items() if name not in (without or ())})
        return kept | {"about": text_array(json.dumps(about))}

    @property
    def middle(self) -> int:
        """The number of layers below those that are tuned when time is short."""
        return max(self.layers - _TOP_LAYERS, self.layers // 2)

    @cached_property
    def key(self) -> str:
        """A digest that tells apart the ways in which a run may read its texts, such as with a higher token limit."""
        way = repr(self.columns) + INT8 * self.is_int8
        return hashlib.sha256(way.encode() + self.weights["tokenizer"].tobytes()).hexdigest()[:8]

    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_buffer(self.weights["tokenizer"].tobytes())


def window_states(graph: Graph, encoder: Encoder) -> str:
    """Declare the inputs that `runtime/windows.py` makes, and return the last layer's states [rows, tokens, width]."""
    ids, segments = (graph.input(GraphInput(name, "tokens", (), pad_id=encoder.pad_id)) for name in (IDS, SEGMENTS))
    mask = graph.cast(graph.op("Not", graph.op("Equal", ids, encoder.pad_id)), np.float32)
    if encoder.bert:
        return _bert_graph(graph, encoder, ids, mask, segments).states(encoder.layers)
    return emit_traced(graph, encoder.weights, ids, mask)[-1]


def _bert_graph(graph: Graph, encoder: Encoder, ids: str, mask: str, segments: str | None = None) -> BertGraph:
    assert encoder.bert is not None
    writer = IntegerBertGraph if encoder.is_int8 else BertGraph
    return writer(graph, encoder.bert, encoder.weights, ids, mask, segments)


class EncoderGraph:
    """An encoder in a graph. `states(depth)` gives float32 [rows, tokens, width], and adds the layers that it needs."""

    def __init__(self, graph: Graph, encoder: Encoder) -> None:
        self._graph, self._encoder = graph, encoder
        file = f"{ENCODER_FILE_PREFIX}{encoder.key}.tokenizer.json"
        graph.files[file] = encoder.weights["tokenizer"].tobytes().decode()
        name = f"{' + '.join(encoder.columns)} (word pieces)"
        self.ids = graph.input(GraphInput(name, "tokens", tuple(encoder.columns), file, encoder.pad_id, SEPARATOR))
        self._mask = graph.cast(graph.op("Not", graph.op("Equal", self.ids, encoder.pad_id)), np.float32)
        if encoder.bert:
            self.states = cache(_bert_graph(graph, encoder, self.ids, self._mask).states)
        else:
            middle, last = emit_traced(graph, encoder.weights, self.ids, self._mask)
            self.states = cache(lambda depth: {encoder.middle: middle, encoder.layers: last}[depth])

    def view(self, index: int) -> str:
        last, first_tokens = VIEWS[index]
        op, mask = self._graph.op, self._mask
        states = self.states(self._encoder.layers if last else self._encoder.middle)
        if first_tokens:
            states, mask = (op("Slice", each, [0], [first_tokens], [1]) for each in (states, mask))
        shares = op("Div", mask, op("Max", op("ReduceSum", mask, [1]), 1.0))
        return op("Squeeze", op("MatMul", op("Unsqueeze", shares, [1]), states), [1])

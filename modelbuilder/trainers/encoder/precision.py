"""Decides whether an encoder runs in int8. Some have a few features so large that rounding drowns the others."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from modelbuilder.features.graph import Graph, one_thread_session
from modelbuilder.runtime.schema import GraphInput
from modelbuilder.trainers.encoder.bert.graph import BertGraph
from modelbuilder.trainers.encoder.bert.integer_graph import INT8, IntegerBertGraph
from modelbuilder.trainers.encoder.inference import padded
from modelbuilder.trainers.encoder.model import Encoder

LEAST_WIDTH = 256  # In a narrower model, rounding takes longer than it saves.
# How far int8 may move embeddings, beside the distances between them. As noise, that adds 1% to their variance.
MOST_ERROR = 0.1
_SAMPLE_TEXTS, _SAMPLE_TOKENS, _TEXT_TOKENS = 32, 640, 64
_MADE_UP_TEXTS, _MADE_UP_TOKENS = 12, 14


def quickest_faithful(encoder: Encoder, texts: Sequence[str], by_token: bool = False) -> Encoder:
    """Return the encoder in int8 if that embeds a sample of these texts nearly as float32 does, or else as it is.

    `by_token` compares each token's state, for a head that reads those, and not their mean for each text.
    The sizes of its features are measured on random words. So it keeps nothing of the texts, and they can test it.
    """
    if encoder.is_int8 or not encoder.bert or encoder.weights["words"].shape[1] < LEAST_WIDTH:
        return encoder
    tokenizer = encoder.tokenizer()
    tokenizer.enable_truncation(min(_TEXT_TOKENS, len(encoder.weights["positions"])))
    drawn = np.random.default_rng(0).permutation(len(texts))[: 8 * _SAMPLE_TEXTS]  # A file may be sorted.
    sample = _tokens(tokenizer, [texts[at][: 10 * _TEXT_TOKENS] for at in drawn.tolist()])[:_SAMPLE_TEXTS]
    if len(sample) < 2:
        return encoder
    words = np.random.default_rng(0).integers(tokenizer.get_vocab_size(), size=(_MADE_UP_TEXTS, _MADE_UP_TOKENS))
    made_up = _tokens(tokenizer, tokenizer.decode_batch(words.tolist()))
    wanted, *inputs = _run(encoder, _WatchedGraph, [*sample, *made_up])
    of_made_up = np.stack(inputs)[:, sum(map(len, sample)) :].reshape(encoder.layers, 2, -1, wanted.shape[1])
    rounded = encoder.with_weights({INT8: np.stack([of_made_up.mean(axis=2), of_made_up.std(axis=2)], axis=2)})
    (found,) = _run(rounded, IntegerBertGraph, sample)
    wanted = wanted[: len(found)]
    if not by_token:
        ends = np.cumsum([*map(len, sample)])[:-1]
        wanted, found = (np.stack([own.mean(axis=0) for own in np.split(each, ends)]) for each in (wanted, found))
    holds = np.linalg.norm(found - wanted) < MOST_ERROR * np.linalg.norm(wanted - wanted.mean(axis=0))
    return rounded if holds else encoder


class _WatchedGraph(BertGraph):
    @cached_property
    def watched(self) -> list[str]:
        """The inputs of each layer's attention and expansion, in turn."""
        return []

    def _dense(self, name: str, hidden: str) -> str:
        if name.endswith((".value", ".expand")):
            self.watched.append(hidden)
        return super()._dense(name, hidden)


def _tokens(tokenizer: Tokenizer, texts: list[str]) -> list[np.ndarray]:
    """Return the first tokens of as many different texts as make a sample."""
    different = [*dict.fromkeys(tuple(each.ids) for each in tokenizer.encode_batch_fast(texts) if each.ids)]
    count = np.cumsum([*map(len, different)]).searchsorted(_SAMPLE_TOKENS, "right")
    return [np.array(ids, np.int64) for ids in different[:count]]


def _run(encoder: Encoder, writer: type[BertGraph], texts: list[np.ndarray]) -> list[np.ndarray]:
    """Return the last states of all the texts' tokens, end to end, and then the tensors that the writer watches."""
    assert encoder.bert is not None
    used, graph = np.unique(np.concatenate(texts)), Graph()  # The other words' vectors may be most of the model.
    ids = graph.input(GraphInput("ids", "tokens", (), pad_id=-1))
    mask = graph.cast(graph.op("GreaterOrEqual", ids, 0), np.float32)
    bert = writer(graph, encoder.bert, encoder.weights | {"words": encoder.weights["words"][used]}, ids, mask)
    outputs = {"states": (bert.states(encoder.layers), np.float32, ["rows", "longest", "width"])}
    if isinstance(bert, _WatchedGraph):
        outputs |= {f"watched{at}": (each, np.float32, ["tokens", "width"]) for at, each in enumerate(bert.watched)}
    batch = padded([used.searchsorted(text) for text in texts], -1)
    states, *watched = one_thread_session(graph.finish(outputs)).run(None, {ids: batch})
    return [states[batch >= 0], *watched]

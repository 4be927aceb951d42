"""Decides whether an encoder runs in int8. Some have a few features so large that rounding drowns the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modelbuilder.features.graph import Graph, one_thread_session
from modelbuilder.trainers.encoder.model import Encoder, EncoderGraph

LEAST_WIDTH = 256  # In a narrower model, rounding takes longer than it saves.
# How far int8 may move an embedding, beside the distance between texts. As noise, that adds 1% to their variance.
MOST_ERROR = 0.1
_SAMPLE_TEXTS, _SAMPLE_TOKENS, _TEXT_TOKENS = 32, 768, 96


def quickest_faithful(encoder: Encoder, texts: Sequence[str]) -> Encoder:
    """Return the encoder in int8 if that embeds a sample of these texts nearly as float32 does, or else in float32."""
    precise, rounded = encoder.in_int8(False), encoder.in_int8(True)
    if not encoder.bert or encoder.weights["words"].shape[1] < LEAST_WIDTH:
        return precise
    sample = _sample(encoder, texts)
    if len(sample) < 2:
        return precise
    wanted = _embedded(precise, sample)
    spread = np.linalg.norm(wanted - wanted.mean(axis=0))
    return rounded if np.linalg.norm(_embedded(rounded, sample) - wanted) < MOST_ERROR * spread else precise


def _sample(encoder: Encoder, texts: Sequence[str]) -> list[np.ndarray]:
    """Return the first tokens of some different texts, drawn at random since a file may be sorted."""
    drawn = np.random.default_rng(0).choice(len(texts), min(len(texts), 8 * _SAMPLE_TEXTS), replace=False)
    openings = [*dict.fromkeys(texts[at][: 10 * _TEXT_TOKENS] for at in drawn.tolist())][:_SAMPLE_TEXTS]
    tokenizer = encoder.tokenizer()
    tokenizer.enable_truncation(min(_TEXT_TOKENS, len(encoder.weights["positions"])))
    sample = [np.array([each.ids], np.int64) for each in tokenizer.encode_batch_fast(openings) if each.ids]
    return sample[: np.cumsum([each.size for each in sample]).searchsorted(_SAMPLE_TOKENS, "right")]


def _embedded(encoder: Encoder, sample: list[np.ndarray]) -> np.ndarray:
    used, graph = np.unique(np.hstack(sample)), Graph()  # The other words' vectors may be most of the model.
    parts = EncoderGraph(graph, replace(encoder.with_weights({"words": encoder.weights["words"][used]}), pad_id=-1))
    session = one_thread_session(graph.finish({"meaning": (parts.view(0), np.float32, ["rows", "width"])}))
    return np.concatenate([session.run(None, {parts.ids: used.searchsorted(ids)})[0] for ids in sample])

"""The BERT family's weights, under names of our own, read without torch or transformers.

A dense layer is `NAME.weight` [inputs, outputs] and `NAME.bias`; a layer norm is `NAME.scale` and `NAME.shift`.
Matrices are rounded to float16, which halves a project and costs no accuracy. All arithmetic is in float32.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.trainers.weights import Weights

_BERT_NAMES = {
    "layer": "encoder.layer",
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "shrink": "output.dense",
    "shrink_norm": "output.LayerNorm",
}
_DISTILBERT_NAMES = {
    "layer": "transformer.layer",
    "query": "attention.q_lin",
    "key": "attention.k_lin",
    "value": "attention.v_lin",
    "mix": "attention.out_lin",
    "mix_norm": "sa_layer_norm",
    "expand": "ffn.lin1",
    "shrink": "ffn.lin2",
    "shrink_norm": "output_layer_norm",
}
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
HIDDEN_FROM_ATTENTION = -1e9
_DENSE_PARTS = ("query", "key", "value", "mix", "expand", "shrink")
_NORM_PARTS = ("mix_norm", "shrink_norm")


@dataclass(frozen=True)
class Bert:
    layers: int
    heads: int
    epsilon: float

    @classmethod
    def of(cls, config: dict[str, Any]) -> "Bert | None":
        """None for any model that is not laid out exactly as BERT is."""
        kind = config.get("model_type")
        activation = config.get("hidden_act", config.get("activation", "gelu"))
        absolute = config.get("position_embedding_type", "absolute") == "absolute"
        if activation != "gelu" or not absolute or config.get("is_decoder"):
            return None
        if kind == "distilbert":
            return cls(config["n_layers"], config["n_heads"], 1e-12)
        if kind == "bert" or kind in _ROBERTAS:
            return cls(config["num_hidden_layers"], config["num_attention_heads"], config.get("layer_norm_eps", 1e-12))
        return None

    def read(self, config: dict[str, Any], tensor: Callable[[str, type], np.ndarray]) -> Weights:
        """`tensor` gives the checkpoint's tensor whose name ends so, or raises KeyError."""
        distilled = config["model_type"] == "distilbert"
        names = _DISTILBERT_NAMES if distilled else _BERT_NAMES
        positions = tensor("embeddings.position_embeddings.weight", np.float32)
        if config["model_type"] in _ROBERTAS:
            positions = positions[config.get("pad_token_id", 1) + 1 :]
        if not distilled:
            positions = positions + tensor("embeddings.token_type_embeddings.weight", np.float32)[0]
        weights = {"words": tensor("embeddings.word_embeddings.weight", np.float16), "positions": positions}
        norms = {"words_norm": "embeddings.LayerNorm"}
        for layer in range(self.layers):
            source = f"{names['layer']}.{layer}"
            norms |= {f"layer{layer}.{part}": f"{source}.{names[part]}" for part in _NORM_PARTS}
            for part in _DENSE_PARTS:
                matrix = tensor(f"{source}.{names[part]}.weight", np.float16)
                weights[f"layer{layer}.{part}.weight"] = np.ascontiguousarray(matrix.T)
                weights[f"layer{layer}.{part}.bias"] = tensor(f"{source}.{names[part]}.bias", np.float32)
        for name, source in norms.items():
            weights[f"{name}.scale"] = tensor(f"{source}.weight", np.float32)
            weights[f"{name}.shift"] = tensor(f"{source}.bias", np.float32)
        return weights

"""Reads the BERT family's weights from a checkpoint, and gives them names of our own.

A dense layer is `NAME.weight` [inputs, outputs] and `NAME.bias`; a layer norm is `NAME.scale` and `NAME.shift`.
Matrices are rounded to float16, which halves a project and costs no accuracy. Models are scored in float32.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from modelbuilder.features.weights import Weights

# What a layer's parts are called in a checkpoint of BERT, of DistilBERT and of MPNet.
_DENSE_PARTS = {
    "query": ("attention.self.query", "attention.q_lin", "attention.attn.q"),
    "key": ("attention.self.key", "attention.k_lin", "attention.attn.k"),
    "value": ("attention.self.value", "attention.v_lin", "attention.attn.v"),
    "mix": ("attention.output.dense", "attention.out_lin", "attention.attn.o"),
    "expand": ("intermediate.dense", "ffn.lin1", "intermediate.dense"),
    "shrink": ("output.dense", "ffn.lin2", "output.dense"),
}
_NORM_PARTS = {
    "mix_norm": ("attention.output.LayerNorm", "sa_layer_norm", "attention.LayerNorm"),
    "shrink_norm": ("output.LayerNorm", "output_layer_norm", "output.LayerNorm"),
}
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_ROWS_AT_ONCE = 16_384
HIDDEN_FROM_ATTENTION = -1e9
SECOND_SEGMENT = "second_segment"  # What is added to the tokens of the second text of a pair. Some encoders have none.
# MPNet adds to attention by how far the key lies after the query: [heads, 2 * FARTHEST + 1], from -FARTHEST up.
OFFSETS, FARTHEST = "offsets", 128


@dataclass(frozen=True)
class BertConfig:
    layers: int
    heads: int
    epsilon: float

    @classmethod
    def of(cls, config: dict[str, Any]) -> "BertConfig | None":
        """Return None for any model that is not laid out exactly as BERT is."""
        kind = config.get("model_type")
        activation = config.get("hidden_act", config.get("activation", "gelu"))
        absolute = config.get("position_embedding_type", "absolute") == "absolute"
        if activation != "gelu" or not absolute or config.get("is_decoder"):
            return None
        if kind == "distilbert":
            return cls(config["n_layers"], config["n_heads"], 1e-12)
        if kind in ("bert", "mpnet", *_ROBERTAS):
            return cls(config["num_hidden_layers"], config["num_attention_heads"], config.get("layer_norm_eps", 1e-12))
        return None

    def read(self, config: dict[str, Any], checkpoint: Path) -> Weights:
        file = safe_open(checkpoint, "pt")
        # A checkpoint with a task's head puts a prefix on each name, and the oldest say gamma and beta.
        stored = {name.replace(".gamma", ".weight").replace(".beta", ".bias"): name for name in file.keys()}  # noqa: SIM118

        def tensor(ending: str, dtype: type) -> np.ndarray:
            found = [key for name, key in stored.items() if f".{name}".endswith(f".{ending}")]
            parts = file.get_tensor(min(found, key=len)).split(_ROWS_AT_ONCE)
            return np.concatenate([(part.half() if dtype is np.float16 else part.float()).numpy() for part in parts])

        kind = config["model_type"]
        distilled, naming = kind == "distilbert", {"distilbert": 1, "mpnet": 2}.get(kind, 0)
        positions = tensor("embeddings.position_embeddings.weight", np.float32)
        if kind in _ROBERTAS:
            positions = positions[config.get("pad_token_id", 1) + 1 :]
        weights = {"words": tensor("embeddings.word_embeddings.weight", np.float16), "positions": positions}
        if kind == "mpnet":
            by_bucket = tensor("encoder.relative_attention_bias.weight", np.float32)
            weights |= {"positions": positions[2:], OFFSETS: np.ascontiguousarray(by_bucket[_offset_buckets()].T)}
        elif not distilled:
            segments = tensor("embeddings.token_type_embeddings.weight", np.float32)
            weights["positions"] = positions + segments[0]
            if len(segments) > 1:
                weights[SECOND_SEGMENT] = segments[1] - segments[0]
        norms = {"words_norm": "embeddings.LayerNorm"}
        for layer in range(self.layers):
            source = f"transformer.layer.{layer}" if distilled else f"encoder.layer.{layer}"
            norms |= {f"layer{layer}.{part}": f"{source}.{names[naming]}" for part, names in _NORM_PARTS.items()}
            for part, names in _DENSE_PARTS.items():
                matrix = tensor(f"{source}.{names[naming]}.weight", np.float16)
                weights[f"layer{layer}.{part}.weight"] = np.ascontiguousarray(matrix.T)
                weights[f"layer{layer}.{part}.bias"] = tensor(f"{source}.{names[naming]}.bias", np.float32)
        for name, source in norms.items():
            weights[f"{name}.scale"] = tensor(f"{source}.weight", np.float32)
            weights[f"{name}.shift"] = tensor(f"{source}.bias", np.float32)
        return weights


def _offset_buckets() -> np.ndarray:
    """Return each offset's bucket. Each way has 16: one for each distance below 8, then two for a doubling."""
    offsets = np.arange(-FARTHEST, FARTHEST + 1)
    far = [min(15, (offset**2).bit_length() + 1) for offset in offsets.tolist()]
    return np.where(abs(offsets) < 8, abs(offsets), far) + 16 * (offsets > 0)

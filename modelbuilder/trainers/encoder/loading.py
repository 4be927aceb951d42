"""Loads a pretrained encoder from its folder."""

import numpy as np
from safetensors import safe_open

from modelbuilder.trainers.encoder.bert.checkpoint import BertConfig
from modelbuilder.trainers.encoder.folder import WEIGHTS, EncoderFolder
from modelbuilder.trainers.encoder.model import Encoder
from modelbuilder.trainers.weights import Weights, text_array

_TRACED_LAYERS = 2  # All that is seen of a traced graph: its middle and its end.
_ROWS_AT_ONCE = 16_384


def load_encoder(folder: EncoderFolder, columns: list[str]) -> Encoder:
    tokenizer = folder.tokenizer()
    pad_id = folder.pad_id(tokenizer)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    try:
        if bert := BertConfig.of(folder.config()):
            weights = _read_bert(folder, bert)
        else:
            from modelbuilder.trainers.encoder.traced.tracer import trace

            weights = trace(folder, pad_id)
    except (KeyError, ValueError, TypeError) as error:
        raise folder.unusable("its weights are not those that its config.json describes") from error
    if bert and max(tokenizer.get_vocab_size() - 1, pad_id) >= len(weights["words"]):
        raise folder.unusable("its tokenizer belongs to another model")
    weights["tokenizer"] = text_array(tokenizer.to_str())
    return Encoder(weights, bert.layers if bert else _TRACED_LAYERS, bert, pad_id, columns)


def _read_bert(folder: EncoderFolder, bert: BertConfig) -> Weights:
    with safe_open(folder.path / WEIGHTS, "pt") as file:
        # A checkpoint with a task's head puts a prefix on each name, and the oldest say gamma and beta.
        names = {name.replace(".gamma", ".weight").replace(".beta", ".bias"): name for name in file.keys()}  # noqa: SIM118

        def tensor(ending: str, dtype: type) -> np.ndarray:
            found = [stored for name, stored in names.items() if f".{name}".endswith(f".{ending}")]
            parts = file.get_tensor(min(found, key=len)).split(_ROWS_AT_ONCE)
            return np.concatenate([(part.half() if dtype is np.float16 else part.float()).numpy() for part in parts])

        return bert.read(folder.config(), tensor)

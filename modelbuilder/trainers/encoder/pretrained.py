"""Load a pretrained encoder from its folder."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from modelbuilder.trainers.encoder.bert import Bert
from modelbuilder.trainers.encoder.body import Body
from modelbuilder.trainers.encoder.folder import WEIGHTS, EncoderFolder
from modelbuilder.trainers.weights import Weights

_TRACED_LAYERS = 2  # All that is seen of a traced graph: its middle and its end.
_ROWS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Pretrained:
    body: Body
    max_tokens: int
    credit: dict[str, Any]  # For the trial's info.

    @classmethod
    def load(cls, folder: EncoderFolder, columns: list[str]) -> "Pretrained":
        tokenizer = folder.tokenizer()
        pad_id, max_tokens = folder.pad_id(tokenizer), folder.max_tokens()
        tokenizer.no_padding()
        tokenizer.no_truncation()
        try:
            bert = Bert.of(folder.config())
            weights = _read_bert(folder, bert) if bert else _trace(folder, pad_id)
        except (KeyError, ValueError, TypeError) as error:
            raise folder.unusable("its weights are not those that its config.json describes") from error
        if bert and max(tokenizer.get_vocab_size() - 1, pad_id) >= len(weights["words"]):
            raise folder.unusable("its tokenizer belongs to another model")
        weights["tokenizer"] = _stored(tokenizer)
        body = Body(weights, bert.layers if bert else _TRACED_LAYERS, bert, pad_id, columns)
        return cls(body, max_tokens, {"encoder": folder.name, "licence": folder.licence() or "not stated"})

    def reading(self, tokens: int) -> Body:
        """The body, with a tokenizer that cuts texts at this length."""
        tokenizer = self.body.tokenizer()
        tokenizer.enable_truncation(tokens)
        return self.body.with_weights({"tokenizer": _stored(tokenizer)})


def _stored(tokenizer: Tokenizer) -> np.ndarray:
    return np.frombuffer(tokenizer.to_str().encode(), np.uint8)


def _read_bert(folder: EncoderFolder, bert: Bert) -> Weights:
    with safe_open(folder.path / WEIGHTS, "pt") as file:
        # A checkpoint with a task's head puts a prefix on each name, and the oldest say gamma and beta.
        names = {name.replace(".gamma", ".weight").replace(".beta", ".bias"): name for name in file.keys()}  # noqa: SIM118

        def tensor(ending: str, dtype: type) -> np.ndarray:
            found = [stored for name, stored in names.items() if f".{name}".endswith(f".{ending}")]
            parts = file.get_tensor(min(found, key=len)).split(_ROWS_AT_ONCE)
            return np.concatenate([(part.half() if dtype is np.float16 else part.float()).numpy() for part in parts])

        return bert.read(folder.config(), tensor)


def _trace(folder: EncoderFolder, pad_id: int) -> Weights:
    from modelbuilder.trainers.encoder.tracing import trace

    return trace(folder, pad_id)

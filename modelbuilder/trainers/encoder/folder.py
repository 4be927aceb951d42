"""A pretrained encoder's files on this machine. Only data is read from them; code beside them is never run."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer
from tokenizers.implementations import BertWordPieceTokenizer

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.text import ENCODER_UNAVAILABLE
from modelbuilder.features.weights import text_array
from modelbuilder.trainers.encoder.bert.checkpoint import BertConfig
from modelbuilder.trainers.encoder.model import Encoder

CONFIG, WEIGHTS, TOKENIZER, VOCABULARY = "config.json", "model.safetensors", "tokenizer.json", "vocab.txt"
_TOKENIZER_CONFIG, _SENTENCE_CONFIG, _CARD = "tokenizer_config.json", "sentence_bert_config.json", "README.md"
OPTIONAL_FILES = (_TOKENIZER_CONFIG, _SENTENCE_CONFIG, _CARD)
MAX_WEIGHT_BYTES = 1_500_000_000  # An ONNX file ends at 2 GB.
MAX_TOKENS = 512
_TRACED_LAYERS = 2  # All that is seen of a traced graph: its middle and its end.
TOO_LARGE = "its weights are larger than the 1.5 GB that an exported model can hold"
NO_SAFETENSORS = "it has no model.safetensors, and weights in other formats are not read, because they can run code"


def unavailable(name: str, reason: str, advice: str = "Choose another encoder, or none for the default.") -> Error:
    return ENCODER_UNAVAILABLE.error(name=name, reason=reason, advice=advice)


@dataclass(frozen=True)
class EncoderFolder:
    name: str  # To show. It is never a path.
    path: Path

    def is_complete(self) -> bool:
        return self._has(CONFIG) and self._has(WEIGHTS) and (self._has(TOKENIZER) or self._has(VOCABULARY))

    def check(self) -> None:
        """Raise encoder-unavailable for whatever can be told without loading the model."""
        if not self._has(WEIGHTS):
            raise unavailable(self.name, NO_SAFETENSORS)
        if not self.is_complete():
            raise unavailable(self.name, f"it lacks {TOKENIZER if self._has(CONFIG) else CONFIG}")
        if self._json(CONFIG).get("auto_map"):
            raise unavailable(self.name, "it comes with code of its own, which is never run")
        if (self.path / WEIGHTS).stat().st_size > MAX_WEIGHT_BYTES:
            raise unavailable(self.name, TOO_LARGE)
        try:
            tensors = safe_open(self.path / WEIGHTS, "numpy")
        except (SafetensorError, OSError) as error:
            raise self._damaged(WEIGHTS) from error
        self._check_count(sum(math.prod(tensors.get_slice(name).get_shape()) for name in tensors.keys()))  # noqa: SIM118

    def check_stated_size(self, file_bytes: int) -> None:
        """Refuse weights before they are downloaded, if the precision that the config states makes them too many."""
        config = self._json(CONFIG)
        if (config.get("dtype") or config.get("torch_dtype")) in ("float16", "bfloat16"):
            self._check_count(file_bytes // 2)

    def _check_count(self, weights: int) -> None:
        """Judge the weights by their size in a graph: half precision for BERT's family, and single for all others."""
        try:
            size = weights * (2 if BertConfig.of(self._json(CONFIG)) else 4)
        except KeyError as error:
            raise self._damaged(CONFIG) from error
        if size > MAX_WEIGHT_BYTES:
            raise unavailable(self.name, f"its weights would take {size / 1e9:.2f} GB in a model, which holds 1.5 GB")

    def load(self, columns: list[str]) -> Encoder:
        """Return the encoder, set to read these columns."""
        tokenizer, config = self.tokenizer(), self._json(CONFIG)
        pad_id = self._pad_id(tokenizer, config)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        try:
            if bert := BertConfig.of(config):
                weights = bert.read(config, self.path / WEIGHTS)
            else:
                from modelbuilder.trainers.encoder.traced.tracer import trace

                weights = trace(self, pad_id)
        except (KeyError, ValueError, TypeError) as error:
            raise unavailable(self.name, "its weights are not those that its config.json describes") from error
        if bert and max(tokenizer.get_vocab_size() - 1, pad_id) >= len(weights["words"]):
            raise unavailable(self.name, "its tokenizer belongs to another model")
        weights["tokenizer"] = text_array(tokenizer.to_str())
        return Encoder(weights, bert.layers if bert else _TRACED_LAYERS, bert, pad_id, columns)

    def tokenizer(self) -> Tokenizer:
        lowercase = self._json(_TOKENIZER_CONFIG).get("do_lower_case", True)
        try:
            if self._has(TOKENIZER):
                return Tokenizer.from_str((self.path / TOKENIZER).read_text(encoding="utf-8"))
            return Tokenizer.from_str(BertWordPieceTokenizer(str(self.path / VOCABULARY), lowercase=lowercase).to_str())
        except Exception as error:  # The library raises nothing more specific.
            raise self._damaged(TOKENIZER if self._has(TOKENIZER) else VOCABULARY) from error

    def max_tokens(self) -> int:
        """Return the length that the model was made for. RoBERTa and its kin keep two positions for themselves."""
        positions = self._json(CONFIG).get("max_position_embeddings") or MAX_TOKENS
        return min(MAX_TOKENS, positions - 2, self._json(_SENTENCE_CONFIG).get("max_seq_length") or MAX_TOKENS)

    def licence(self) -> str | None:
        card = (self.path / _CARD).read_text(encoding="utf-8", errors="replace") if self._has(_CARD) else ""
        stated = re.search(r"^license:\s*(?:- )?[\"']?(\w[\w.+-]{0,60})", card, re.MULTILINE)
        return stated[1] if stated else None

    def _pad_id(self, tokenizer: Tokenizer, config: dict[str, Any]) -> int:
        """Return the padding token. Ask the tokenizer first, as the multilingual default's config names a wrong one."""
        ids = [(tokenizer.padding or {}).get("pad_id"), *map(tokenizer.token_to_id, ("[PAD]", "<pad>"))]
        ids += [config.get("pad_token_id"), config.get("eos_token_id")]
        return next((each for each in ids if isinstance(each, int)), 0)

    def _damaged(self, file: str) -> Error:
        # In the hub's cache the files are links, so the model's whole folder must go.
        cached = self.path.parent.name == "snapshots"
        advice = f'Delete "{self.path.parents[1]}" to have it downloaded again.' if cached else "Copy it afresh."
        return unavailable(self.name, f"its {file} is damaged", advice)

    def _has(self, file: str) -> bool:
        return (self.path / file).is_file()

    def _json(self, file: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / file).read_bytes())) if self._has(file) else {}
        except (ValueError, TypeError, OSError) as error:
            raise self._damaged(file) from error

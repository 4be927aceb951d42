"""A pretrained encoder's files on this machine. Only data is read from them; code beside them is never run."""

from collections.abc import Callable
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer
from tokenizers.implementations import BertWordPieceTokenizer

from modelbuilder.diagnostics.catalogue.text import ENCODER_DOWNLOAD, ENCODER_UNAVAILABLE
from modelbuilder.features.weights import text_array
from modelbuilder.trainers.encoder.bert.checkpoint import BertConfig
from modelbuilder.trainers.encoder.language import REVISIONS
from modelbuilder.trainers.encoder.model import Encoder
from modelbuilder.trainers.hub.folder import CARD, CONFIG, MAX_WEIGHT_BYTES, WEIGHTS, ModelFolder

TOKENIZER, VOCABULARY = "tokenizer.json", "vocab.txt"
_TOKENIZER_CONFIG, _SENTENCE_CONFIG = "tokenizer_config.json", "sentence_bert_config.json"
MAX_TOKENS = 512
_TRACED_LAYERS = 2  # All that is seen of a traced graph: its middle and its end.


class EncoderFolder(ModelFolder):
    called, revisions = "encoder", REVISIONS
    files = (*ModelFolder.files, TOKENIZER, VOCABULARY, _TOKENIZER_CONFIG, _SENTENCE_CONFIG)
    unavailable_entry, download_entry = ENCODER_UNAVAILABLE, ENCODER_DOWNLOAD

    @classmethod
    def other_files(cls, name: str, size_of: Callable[[str], int | None]) -> dict[str, int | None]:
        sizes = {file: size_of(file) for file in (_TOKENIZER_CONFIG, _SENTENCE_CONFIG, CARD, TOKENIZER)}
        if sizes[TOKENIZER] is None:
            sizes[VOCABULARY] = size_of(VOCABULARY)
            if sizes[VOCABULARY] is None:
                raise cls.unavailable(name, f"it lacks {TOKENIZER}")
        return sizes

    def missing(self) -> str | None:
        return super().missing() or (None if self._has(TOKENIZER) or self._has(VOCABULARY) else TOKENIZER)

    def _check_config(self, weights: int) -> None:
        """Judge the weights by their size in a graph: half precision for BERT's family, and single for all others."""
        try:
            size = weights * (2 if BertConfig.of(self._json(CONFIG)) else 4)
        except KeyError as error:
            raise self._damaged(CONFIG) from error
        if size > MAX_WEIGHT_BYTES:
            reason = f"its weights would take {size / 1e9:.2f} GB in a model, which holds 1.5 GB"
            raise self.unavailable(self.name, reason)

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
            raise self.unavailable(self.name, "its weights are not those that its config.json describes") from error
        if bert and max(tokenizer.get_vocab_size() - 1, pad_id) >= len(weights["words"]):
            raise self.unavailable(self.name, "its tokenizer belongs to another model")
        weights["tokenizer"] = text_array(tokenizer.to_str())
        return Encoder(weights, bert.layers if bert else _TRACED_LAYERS, bert, pad_id, columns)

    def has_head(self, name: str) -> bool:
        """Return whether the checkpoint has this task head. The worker may ask, since that loads no torch."""
        return {f"{name}.weight", f"{name}.bias"} <= set(safe_open(self.path / WEIGHTS, "numpy").keys())

    def head(self, name: str) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the matrix [width, outputs] and the bias of the checkpoint's own task head, if it has that one."""
        if not self.has_head(name):
            return None
        file = safe_open(self.path / WEIGHTS, "pt")
        matrix, bias = (file.get_tensor(f"{name}.{part}").float().numpy() for part in ("weight", "bias"))
        return np.ascontiguousarray(matrix.T), bias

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

    def _pad_id(self, tokenizer: Tokenizer, config: dict[str, Any]) -> int:
        """Return the padding token. Ask the tokenizer first, as the multilingual default's config names a wrong one."""
        ids = [(tokenizer.padding or {}).get("pad_id"), *map(tokenizer.token_to_id, ("[PAD]", "<pad>"))]
        ids += [config.get("pad_token_id"), config.get("eos_token_id")]
        return next((each for each in ids if isinstance(each, int)), 0)

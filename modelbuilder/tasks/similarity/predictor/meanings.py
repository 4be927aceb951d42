"""Turns texts into vectors of length 1, which lie close together where the texts mean the same."""

from collections.abc import Callable, Sequence

import numpy as np

from ....runtime.graph_runner import GRAPH_FILE, batch_encoder, open_session
from ....runtime.schema import Bundle

TOKENIZER_FILE = "tokenizer.json"
_TEXTS_AT_ONCE, _TOKENS_IN_BATCH = 2000, 1024


class MeaningReader:
    def __init__(self, bundle: Bundle) -> None:
        self._session = open_session(bundle.files[GRAPH_FILE])
        self._encode = batch_encoder(bundle.files[TOKENIZER_FILE].decode())
        self._input, self._width = self._session.get_inputs()[0].name, bundle.schema.details["meaning_width"]

    def read(self, texts: Sequence[str], progress: Callable[[float], None]) -> np.ndarray:
        """Only texts of one length share a batch, since padding would change a vector's last digits."""
        vectors, done = np.zeros((len(texts), self._width), np.float32), 0
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            ids = [each.ids for each in self._encode(texts[start : start + _TEXTS_AT_ONCE])]
            lengths = np.array([*map(len, ids)])
            for length in np.unique(lengths[lengths > 0]).tolist():
                alike, size = np.flatnonzero(lengths == length), max(1, _TOKENS_IN_BATCH // length)
                for batch in np.split(alike, range(size, len(alike), size)):
                    feed = {self._input: np.array([ids[at] for at in batch], np.int64)}
                    vectors[start + batch] = self._session.run(None, feed)[0]
                    progress((done := done + len(batch)) / len(texts))
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

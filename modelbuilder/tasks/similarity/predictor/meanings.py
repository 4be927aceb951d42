"""Turns texts into vectors of length 1, which lie close together where the texts mean the same."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ....runtime.graph_runner import GRAPH_FILE, batch_encoder, open_session
from ....runtime.schema import Bundle
from ....runtime.side_by_side import ENCODER_BATCH_TOKENS, run_side_by_side, usable_cores

TOKENIZER_FILE = "tokenizer.json"
_TEXTS_AT_ONCE = 2000


class MeaningReader:
    def __init__(self, bundle: Bundle) -> None:
        self._session = open_session(bundle.files[GRAPH_FILE], threads=1)
        self._encode = batch_encoder(bundle.files[TOKENIZER_FILE].decode())
        self._input, self._width = self._session.get_inputs()[0].name, bundle.schema.details["meaning_width"]

    def read(self, texts: Sequence[str], progress: Callable[[float], None]) -> np.ndarray:
        vectors, done = np.zeros((len(texts), self._width), np.float32), 0
        for places, (meanings,) in run_side_by_side(self._session, self._batches(texts), usable_cores()):
            vectors[places] = meanings
            progress((done := done + len(places)) / len(texts))
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        """Only texts of one length share a batch, since padding would change a vector's last digits."""
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            ids = [each.ids for each in self._encode(texts[start : start + _TEXTS_AT_ONCE])]
            lengths = np.array([*map(len, ids)])
            for length in np.unique(lengths[lengths > 0]).tolist():
                alike, size = np.flatnonzero(lengths == length), max(1, ENCODER_BATCH_TOKENS // length)
                for batch in np.split(alike, range(size, len(alike), size)):
                    yield start + batch, {self._input: np.array([ids[at] for at in batch], np.int64)}

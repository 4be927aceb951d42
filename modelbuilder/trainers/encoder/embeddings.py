"""Embeds each text once in a run. The results lie beside the run's arrays, in chunks, for later trials."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import TrialControl
from modelbuilder.trainers.encoder.inference import BatchEncoder
from modelbuilder.trainers.encoder.model import Encoder

_CHUNK_CHARACTERS = 80_000
_CHARACTERS_A_TOKEN = 4
_MAX_STATE_BYTES = 2 * 2**30
_MAX_STATE_FILES = 150  # Each stays open while it is mapped, and macOS allows a process 256.


@dataclass
class Embeddings:
    """What an encoder made of each row that there was time for, by row."""

    encoder: Encoder
    views: dict[int, np.ndarray]  # [views, width]
    ids: dict[int, np.ndarray]
    states: dict[int, np.ndarray]  # [tokens, width] after the middle layer, if they were worth keeping.
    cut: int = 0  # How many of the texts go on beyond what was read.

    def among(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.isin(rows, list(self.ids))]

    def matrix(self, rows: np.ndarray, view: int) -> np.ndarray:
        return np.stack([self.views[row][view] for row in rows.tolist()])


def reading_order(arrays: TrainingArrays) -> np.ndarray:
    """Return the first fold's validation rows, which any trial must score, then the others, shuffled."""
    first = arrays.split(0)[1]
    folds = arrays.summary.folds_to_fit(sampled=arrays.row_limit is not None)
    rows = np.concatenate([rows for fold in folds for rows in arrays.split(fold)])
    return np.concatenate([first, np.random.default_rng(0).permutation(np.setdiff1d(rows, first))])


class Embedder:
    def __init__(self, encoder: Encoder, arrays: TrainingArrays, texts: list[str], control: TrialControl) -> None:
        self._encoder, self._texts, self._control = encoder, texts, control
        self._tokenizer = encoder.tokenizer()
        size = sum(each.size for each in encoder.weights.values())  # A run's two encoders may share a tokenizer.
        self._folder = arrays.folder / f"encoder-{encoder.key}-{size}-{arrays.row_limit}"
        self._folder.mkdir(exist_ok=True)
        self._order = reading_order(arrays)
        assert self._tokenizer.truncation is not None
        longest = _CHARACTERS_A_TOKEN * self._tokenizer.truncation["max_length"]
        sizes = np.cumsum([min(len(texts[row]), longest) + 2 * _CHARACTERS_A_TOKEN for row in self._order.tolist()])
        self._chunks = np.split(self._order, np.flatnonzero(np.diff(sizes // _CHUNK_CHARACTERS)) + 1)

    def is_done(self) -> bool:
        return self._file(len(self._chunks) - 1).exists()

    def embed(self, batch_encoder: BatchEncoder, until: float) -> None:
        """Go on from where any earlier trial stopped."""
        done = 0
        for chunk, rows in enumerate(self._chunks):
            if not self._file(chunk).exists() and not self._embed_chunk(batch_encoder, chunk, done, until):
                return
            done += len(rows)

    def load(self) -> Embeddings:
        found = Embeddings(self._encoder, {}, {}, {})
        for chunk, rows in enumerate(self._chunks):
            if not self._file(chunk).exists():
                break
            with np.load(self._file(chunk), allow_pickle=False) as stored:
                keys, ends = rows.tolist(), np.cumsum(stored["lengths"])[:-1]
                found.views.update(zip(keys, stored["views"], strict=True))
                found.ids.update(zip(keys, np.split(stored["ids"], ends), strict=True))
                found.cut += int(stored["cut"])
                if stored["has_states"]:
                    states = np.asarray(np.load(self._folder / f"{chunk}-states.npy", "r", allow_pickle=False))
                    found.states.update(zip(keys, np.split(states, ends), strict=True))
        return found

    def _embed_chunk(self, batch_encoder: BatchEncoder, chunk: int, done: int, until: float) -> bool:
        encodings = self._tokenizer.encode_batch_fast([self._texts[row] for row in self._chunks[chunk].tolist()])
        texts = [np.array(each.ids, np.int64) for each in encodings]
        views, states = {}, {}
        for batch, (pooled, middle) in batch_encoder.encode(texts):
            if self._control.should_stop() or time.time() > until:
                return False
            for at, position in enumerate(batch.tolist()):
                views[position] = pooled[at]
                if middle is not None and self._encoder.bert:
                    states[position] = middle[at, : len(texts[position])]
            self._control.report(fraction=(done + len(views)) / len(self._order))
        room = min(_MAX_STATE_BYTES, shutil.disk_usage(self._folder).free / 4)
        size = sum(each.nbytes for each in states.values()) * len(self._chunks)
        if has_states := bool(states) and size < room and len(self._chunks) <= _MAX_STATE_FILES:
            np.save(self._folder / f"{chunk}-states.npy", np.concatenate([states[at] for at in range(len(texts))]))
        cut, lengths = sum(bool(each.overflowing) for each in encodings), [*map(len, texts)]
        stacked, draft = np.stack([views[at] for at in range(len(texts))]), self._folder / "draft.npz"
        np.savez(draft, views=stacked, ids=np.concatenate(texts), lengths=lengths, cut=cut, has_states=has_states)
        draft.replace(self._file(chunk))  # Only a whole chunk gets this name.
        return True

    def _file(self, chunk: int) -> Path:
        return self._folder / f"{chunk}.npz"

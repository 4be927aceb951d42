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
    rows = np.concatenate([rows for fold in range(arrays.summary.folds) for rows in arrays.split(fold)])
    return np.concatenate([first, np.random.default_rng(0).permutation(np.setdiff1d(rows, first))])


class Embedder:
    def __init__(self, encoder: Encoder, arrays: TrainingArrays, texts: list[str], control: TrialControl) -> None:
        self._encoder, self._texts, self._control = encoder, texts, control
        self._tokenizer = encoder.tokenizer()
        self._folder = arrays.folder / f"encoder-{encoder.key}-{arrays.row_limit}"
        self._folder.mkdir(exist_ok=True)
        self.order = reading_order(arrays)
        assert self._tokenizer.truncation is not None
        longest = _CHARACTERS_A_TOKEN * self._tokenizer.truncation["max_length"]
        sizes = np.cumsum([min(len(texts[row]), longest) + 2 * _CHARACTERS_A_TOKEN for row in self.order.tolist()])
        self._chunks = np.split(self.order, np.flatnonzero(np.diff(sizes // _CHUNK_CHARACTERS)) + 1)

    def is_done(self) -> bool:
        return self._file(len(self._chunks) - 1, "views").exists()

    def embed(self, batch_encoder: BatchEncoder, until: float) -> None:
        """Go on from where any earlier trial stopped."""
        done = 0
        for chunk, rows in enumerate(self._chunks):
            if not self._file(chunk, "views").exists() and not self._embed_chunk(batch_encoder, chunk, done, until):
                return
            done += len(rows)

    def load(self) -> Embeddings:
        found = Embeddings(self._encoder, {}, {}, {})
        for chunk, rows in enumerate(self._chunks):
            if not self._file(chunk, "views").exists():
                break
            keys, ends = rows.tolist(), np.cumsum(self._read(chunk, "lengths"))[:-1]
            found.views.update(zip(keys, self._read(chunk, "views"), strict=True))
            found.ids.update(zip(keys, np.split(self._read(chunk, "ids"), ends), strict=True))
            if self._file(chunk, "states").exists():
                found.states.update(zip(keys, np.split(self._read(chunk, "states"), ends), strict=True))
            found.cut += int(self._read(chunk, "cut").sum())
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
            self._control.report(fraction=(done + len(views)) / len(self.order))
        if states and self._has_room(sum(each.nbytes for each in states.values()) * len(self._chunks)):
            self._write(chunk, "states", np.concatenate([states[at] for at in range(len(texts))]))
        self._write(chunk, "ids", np.concatenate(texts))
        self._write(chunk, "lengths", np.array([*map(len, texts)]))
        self._write(chunk, "cut", np.array([bool(each.overflowing) for each in encodings]))
        self._write(chunk, "views", np.stack([views[at] for at in range(len(texts))]))  # Last: it marks a whole chunk.
        return True

    def _has_room(self, size: int) -> bool:
        room = min(_MAX_STATE_BYTES, shutil.disk_usage(self._folder).free / 4)
        return size < room and len(self._chunks) <= _MAX_STATE_FILES

    def _write(self, chunk: int, name: str, array: np.ndarray) -> None:
        draft = self._folder / "draft.npy"
        np.save(draft, array, allow_pickle=False)
        draft.replace(self._file(chunk, name))

    def _read(self, chunk: int, name: str) -> np.ndarray:
        return np.asarray(np.load(self._file(chunk, name), "r" if name == "states" else None, allow_pickle=False))

    def _file(self, chunk: int, name: str) -> Path:
        return self._folder / f"{chunk}-{name}.npy"

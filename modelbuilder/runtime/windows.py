"""Cuts texts of any length into overlapping windows of tokens, which know their places in the original text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from .side_by_side import ENCODER_BATCH_TOKENS, run_side_by_side

IDS, SEGMENTS = "ids", "segments"  # The inputs of a graph that reads windows.
_PART_CHARACTERS = 20_000  # A tokenizer takes over 100 bytes for each character, so a long text goes in parts.
_PARTS_AT_ONCE = 64
# Encoders were trained on plain spaces, and native code refuses half a surrogate pair.
_AS_A_SPACE = re.compile(r"[^\S ]|[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Window:
    """What an encoder reads at once: special tokens, perhaps a question, and a stretch of one text."""

    text: int  # Its place among the texts that were cut.
    ids: np.ndarray
    segments: np.ndarray  # For each id: 1 in the second of a pair of texts, if the encoder tells them apart.
    first: int  # The place in `ids` where the stretch begins.
    offsets: np.ndarray  # [tokens of the stretch, 2]: where each starts and ends in the text, in code points.
    start: int  # How many of the text's tokens come before the stretch.
    own: slice  # The tokens of the stretch that no other window sees with more around them.


class WindowCutter:
    """Makes windows of at most `tokens` ids, of which neighbours share `overlap`, or half if that is less."""

    def __init__(self, tokenizer: str, tokens: int, overlap: int) -> None:
        from tokenizers import Tokenizer  # A model without text does not need it installed.

        self._tokenizer, self._tokens, self._overlap = Tokenizer.from_str(tokenizer), tokens, overlap
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # A text's own "[SEP]" or "<pad>" is only text.
        self._alone, self._paired = self._tokenizer.encode("a"), self._tokenizer.encode("a", "a")

    def cut(self, texts: Sequence[str], questions: Sequence[str] | None = None) -> list[Window]:
        """Return the windows in the order of the texts. A text without a token has none."""
        asked = [None] * len(texts) if questions is None else [ids for ids, _ in self._tokenized(questions)]
        return [
            window
            for text, (ids, offsets) in enumerate(self._tokenized(texts))
            for window in self._windows(text, ids, offsets, asked[text])
        ]

    def _tokenized(self, texts: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each text's ids and offsets, without special tokens and without tokens of mere white space."""
        parts = [(at, start, part) for at, text in enumerate(texts) for start, part in _parts(text)]
        found: list[list[tuple[int, int, int]]] = [[] for _ in texts]
        tokenized = [_as_arrays([])] * len(texts)
        for first in range(0, len(parts), _PARTS_AT_ONCE):
            batch = parts[first : first + _PARTS_AT_ONCE]
            encodings = self._tokenizer.encode_batch([part for _, _, part in batch], add_special_tokens=False)
            for (at, shift, part), encoding in zip(batch, encodings, strict=True):
                for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
                    if length := len(part[start:end].lstrip(" ")):
                        found[at].append((token, shift + end - length, shift + end))
                if shift + len(part) == len(texts[at]):
                    tokenized[at], found[at] = _as_arrays(found[at]), []
        return tokenized

    def _windows(self, text: int, ids: np.ndarray, offsets: np.ndarray, question: np.ndarray | None) -> list[Window]:
        frame = self._alone if question is None else self._paired
        before = [] if question is None else [question[: self._tokens // 2]]
        room = self._tokens - sum(frame.special_tokens_mask) - sum(map(len, before))
        step = room - min(self._overlap, room // 2)
        count = 1 + max(0, -((room - len(ids)) // step)) if len(ids) else 0
        starts = [at * max(0, len(ids) - room) // max(1, count - 1) for at in range(count)]
        borders = [0, *((earlier + room + later) // 2 for earlier, later in pairwise(starts)), len(ids)]
        windows = []
        for at, start in enumerate(starts):
            stretch, own = slice(start, start + room), slice(borders[at] - start, borders[at + 1] - start)
            windows.append(Window(text, *_framed(frame, [*before, ids[stretch]]), offsets[stretch], start, own))
        return windows


def window_batch(windows: Sequence[Window], pad_id: int) -> dict[str, np.ndarray]:
    """Return a graph's inputs for these windows, padded to the longest."""
    ids = np.full((len(windows), max(len(window.ids) for window in windows)), pad_id, np.int64)
    segments = np.zeros_like(ids)
    for row, window in enumerate(windows):
        ids[row, : len(window.ids)], segments[row, : len(window.ids)] = window.ids, window.segments
    return {IDS: ids, SEGMENTS: segments}


def run_windows(
    session: Any, windows: Sequence[Window], pad_id: int, threads: int = 1, batch_tokens: int = ENCODER_BATCH_TOKENS
) -> list[np.ndarray]:
    """Return the graph's first output for each window, with one row for each of its ids."""

    def batches() -> Iterator[tuple[list[int], dict[str, np.ndarray]]]:
        order, done = sorted(range(len(windows)), key=lambda at: -len(windows[at].ids)), 0
        while done < len(order):
            batch = order[done : done + max(1, batch_tokens // len(windows[order[done]].ids))]
            yield batch, window_batch([windows[at] for at in batch], pad_id)
            done += len(batch)

    outputs: dict[int, np.ndarray] = {}
    for batch, (found, *_) in run_side_by_side(session, batches(), threads):
        outputs |= {at: rows[: len(windows[at].ids)] for at, rows in zip(batch, found, strict=True)}
    return [outputs[at] for at in range(len(windows))]


def _parts(text: str) -> Iterator[tuple[int, str]]:
    """Yield the text in parts, each with its start. They are cut before a space, and keep every character's place."""
    text, start = _AS_A_SPACE.sub(" ", text), 0
    while start < len(text):
        end = start + _PART_CHARACTERS
        if end < len(text) and (space := text.rfind(" ", start + 1, end)) > 0:
            end = space
        yield start, text[start:end]
        start = end


def _as_arrays(tokens: list[tuple[int, int, int]]) -> tuple[np.ndarray, np.ndarray]:
    table = np.array(tokens, np.int64).reshape(-1, 3)
    return table[:, 0], table[:, 1:]


def _framed(frame: Any, texts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, int]:
    """Put the texts' ids in place of those of an encoded example. Return ids, segments and where the last text is."""
    pieces, segments, first, previous = [], list[int](), 0, None
    for token, segment, text in zip(frame.ids, frame.type_ids, frame.sequence_ids, strict=True):
        if text is None or text != previous:
            first = first if text is None else len(segments)
            pieces.append([token] if text is None else texts[text])
            segments += [segment] * len(pieces[-1])
        previous = text
    return np.concatenate(pieces), np.array(segments, np.int64), first

"""Finds answers without a pretrained model: by the words' shapes, their neighbours, and what the question shares."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from zlib import crc32

import numpy as np

from .pieces import outline, pieces_of
from .spans import NOTHING, Candidate, best_run

TABLE_BITS, LENGTH_KINDS = 18, 12
START, END, INSIDE = range(3)  # The table's columns: what a feature adds to a piece in each of these places.
_PIECES_AT_ONCE = 4096
_STEM, _COMMONEST, _MOST_CUES = 5, 40, 8
_CUED_TRAITS = 9  # Those that `traits` lists first.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_REPEATS = re.compile(r"(?<=[Aau])a+|m|(?<=9{6})9+")
_ENDS_A_SENTENCE = frozenset(".!?。！？")


@dataclass
class Ranker:
    """A linear model over hashed features of each piece. They are made only of the words that it lists."""

    words: list[str]  # The commonest first. All others are one unknown word.
    cues: list[str]  # Words of many questions, such as "when", the rarest first. Each has weights of its own.
    longest: int  # The most pieces in an answer.
    table: np.ndarray = field(default_factory=lambda: np.zeros((2**TABLE_BITS, 3), np.float32))
    lengths: np.ndarray = field(default_factory=lambda: np.zeros(LENGTH_KINDS, np.float32))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], longest: int) -> "Ranker":
        words, cues = (arrays[name].tobytes().decode().split() for name in ("words", "cues"))
        return cls(words, cues, longest, arrays["table"].astype(np.float32), arrays["lengths"])

    def to_arrays(self) -> dict[str, np.ndarray]:
        words, cues = (np.frombuffer(" ".join(each).encode(), np.uint8) for each in (self.words, self.cues))
        return {"words": words, "cues": cues, "table": self.table.astype(np.float16), "lengths": self.lengths.copy()}

    @cached_property
    def length_kinds(self) -> np.ndarray:
        """For each length from 1 up, its place in `lengths`. Longer answers share theirs."""
        return np.minimum((2 * np.log2(np.arange(1, self.longest + 1))).astype(int), LENGTH_KINDS - 1)

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {word: code for code, word in enumerate(self.words, 1)}

    def candidates(self, passages: Sequence[str], questions: Sequence[str]) -> list[Candidate]:
        return [self._best(*pair) for pair in zip(passages, questions, strict=True)]

    def _best(self, passage: str, question: str) -> Candidate:
        if not len(pieces := pieces_of(passage)):
            return NOTHING
        traits = self.traits(passage, pieces, question)
        parts = (traits[first : first + _PIECES_AT_ONCE] for first in range(0, len(pieces), _PIECES_AT_ONCE))
        scores = np.concatenate([self.piece_scores(self.features(part, question)) for part in parts])
        return best_run(pieces, *edge_scores(scores), self.lengths[self.length_kinds])

    def piece_scores(self, features: np.ndarray) -> np.ndarray:
        return self.table.take(features.T, axis=0).sum(axis=0, dtype=np.float64)

    def features(self, traits: np.ndarray, question: str) -> np.ndarray:
        """Return each piece's rows of the table: for its traits, and for the first few with each of the cues."""
        asked = set(words_of(question, pieces_of(question)))
        cues = [self._codes[cue] for cue in self.cues if cue in asked][:_MOST_CUES]
        keys = np.hstack([traits, *(_mixed(traits[:, :_CUED_TRAITS], np.uint64(cue)) for cue in cues)])
        return (keys >> np.uint64(64 - TABLE_BITS)).astype(np.intp)

    def traits(self, passage: str, pieces: np.ndarray, question: str) -> np.ndarray:
        """Return hashes [pieces, traits] of what each piece is, and of what stands around it."""
        words, outlined = words_of(passage, pieces), outline(passage)
        shapes = [outlined[start:end] for start, end in pieces.tolist()]
        shape_codes = {shape: crc32(_REPEATS.sub("", shape).encode()) for shape in set(shapes)}
        shape = np.array([shape_codes[each] for each in shapes])
        known = np.array([self._codes.get(each, 0) for each in words])
        word = np.where(known, known, shape)
        gaps = [outlined[end:start] for end, start in zip(pieces[:-1, 1].tolist(), pieces[1:, 0].tolist(), strict=True)]
        gap = np.array([3, *(3 if "\n" in each else 2 if each else 1 for each in gaps)])  # Before each piece.
        shared = _shared_with(question, words, known)
        after_a_stop = _shifted(np.array([each in _ENDS_A_SENTENCE for each in words]), -1)
        sentence = np.cumsum((gap == 3) | after_a_stop)
        in_sentence = np.bincount(sentence, shared)
        lead = np.round(4 * in_sentence / max(in_sentence.max(), 0.1))[sentence]
        sums, place, is_asked = np.append(0, np.cumsum(shared)), np.arange(len(words)), np.ceil(2 * shared)

        def near(first: int, end: int) -> np.ndarray:
            return np.round(3 * np.sqrt(sums.take(place + end, mode="clip") - sums.take(place + first, mode="clip")))

        around = {step: _shifted(word, step) for step in (-3, -2, -1, 1, 2)}
        before, after = _shifted(shape, -1), _shifted(shape, 1)
        cued = [(shape,), (word,), (around[-1],), (around[1],), (around[-2], around[-1]), (around[-2],), (around[-3],)]
        cued += [(before, shape, after), (np.minimum(sentence, 20),)]
        plain = [(around[1], around[2]), (before, gap, shape), (shape, _shifted(gap, 1), after), (is_asked, shape)]
        plain += [tuple(_shifted(is_asked, step) for step in steps) for steps in ((-2, -1, 0), (0, 1, 2))]
        plain += [(near(-3, 0),), (near(1, 4),), (near(-10, 0),), (near(1, 11),), (near(-20, 21),), (lead, is_asked)]
        plain += [(np.round(3 * np.sqrt(in_sentence))[sentence],), (around[-1], near(-4, 0))]
        columns = [
            _mixed(np.full(len(words), kind), *(each.astype(np.uint64) for each in parts))
            for kind, parts in enumerate([*cued, *plain], 1)
        ]
        return np.column_stack(columns)


def words_of(text: str, pieces: np.ndarray) -> list[str]:
    return [text[start:end].lower() for start, end in pieces.tolist()]


def edge_scores(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pieces' scores as starts and as ends. Running sums add to a run what lies inside it."""
    inside = np.cumsum(scores[:, INSIDE])
    return scores[:, START] + scores[:, INSIDE] - inside, scores[:, END] + inside


def _shared_with(question: str, words: list[str], known: np.ndarray) -> np.ndarray:
    """Return 0 for each word that the question lacks, and up to 1 for the others: the rarer, the more."""
    asked = {word[:_STEM] for word in words_of(question, pieces_of(question)) if word[0].isalnum()}
    counts = Counter(word[:_STEM] for word in words)
    rarity = np.array([counts[word[:_STEM]] ** -0.5 if word[:_STEM] in asked else 0.0 for word in words])
    return rarity * np.where((known > 0) & (known <= _COMMONEST), 0.3, 1.0)


def _shifted(values: np.ndarray, step: int) -> np.ndarray:
    """Return the value that stands so many places after each, or 0 beyond the ends."""
    edge = np.zeros(abs(step), values.dtype)
    return np.concatenate([edge, values, edge])[abs(step) + step :][: len(values)]


def _mixed(first: np.ndarray, *others: np.ndarray | np.uint64) -> np.ndarray:
    mixed = first.astype(np.uint64) * _MIXER
    for other in others:
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ other) * _MIXER
    return mixed

"""The true answers and a model's, packed as a run stores them. They hold the answers' words, and no passage."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from modelbuilder.tasks.answers.matching import answer_f1, is_exact, words_of
from modelbuilder.trainers.ragged import Ragged

_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.MULTILINE)
_ANOTHER_WORD = "\ufffd"


class Asked(NamedTuple):
    """A question's accepted answers and their places. It has none if the passage gives none."""

    accepted: list[str]
    spans: list[list[int]]
    guess: str  # It scores as the sentence does that a search for the question's words would find.


class Said(NamedTuple):
    """A model's answer and its place. An empty text is "no answer"."""

    text: str = ""
    start: int = 0
    end: int = 0
    confidence: float = 0.0


def packed(rows: Iterable[Asked | Said]) -> Ragged:
    encoded = [json.dumps(row, ensure_ascii=False).encode(errors="replace") for row in rows]
    return Ragged(np.frombuffer(b"".join(encoded), np.uint8).copy(), np.cumsum([0, *map(len, encoded)]))


def asked_in(labels: Ragged) -> list[Asked]:
    return [Asked(*json.loads(row.tobytes())) for row in labels.rows()]


def said_in(predicted: Ragged) -> list[Said]:
    return [Said(*json.loads(row.tobytes())) for row in predicted.rows()]


def labels_of(passages: Sequence[str], questions: Sequence[str], spans: Ragged) -> Ragged:
    return packed(_asked(*row) for row in zip(passages, questions, spans.rows(), strict=True))


def f1_of_each(labels: Ragged, predicted: Ragged) -> np.ndarray:
    pairs = zip(asked_in(labels), said_in(predicted), strict=True)
    return np.array([answer_f1(said.text, asked.accepted) for asked, said in pairs], float)


def exact_of_each(labels: Ragged, predicted: Ragged) -> np.ndarray:
    pairs = zip(asked_in(labels), said_in(predicted), strict=True)
    return np.array([is_exact(said.text, asked.accepted) for asked, said in pairs], float)


def _asked(passage: str, question: str, spans: np.ndarray) -> Asked:
    """Of the baseline's sentence, only the words of a true answer are kept. The score merely counts the others."""
    accepted, wanted = [passage[start:end] for start, end in spans], set(words_of(question))
    sentence = max(_sentences(passage), key=lambda words: len(wanted.intersection(words)), default=[])
    true = {word for answer in accepted for word in words_of(answer)}
    return Asked(accepted, spans.tolist(), " ".join(word if word in true else _ANOTHER_WORD for word in sentence))


@lru_cache(maxsize=4)
def _sentences(passage: str) -> list[list[str]]:
    return list(map(words_of, _SENTENCE.findall(passage)))

"""What a score needs of each question, packed so that a run can store it as the question's label.

A model's prediction is a row of `START`, `END` and `CONFIDENCE`. One that ends where it starts is "no answer".
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from modelbuilder.tasks.answers.matching import answer_f1, is_exact, words_of
from modelbuilder.trainers.ragged import Ragged

START, END, CONFIDENCE = range(3)
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.MULTILINE)


class Asked(NamedTuple):
    """A question with its accepted answers, of which it has none if the passage gives none."""

    passage: str
    question: str
    spans: Sequence[Sequence[int]]
    guess: Sequence[int]  # The sentence that a search for the question's words would find.

    @property
    def accepted(self) -> list[str]:
        return [self.passage[start:end] for start, end in self.spans]

    def said(self, prediction: np.ndarray) -> str:
        return self.passage[int(prediction[START]) : int(prediction[END])]


def packed(passages: Sequence[str], questions: Sequence[str], spans: Ragged) -> Ragged:
    rows = [
        json.dumps([passage, question, own.tolist(), _searched(passage, question)], ensure_ascii=False)
        for passage, question, own in zip(passages, questions, spans.rows(), strict=True)
    ]
    return Ragged.of([np.frombuffer(row.encode(errors="replace"), np.uint8) for row in rows])


def unpacked(labels: Ragged) -> list[Asked]:
    return [Asked(*json.loads(row.tobytes())) for row in labels.rows()]


def f1_of_each(labels: Ragged, predicted: np.ndarray) -> np.ndarray:
    pairs = zip(unpacked(labels), predicted, strict=True)
    return np.array([answer_f1(each.said(row), each.accepted) for each, row in pairs], float)


def exact_of_each(labels: Ragged, predicted: np.ndarray) -> np.ndarray:
    pairs = zip(unpacked(labels), predicted, strict=True)
    return np.array([is_exact(each.said(row), each.accepted) for each, row in pairs], float)


def _searched(passage: str, question: str) -> tuple[int, int]:
    asked, sentences = set(words_of(question)), _sentences(passage)
    return max(sentences, key=lambda span: len(asked & sentences[span]), default=(0, 0))


@lru_cache(maxsize=4)
def _sentences(passage: str) -> dict[tuple[int, int], set[str]]:
    return {each.span(): set(words_of(each[0])) for each in _SENTENCE.finditer(passage)}

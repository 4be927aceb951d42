"""A run's questions as trainers learn from them, with made-up ones that their passages do not answer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from modelbuilder.tasks.answers.predictor.pieces import pieces_of
from modelbuilder.trainers.arrays import TrainingArrays

FEW_UNANSWERABLE = 0.05  # With a smaller share of such rows, the data cannot teach when to give no answer.
_MADE_UP_SHARE = 0.15
_LEAST_LONGEST, _LONGEST_MARGIN, _ANSWERS_MEASURED = 40, 1.25, 100
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？\n]")


class Example(NamedTuple):
    passage: str
    question: str
    start: int = 0
    end: int = 0  # The same as the start if there is no answer.


class AnswerRows:
    def __init__(self, arrays: TrainingArrays) -> None:
        self.arrays, self.units, self._answers = arrays, arrays.load("units"), arrays.ragged("answers")
        self.passages, self.questions = arrays.all_texts().values()
        self.is_answered = np.diff(self._answers.offsets) > 0
        self.lacks_unanswerable = bool(np.mean(~self.is_answered) < FEW_UNANSWERABLE)

    @cached_property
    def longest(self) -> int:
        """The most pieces that an answer may have: somewhat more than any in the data."""
        spans, offsets = self._answers.items, self._answers.offsets
        places = np.argsort(spans[:, 0] - spans[:, 1])[:_ANSWERS_MEASURED]
        rows = offsets.searchsorted(places, "right") - 1
        texts = (self.passages[row][start:end] for row, (start, end) in zip(rows, spans[places], strict=True))
        return max([_LEAST_LONGEST, *(int(_LONGEST_MARGIN * len(pieces_of(text))) for text in texts)])

    def fits(self, folds: Sequence[int]) -> list[tuple[np.ndarray, list[int]]]:
        """Return each set of training rows with its folds. The parts of one holdout all have the same."""
        fits: dict[bytes, tuple[np.ndarray, list[int]]] = {}
        for fold in folds:
            training = self.training(fold)
            fits.setdefault(training.tobytes(), (training, []))[1].append(fold)
        return list(fits.values())

    def training(self, fold: int) -> np.ndarray:
        return self.arrays.split(fold)[0]

    def held_out(self, fold: int) -> list[int]:
        return self.arrays.split(fold)[1].tolist()

    def characters(self, rows: Iterable[int], most_of_a_passage: float = np.inf) -> float:
        return sum(min(len(self.passages[row]), most_of_a_passage) + len(self.questions[row]) for row in rows)

    def rest_and_as_many(self, seen: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Return the rows that a model has not seen, among as many that it has. To learn these costs less than all."""
        rest = np.setdiff1d(np.arange(len(self.passages)), seen)
        return np.append(rest, random.permutation(seen)[: len(rest)])

    def accepted(self, row: int) -> list[str]:
        return [self.passages[row][start:end] for start, end in self._spans(row)]

    def examples(self, rows: np.ndarray, characters: int, random: np.random.Generator) -> Iterator[Example]:
        """Yield the rows in random order, with so many characters of each passage beside its answer.

        A model that saw only answered questions would learn to answer anything, so some also come without an answer.
        """
        for row in random.permutation(rows).tolist():
            whole = Example(self.passages[row], self.questions[row], *next(iter(self._spans(row)), ()))
            yield _excerpt(whole, characters, random)
            is_wanted = self.lacks_unanswerable and random.random() < _MADE_UP_SHARE
            if is_wanted and (made_up := self.unanswerable(row, characters, random)):
                yield made_up

    def unanswerable(self, row: int, characters: int, random: np.random.Generator) -> Example | None:
        """Return the row without the sentences or lines that hold its answers, if that leaves no answer behind.

        Another row's passage would not do, since the same question is often asked of every one.
        """
        passage, spans = self.passages[row], self._spans(row)
        if not spans:
            return None
        start, end = min(start for start, _ in spans), max(end for _, end in spans)
        borders = np.array([0, *(match.end() for match in _SENTENCE_END.finditer(passage)), len(passage)])
        rest = passage[: borders[borders <= start].max()] + passage[borders[borders >= end].min() :]
        rest = rest if rest.strip() else passage[:start] + passage[end:]
        example = _excerpt(Example(rest, self.questions[row]), characters, random)
        return None if any(answer in example.passage for answer in self.accepted(row)) else example

    def _spans(self, row: int) -> list[list[int]]:
        return self._answers.items[self._answers.offsets[row] : self._answers.offsets[row + 1]].tolist()


def _excerpt(example: Example, characters: int, random: np.random.Generator) -> Example:
    """Return a random stretch of a long passage, which holds the answer if there is one."""
    passage, question, start, end = example
    if len(passage) <= characters + end - start:
        return example
    if start == end:
        first = int(random.integers(len(passage) - characters))
        return Example(passage[first : first + characters], question)
    first = min(max(0, start - int(random.integers(characters))), len(passage) - characters - (end - start))
    return Example(passage[first : first + characters + end - start], question, start - first, end - first)

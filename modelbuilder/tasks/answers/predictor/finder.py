"""The predictor that finds each question's answer in its passage."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ....runtime.parsing.cells import cell_text
from ....runtime.predictor import DATA, Columns, Predictions, Predictor, UnusableInput
from ....runtime.schema import Bundle
from ....runtime.side_by_side import usable_cores
from ....runtime.windows import WindowCutter, run_windows
from .pieces import outline
from .ranker import Ranker
from .reader import OVERLAP, Reader
from .spans import confidences, evidence

RANKER_FILE, TOKENIZER_FILE = "ranker.npz", "tokenizer.json"
_CHARACTERS_AT_ONCE = 200_000


class AnswerFinder(Predictor):
    """Its two columns are the passage and the question. Places count the code points of the passage as it is given."""

    row_for_row = True

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        details = self.schema.details
        self._model: Ranker | Reader
        if RANKER_FILE in bundle.files:
            self._model = Ranker.from_arrays(bundle.arrays(RANKER_FILE), details["longest_answer"])
        else:
            from ....runtime.graph_runner import GRAPH_FILE, open_session  # A ranker needs no onnxruntime.

            cutter = WindowCutter(bundle.files[TOKENIZER_FILE].decode(), details["window_tokens"], OVERLAP)
            session = open_session(bundle.files[GRAPH_FILE], threads=1)
            run = partial(run_windows, session, pad_id=details["pad_id"], threads=usable_cores())
            self._model = Reader(cutter, run, details["longest_answer"])
            self.requirements = ("onnxruntime>=1.24.4", "tokenizers>=0.23,<2")

    def run(self, tables: Mapping[str, Columns], min_confidence: float | None = None, **options: Any) -> Predictions:
        """An answer of less than `min_confidence`, by default the model's own limit, is left blank."""
        least = self.schema.details["least_confidence"] if min_confidence is None else min_confidence
        if not 0 <= least <= 1:
            raise UnusableInput("min_confidence (--min-confidence) must be from 0 to 1")
        passages, questions = ([cell_text(cell) for cell in tables[DATA][rule.name]] for rule in self.rules)
        answers, (confidence, starts, ends) = np.full(len(passages), None, object), np.full((3, len(passages)), np.nan)
        asked = [row for row, texts in enumerate(zip(passages, questions, strict=True)) if all(map(_has_words, texts))]
        for rows in in_parts(asked, passages, _CHARACTERS_AT_ONCE):
            found = self._model.candidates([passages[row] for row in rows], [questions[row] for row in rows])
            confidence[rows] = confidences(evidence(found), np.array(self.schema.details["calibration"]))
            for row, (start, end, *_) in zip(rows, found, strict=True):
                if confidence[row] >= least and end > start:
                    answers[row], starts[row], ends[row] = passages[row][start:end], start, end
        return {"prediction": answers, "confidence": confidence, "start": starts, "end": ends}

    def predict(self, records: Iterable[Mapping[Any, Any]], **options: Any) -> list[dict[str, Any]]:
        """Places come as integers, ready to slice a passage with. A table needs floats, to hold its blanks."""
        answers = super().predict(records, **options)
        for answer in (each for each in answers if each["prediction"]):
            answer.update(start=int(answer["start"]), end=int(answer["end"]))
        return answers


def in_parts(rows: Sequence[int], passages: Sequence[str], characters: int) -> Iterator[list[int]]:
    """Yield the rows in parts whose passages have about so many characters together."""
    part, size = [], 0
    for row in rows:
        part.append(row)
        if (size := size + len(passages[row])) >= characters:
            yield part
            part, size = [], 0
    if part:
        yield part


def _has_words(text: str) -> bool:
    return bool(outline(text).strip())

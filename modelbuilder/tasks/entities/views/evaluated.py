"""What views and Try it need to know about a model that finds entities."""

import time
from functools import cached_property
from typing import cast

import numpy as np

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.engine.task import task_for
from modelbuilder.presentation.figures import Table
from modelbuilder.presentation.spans import Span
from modelbuilder.presentation.wording import counted
from modelbuilder.runtime.predictor import load_predictor
from modelbuilder.tasks.entities.matching import by_kind, outcomes
from modelbuilder.tasks.entities.predictor import EntityFinder
from modelbuilder.tasks.entities.spans import true_spans
from modelbuilder.trainers.ragged import Ragged

_TIMED_TEXTS, _TIMED_CHARACTERS = 32, 8_000


class EvaluatedEntities(EvaluatedModel):
    @property
    def kinds(self) -> list[str]:
        return self.record.classes or []

    @property
    def text_column(self) -> str:
        return self.record.source_names[0]

    @cached_property
    def true(self) -> Ragged:
        return true_spans(self.labels)

    @cached_property
    def outcomes(self) -> tuple[np.ndarray, np.ndarray]:
        """How each true span turned out, and each predicted one."""
        return outcomes(self.true, self.predicted)

    @cached_property
    def counts(self) -> np.ndarray:
        """For each kind: how many spans are true, how many predicted, and how many both."""
        return by_kind(self.true, self.predicted, len(self.kinds))

    def texts(self, positions: np.ndarray) -> list[str]:
        """Return held-out texts. The project holds none, so this raises if the data is gone or has changed."""
        return self.dataset().column(self.text_column).cells(self.rows[positions])

    def find(self, text: str) -> list[Span]:
        (found,) = self._finder.find([text])
        return [Span(start=each.start, end=each.end, kind=each.kind, confidence=each.confidence) for each in found]

    @cached_property
    def _finder(self) -> EntityFinder:
        with self.stored() as stored:
            return cast(EntityFinder, task_for(self.record.scenario).loaded_predictor(stored))

    def rows_per_second(self, model_id: str) -> float | None:
        """Time some held-out texts. Long ones are cut, and their time is worked out from that of their beginnings."""
        if self.data_problems():
            return None
        whole = self.texts(np.arange(min(len(self.rows), _TIMED_TEXTS)))
        texts = [text[: _TIMED_CHARACTERS // len(whole)] for text in whole]
        with self.stored() as stored:
            finder = cast(EntityFinder, load_predictor(stored.bundle(model_id)))
        finder.find(texts[:1])  # The first run also sets the model up.
        began = time.perf_counter()
        finder.find(texts)
        return len(texts) * sum(map(len, texts)) / sum(map(len, whole)) / (time.perf_counter() - began + 1e-9)

    def about_the_data(self) -> tuple[str, Table | None]:
        words = (
            f"The model learned to find {counted(len(self.kinds), 'kind')} of entity in "
            f"{counted(self.record.rows_used, 'text')}. This report quotes none of them. It may name any kind."
        )
        return words, None

    def limits(self) -> list[str]:
        return [
            "Where the marks leave an entity out, finding it counts as a false one, and the model learns to miss it.",
            "Entities never overlap in its answers, so of one within another it gives only one.",
        ]

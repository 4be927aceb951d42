"""What views and Try it need to know about a model that finds entities."""

from functools import cached_property
from typing import cast

import numpy as np

from modelbuilder.presentation.figures import Table
from modelbuilder.presentation.spans import Span
from modelbuilder.presentation.wording import counted
from modelbuilder.tasks.entities.matching import by_kind, outcomes
from modelbuilder.tasks.entities.predictor import EntityFinder
from modelbuilder.tasks.entities.spans import true_spans
from modelbuilder.tasks.texts.evaluated import EvaluatedTexts
from modelbuilder.trainers.ragged import Ragged


class EvaluatedEntities(EvaluatedTexts):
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
        return self.held_out_texts(positions)[self.text_column]

    def find(self, text: str) -> list[Span]:
        (found,) = cast(EntityFinder, self.predictor).find([text])
        return [Span(start=each.start, end=each.end, kind=each.kind, confidence=each.confidence) for each in found]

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

"""What views and try-it need to know about a model that compares texts."""

from functools import cached_property
from typing import cast

import numpy as np

from modelbuilder.analysis.evaluated import OutcomeColumns
from modelbuilder.analysis.row_model import within
from modelbuilder.presentation.figures import Heading, RowSelection
from modelbuilder.tasks.similarity.labels import LIKENESS, SECOND_ROW
from modelbuilder.tasks.similarity.predictor import PairComparer
from modelbuilder.tasks.similarity.predictor.scale import MATCH_FROM, PREDICTION, Scale
from modelbuilder.tasks.similarity.target import LIMITS, SAMPLED, SEARCHED
from modelbuilder.tasks.texts.evaluated import EvaluatedTexts

_MOST_BANDS = 6


class EvaluatedPairs(EvaluatedTexts):
    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self.record.details)

    @property
    def comparer(self) -> PairComparer:
        return cast(PairComparer, self.predictor)

    def held_out_texts(self, positions: np.ndarray) -> dict[str, list[str]]:
        """A pair that was made up has its second text from another row."""
        second, others = self.record.source_names[1], self.labels[positions, SECOND_ROW].astype(int)
        rows = np.where(others >= 0, others, self.rows[positions])
        return super().held_out_texts(positions) | {second: self.dataset().column(second).cells(rows)}

    @property
    def actual(self) -> np.ndarray:
        return self.labels[:, LIKENESS]

    @cached_property
    def misses(self) -> np.ndarray:
        """How far each prediction is from its label, as a share of the scale."""
        return np.abs(self.predicted - self.actual)

    @cached_property
    def bands(self) -> tuple[list[str], np.ndarray]:
        """The names of the label's answers, grades or ranges of grades, and each row's place among them."""
        if self.scale.match:
            return [self.scale.no_match, self.scale.match], (self.actual >= MATCH_FROM).astype(int)
        grades, places = np.unique(self.actual, return_inverse=True)
        if len(grades) <= _MOST_BANDS:
            return [f"{self.scale.score(grade):.4g}" for grade in grades], places
        ends = self.scale.score(np.linspace(0, 1, _MOST_BANDS))
        names = [f"{ends[at]:.4g} to {ends[at + 1]:.4g}" for at in range(_MOST_BANDS - 1)]
        return names, np.clip(self.actual * len(names) + 1e-9, 0, len(names) - 1).astype(int)

    @property
    def decimals(self) -> int:
        return max(0, 2 - int(np.floor(np.log10(self.scale.span))))

    def show(self, likeness: float) -> str:
        return self.show_amount(self.scale.score(likeness))

    def show_amount(self, amount: float) -> str:
        return f"{amount:,.{self.decimals}f}"

    def matching(self, selection: RowSelection) -> np.ndarray:
        chosen = within(self.predicted, selection.estimate)
        if selection.actual is not None:
            chosen &= self.bands[1] == selection.actual
        if selection.predicted is not None:
            chosen &= (self.predicted >= MATCH_FROM) == selection.predicted
        positions = np.flatnonzero(chosen)
        return positions[np.argsort(-self.misses[positions], kind="stable")]

    def outcome_columns(self, positions: np.ndarray) -> OutcomeColumns:
        columns, predicted = super().outcome_columns(positions), self.predicted[positions]
        for title, likeness in (("Actual", self.actual[positions]), ("Predicted", predicted)):
            cells = self.scale.outputs(likeness)[PREDICTION]
            if self.scale.match:
                columns.append((Heading(title=title), cells.tolist()))
            else:
                columns.append((Heading(title=title, style="number"), cells.round(self.decimals)))
        if self.scale.match:
            columns.append((Heading(title="Chance of a match", style="percent"), predicted))
        if self.record.details["sampled"] and (inputs := self.inputs_if_readable()):
            rows = self.labels[positions, SECOND_ROW].astype(int)
            texts = [text if row >= 0 else "" for row, text in zip(rows, inputs[1].shown(rows), strict=True)]
            meaning = "This pair was made up: the row's first text, and this one from another row."
            columns.append((Heading(title="Paired instead with", explanation=meaning), texts))
        return columns

    def remarks(self) -> list[str]:
        return [SAMPLED] * self.record.details["sampled"] + [SEARCHED]

    def limits(self) -> list[str]:
        return [LIMITS]

    def how_it_decides(self) -> list[str]:
        answer = f'"{self.scale.match}" from a probability of 50% up' if self.scale.match else "a score on the scale"
        return [f"For two texts, in either order, the model answers with {answer}."]

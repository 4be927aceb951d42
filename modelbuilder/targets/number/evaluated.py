"""What views and try-it need to know about a model that predicts a number."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from modelbuilder.analysis.evaluated import OutcomeColumns
from modelbuilder.analysis.row_model import EvaluatedRowModel, within
from modelbuilder.data.interpreting.column import Column
from modelbuilder.presentation.figures import Cell, Heading, RowSelection
from modelbuilder.presentation.try_it import Answer
from modelbuilder.presentation.wording import show_in_span, show_number
from modelbuilder.targets.number.target import LOWER, PREDICTION, RANGE_LIMITS, UPPER, NumberTarget

FEWEST_ROWS_FOR_COVERAGE = 20


class EvaluatedNumber(EvaluatedRowModel):
    target: NumberTarget
    predicted_output = NumberTarget.predicted_output
    error_name, error_power = "error", 0.5
    estimate_style = "number"

    @property
    def estimate_span(self) -> float:
        span = float(np.ptp(self.labels))
        return span if span < np.abs(self.labels).max() / 100 else 0.0

    @cached_property
    def errors(self) -> np.ndarray:
        return self.predicted - self.labels

    @property
    def estimates(self) -> np.ndarray:
        return self.predicted

    def losses(self, predicted: np.ndarray, positions: np.ndarray) -> np.ndarray:
        return (predicted - self.labels[positions]) ** 2

    def selects(self, selection: RowSelection) -> np.ndarray:
        return within(self.errors, selection.error)

    def ranking_values(self, label: Column | None, rows: np.ndarray) -> np.ndarray:
        return label.numbers(rows) if label else self.predicted

    def curves(self, predicted: np.ndarray) -> dict[str, np.ndarray]:
        return {f"predicted {self.record.label}": predicted}

    def answer(self, outputs: Mapping[str, Any]) -> Answer:
        margin = (outputs[UPPER.name] - outputs[LOWER.name]) / 2
        low, middle, high = (show_number(outputs[each.name], margin) for each in (LOWER, PREDICTION, UPPER))
        return Answer(prediction=middle, detail=f"Between {low} and {high}, nine times in ten.")

    def to_explain(self, outputs: Mapping[str, Any]) -> tuple[int, float, str]:
        return 0, outputs[self.predicted_output], "the prediction"

    def show_estimate(self, estimate: float) -> str:
        return show_in_span(estimate, self.estimate_span)

    def show_effect(self, size: float) -> str:
        return show_number(float(f"{size:.3g}"))

    def outcome_columns(self, positions: np.ndarray) -> OutcomeColumns:
        return [
            *super().outcome_columns(positions),
            (Heading(title="Actual", style="number", span=self.estimate_span), self.labels[positions]),
            (Heading(title="Predicted", style="number", span=self.estimate_span), self.predicted[positions]),
            (Heading(title="Error", style="number", explanation="Predicted − actual."), self.errors[positions]),
        ]

    def remarks(self) -> list[str]:
        typical = show_number(np.median(np.abs(self.errors)))
        return [f"Half of the predictions are within {typical}.", self._ranges_in_words()]

    @property
    def group_metric(self) -> str:
        return "mae"

    def group_figures(self, positions: np.ndarray, weights: np.ndarray) -> list[tuple[Heading, Cell]]:
        actual = Heading(title="Actual", style="number", explanation="The average label.", span=self.estimate_span)
        lean = Heading(title="Lean", style="number", explanation="Above zero, predictions run high; below, low.")
        figures = (actual, self.labels), (lean, self.errors)
        return [(heading, float(np.average(values[positions], weights=weights))) for heading, values in figures]

    def how_it_decides(self) -> list[str]:
        floor = "" if self.record.floor is None else f" Neither goes below {show_number(self.record.floor)}."
        return [f"The model gives a number and a 90% range.{floor} What is done with them is up to its user."]

    def limits(self) -> list[str]:
        return [RANGE_LIMITS]

    def _ranges_in_words(self) -> str:
        start = "Each prediction comes with a 90% range"
        if self.model.test_coverage is not None:
            return f"{start}, which held the truth for {self.model.test_coverage:.0%} of the test rows."
        with self.stored() as stored:
            covered = self.target.coverage(stored, self.model)
        if len(covered) < FEWEST_ROWS_FOR_COVERAGE:
            return f"{start}, which there were too few rows to check."
        return f"{start}. Set by some rows, it held the truth for {covered.mean():.0%} of {len(covered):,} others."

"""Makes `predict` forecast: its table is newer history or, if it has no values to forecast from, future values."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.data.reading.stored import StoredColumn
from modelbuilder.data.writers.columns import as_plain
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.engine.file_scorer import FileScorer, ScoredBatch
from modelbuilder.project.source import Source
from modelbuilder.runtime.predictor import Predictions
from modelbuilder.tasks.forecasting.using.answerer import ForecastAnswerer


def forecast_from(
    source: Source, answerer: ForecastAnswerer, options: Mapping[str, Any]
) -> tuple[Predictions, list[Diagnostic]]:
    answer = answerer.answer({"history": source}, options)
    plain = {name: as_plain(column) for name, column in answer.columns.items()}
    return {
        name: np.array(each, object) if isinstance(each, list) else each for name, each in plain.items()
    }, answer.findings


@dataclass
class ForecastScorer(FileScorer):
    predictor: ForecastAnswerer

    def batches(
        self, source: Source, options: Mapping[str, Any], output: str, report: Callable[[float | None, str], None]
    ) -> Generator[ScoredBatch, None, None]:
        report(None, "Forecasting")
        answer = self.predictor.answer({"history": source}, options)
        columns, self.findings = answer.columns, answer.findings
        places = {name: each for name, each in columns.items() if isinstance(each, StoredColumn)}
        numbers = {name: np.asarray(as_plain(each)) for name, each in columns.items() if name not in places}
        yield ScoredBatch(numbers, {name: each.texts for name, each in places.items()}, places)

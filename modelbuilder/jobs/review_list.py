"""Counts a scored file's rows for review and, in a workbook, lists them on a sheet of their own."""

from collections.abc import Mapping, Sequence

import numpy as np

from modelbuilder.data.writers import TableWriter
from modelbuilder.data.writers.columns import SHARE, Cells, StyledColumn, rows_of
from modelbuilder.data.writers.excel import ExcelWriter
from modelbuilder.engine.file_scorer import ScoredBatch
from modelbuilder.jobs.results.analysis import DecisionCounts
from modelbuilder.presentation.wording import counted
from modelbuilder.project.review import REVIEW
from modelbuilder.project.runs import RunRecord
from modelbuilder.runtime.output import header_names

SHEET = "To review"
_FIRST_ROW = 2


class ReviewList:
    def __init__(self, run: RunRecord) -> None:
        self._run = run
        self._sheet: TableWriter | None = None
        self._rows = self._to_review = 0

    def add(self, batch: ScoredBatch, inputs: Sequence[Cells], writer: TableWriter) -> None:
        """Take a batch that has been written, with its input columns."""
        if self._run.review is None:
            return
        rows = np.flatnonzero(batch.predictions["decision"] == REVIEW)
        if isinstance(writer, ExcelWriter):
            suggested = {name: self._styled(values[rows]) for name, values in batch.suggestions.items()}
            self._sheet = self._sheet or writer.further_sheet(SHEET, _names(batch, suggested))
            numbers = self._rows + rows + _FIRST_ROW
            self._sheet.write([numbers, *suggested.values(), *(rows_of(each, rows) for each in inputs)])
        self._rows += len(batch.predictions["decision"])
        self._to_review += len(rows)

    def counts(self) -> DecisionCounts | None:
        rule, model = self._run.review, self._run.model()
        if rule is None or model is None or model.automation is None or not self._rows:
            return None
        automatic, review = self._rows - self._to_review, self._to_review
        words = f"{counted(automatic, 'row is', 'rows are')} automatic, and {counted(review, 'is', 'are')} for review."
        if model.automation.cut is None:
            words = model.automation.outcome_in_words(rule)
        if review:
            where = f'The sheet "{SHEET}" lists' if self._sheet else "An Excel file would also list"
            words += f" {where} those, with suggestions."
        return DecisionCounts(automatic=automatic, review=review, words=words)

    def _styled(self, values: np.ndarray) -> StyledColumn:
        return StyledColumn(values, SHARE if values.dtype.kind == "f" else self._run.label_style)


def _names(batch: ScoredBatch, suggested: Mapping[str, StyledColumn]) -> list[str]:
    own = ["row", *suggested]
    return own + header_names(list(batch.inputs), own)[: len(batch.inputs)]

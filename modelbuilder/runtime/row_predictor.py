"""The predictor of a model that is one ONNX graph, and answers each row by itself."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .graph_runner import GraphRunner
from .notices import Notices
from .output import as_records, output_columns
from .parsing.adapting import FormatHints
from .parsing.columns import adapt_to_each_row, parse_columns
from .predictor import DATA, Columns, Predictions, Predictor
from .schema import Bundle


class RowPredictor(Predictor):
    """A row with a cell that stays ambiguous gets a blank in every output."""

    row_for_row = True

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self.graph = GraphRunner(bundle)
        has_text = any(each.tokenizer for each in bundle.schema.inputs)
        self.requirements = ("onnxruntime>=1.24.4", *["tokenizers>=0.23,<2"] * has_text)

    def run(self, tables: Mapping[str, Columns], probabilities: bool = False, **options: Any) -> Predictions:
        return self.run_parsed(*self.parse(tables[DATA], **options), probabilities)

    def run_parsed(self, values: Mapping[str, Any], scored: np.ndarray, probabilities: bool) -> Predictions:
        return output_columns(self.graph.run(values, len(scored)), self.schema, probabilities, scored)

    def predict_each_alone(
        self, records: Sequence[Mapping[str, Any]], probabilities: bool, hints: FormatHints, notices: Notices
    ) -> list[dict[str, Any]]:
        """Return an answer for each record, whose cells are read without regard to the other records."""
        columns = {rule.name: [record[rule.name] for record in records] for rule in self.rules}
        answers: dict[int, dict[str, Any]] = {}
        for adapted, rows in adapt_to_each_row(self.rules, columns, len(records), hints):
            cells = {name: [column[row] for row in rows] for name, column in columns.items()}
            predictions = self.run_parsed(*parse_columns(adapted, cells, np.array(rows), notices), probabilities)
            answers.update(zip(rows, as_records(predictions), strict=True))
        return [answers[row] for row in range(len(records))]

    def score_file(self, data: Path, out: Path, **options: Any) -> Notices:
        from .file_scoring import score_file  # The app has its own readers.

        return score_file(self.graph, data, out, **options)

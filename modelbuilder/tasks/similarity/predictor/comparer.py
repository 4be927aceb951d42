"""Predicts for a table of pairs, and finds the matches of a table's rows."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ....runtime.notices import Notices
from ....runtime.output import CsvWriter, as_records, guarded_output
from ....runtime.predictor import DATA, Columns, Predictions, Predictor, UnusableInput
from ....runtime.schema import Bundle
from .match_table import Sheet, match_table
from .model import PairModel
from .overlap import tidied

Rows = Iterable[Mapping[str, Any]] | str | os.PathLike[str]
_PAIRS_AT_ONCE = 4096


class PairComparer(Predictor):
    row_for_row = True

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self.model, self.names = PairModel(bundle), [rule.name for rule in self.rules]
        if self.schema.details["meaning_width"]:
            self.requirements = ("onnxruntime>=1.24.4", "tokenizers>=0.23,<2")

    def run(self, tables: Mapping[str, Columns], **options: Any) -> Predictions:
        """A row with a blank text gets no prediction."""
        pairs = list(zip(*(map(tidied, tables[DATA][name]) for name in self.names), strict=True))
        filled, likeness = np.flatnonzero([all(pair) for pair in pairs]), np.full(len(pairs), np.nan)
        for start in range(0, len(filled), _PAIRS_AT_ONCE):
            rows = filled[start : start + _PAIRS_AT_ONCE]
            likeness[rows] = self.likeness([pairs[row] for row in rows])
        for side, name in enumerate(self.names):
            blank = [row for row, pair in enumerate(pairs) if not pair[side]]
            (options.get("notices") or Notices()).add("text-blank", "no text, and so no prediction", blank, name)
        return self.model.scale.outputs(likeness)

    def likeness(self, pairs: list[tuple[str, ...]]) -> np.ndarray:
        texts = sorted({text for pair in pairs for text in pair})
        places = {text: place for place, text in enumerate(texts)}
        positions = np.array([[places[text] for text in pair] for pair in pairs])
        return self.model.likeness(texts, self.model.meanings(texts), positions)

    def match(self, rows: Rows, against: Rows | None = None, **options: Any) -> list[dict[str, Any]]:
        """Return each row's best matches among those `against` or, without them, the likely duplicates.

        A table is a path, a DataFrame or a list of dictionaries. The rows of the last two are counted from 0.
        The options are `column`, `against_column`, `top` and `min_score`.
        """
        return as_records(self._matches(rows, against, options))

    def match_file(self, data: Path, out: Path, against: Path | None = None, **options: Any) -> None:
        """Write those matches as CSV."""
        if against and out.exists() and out.samefile(against):
            raise ValueError("the output would replace a table that is read")
        with guarded_output(data, out) as file:
            columns = self._matches(data, against, options)
            CsvWriter(file, list(columns)).write(list(columns.values()))

    def _matches(self, rows: Rows, against: Rows | None, options: Mapping[str, Any]) -> Predictions:
        other = None if against is None else self._sheet(against)
        return match_table(self.model, self.names, self._sheet(rows), other, **options).columns

    def _sheet(self, rows: Any) -> Sheet:
        if isinstance(rows, str | os.PathLike):
            encoding = self.schema.dialect.get("encoding")
            any_table = replace(self.schema, columns=[], dialect={"encoding": encoding, "delimiter": _mark(Path(rows))})
            cells, notices = self.read(Path(rows), Notices(), any_table)
            sheet = Sheet(cells, np.array(notices.row_numbers, int))
        else:
            records = list(rows.to_dict("records") if hasattr(rows, "to_dict") else rows)
            names = dict.fromkeys(name for record in records for name in record)
            sheet = Sheet({str(name): [each.get(name) for each in records] for name in names}, np.arange(len(records)))
        if not (sheet.cells and len(sheet.row_numbers)):
            raise UnusableInput("a table has no rows")
        return sheet


def _mark(path: Path) -> str:
    """Return the delimiter in a file's first line. The reader cannot go by its column names, which are not known."""
    with path.open("rb") as file:
        line = file.readline(100_000)
    return max(",;\t|", key=lambda mark: line.count(mark.encode()))

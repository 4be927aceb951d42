"""The predictor of a model that is one ONNX graph, and answers each row by itself."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .csv_reader import CsvReader
from .graph_runner import ROWS_IN_BATCH, GraphRunner
from .header_names import match_columns
from .joins.step import noting
from .notices import COUNTS_AS_BLANK, Notices
from .output import CsvWriter, as_records, extra_columns, guarded_output, header_names, output_columns, prediction_names
from .parsing.adapting import AdaptedRule, FormatHints, adapt_to_evidence
from .parsing.cells import PADDING, ColumnRule, parse_cells
from .parsing.columns import adapt_to_each_row, parse_columns
from .parsing.evidence import ROWS_OF_OTHER_COLUMNS, FormatEvidence
from .parsing.label_sets import first_unknown
from .predictor import DATA, Columns, Predictions, Predictor
from .schema import Bundle
from .unfamiliar import InputWatch, column_watches

_SLIPPED = "no prediction, because cells are missing or extra, and the rest stand under the wrong names"
_UNFAMILIAR = {
    "blank": "blank, which it never was in training",
    "far": "far outside the training range",
    "unseen": "not a value that the model knows",
    "words": "hardly a word that the model knows",
}
_MOST_WARNINGS_OF_A_ROW = 10


class RowPredictor(Predictor):
    """Runs the graph on each row. A row with a cell that stays ambiguous gets a blank in every output."""

    row_for_row = True

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self.graph = GraphRunner(bundle)
        self.watches = column_watches(self.rules, bundle.schema.familiar) | self.graph.watches
        self._label_mark: str = bundle.schema.details.get("label_mark", "")  # Only a model of several labels has one.
        has_text = any(each.tokenizer for each in bundle.schema.inputs)
        self.requirements = ("onnxruntime>=1.24.4", *["tokenizers>=0.23,<2"] * has_text)

    def run(self, tables: Mapping[str, Columns], probabilities: bool = False, **options: Any) -> Predictions:
        table, notices = tables[DATA], options.get("notices")
        values, scored = self.parse(table, **options)
        if notices is not None:
            watch, rows = self.input_watch(), np.arange(len(scored))
            watch.add(values, rows, scored)
            self._note_inputs(watch, notices)
            self._note_labels(list(table), list(table.values()), rows, notices)
        return self.run_parsed(values, scored, probabilities)

    def input_watch(self) -> InputWatch:
        return InputWatch(self.watches)

    def unknown_labels(self, labels: Sequence[str] | np.ndarray) -> list[int]:
        """Return the positions of the parsed labels that are, or hold, none of the model's classes."""
        if self._label_mark:
            return np.flatnonzero(first_unknown(labels, self.schema.classes or [])).tolist()
        unknown = set(labels).difference(self.schema.classes or (), [""])
        return [row for row, label in enumerate(labels) if label in unknown] if unknown else []

    def run_parsed(self, values: Mapping[str, Any], scored: np.ndarray, probabilities: bool) -> Predictions:
        return output_columns(self.graph.run(values, len(scored)), self.schema, probabilities, scored)

    def predict_each_alone(
        self, records: Sequence[Mapping[str, Any]], probabilities: bool, hints: FormatHints, notices: Notices
    ) -> list[dict[str, Any]]:
        """Return an answer for each record, whose cells are read and judged without regard to the other records.

        An answer has `warnings` if some of its cells are unfamiliar.
        """
        columns = {rule.name: [record[rule.name] for record in records] for rule in self.rules}
        answers, unjoined = dict[int, dict[str, Any]](), Notices()
        for adapted, rows in adapt_to_each_row(self.rules, columns, len(records), hints):
            cells = {name: [column[row] for row in rows] for name, column in columns.items()}
            values, scored = parse_columns(adapted, cells, np.array(rows), notices)
            values = self.replay.add_derived(values, cells, len(rows), noting(np.array(rows), unjoined))
            answers.update(zip(rows, as_records(self.run_parsed(values, scored, probabilities)), strict=True))
            for at, column, cause in self.input_watch().of_each_row(values):
                if (
                    scored[at]
                    and len(warnings := answers[rows[at]].setdefault("warnings", [])) < _MOST_WARNINGS_OF_A_ROW
                ):
                    warnings.append({"code": "input-unfamiliar", "column": column, "message": _UNFAMILIAR[cause]})
        for each in unjoined:
            warning = {"code": each.code, "column": each.column, "message": each.what}
            for row in each.rows:
                answers[row].setdefault("warnings", []).append(warning)
        return [answers[row] for row in range(len(records))]

    def score_file(self, data: Path, out: Path, probabilities: bool = False, **options: Any) -> Notices:
        """Score a file of any length in flat memory. Raise ValueError if it does not fit the model, or changes."""
        schema, notices, trained_with = self.schema, Notices(), self.schema.dialect.get("delimiter")
        with guarded_output(data, out) as file:
            table = CsvReader(data, schema)
            hints = FormatHints(delimiter=table.delimiter, training_delimiter=trained_with, **options)
            adapted, shown, extra = self._survey(table, hints)
            slips = table.slip_finder([each.rule for each in adapted])
            names = header_names([table.names[at] for at in shown], prediction_names(schema, probabilities), extra)
            writer, watch = CsvWriter(file, names), self.input_watch()
            for batch in table.batches(ROWS_IN_BATCH, notices):
                cells = {name: batch.columns[place] for name, place in table.places.items()}
                values, scored = parse_columns(adapted, cells, batch.row_numbers, notices)
                slipped = slips.find(batch.widths, values, batch.cells_at) | [bool(each) for each in batch.extra_cells]
                values = self.replay.add_derived(values, cells, len(scored), noting(batch.row_numbers, notices))
                notices.add("row-ragged", _SLIPPED, batch.row_numbers[slipped].tolist())
                watch.add(values, batch.row_numbers, scored & ~slipped)
                self._note_labels(table.names, batch.columns, batch.row_numbers, notices)
                predictions = self.run_parsed(values, scored & ~slipped, probabilities)
                beyond = extra_columns(batch.extra_cells, extra, table.delimiter)
                writer.write([*(batch.columns[place] for place in shown), *predictions.values(), *beyond])
        self._note_inputs(watch, notices)
        return notices

    def _note_inputs(self, watch: InputWatch, notices: Notices) -> None:
        unreadable: Counter[str | None] = Counter()
        for each in notices:
            unreadable[each.column] += each.count * (each.code in COUNTS_AS_BLANK)
        for cells in watch.findings(unreadable):
            others = f"; so too in {len(cells.columns) - 1:,} more columns" if len(cells.columns) > 1 else ""
            example = "" if cells.cause == "blank" else str(cells.example)
            what = _UNFAMILIAR[cells.cause] + others
            notices.add("input-unfamiliar", what, cells.rows, cells.columns[0], example, cells.count)

    def _note_labels(self, names: Sequence[str], columns: Sequence[Any], rows: np.ndarray, notices: Notices) -> None:
        label, classes = self.schema.label, self.schema.classes
        if classes and (place := match_columns([label], names).get(label)) is not None:
            mark = self._label_mark.strip(" ") or self._label_mark
            rule = ColumnRule(
                label, "category", categories=tuple(classes), mend=True, list_mark=mark, holds_labels=bool(mark)
            )
            labels: Any = parse_cells(rule, columns[place])
            if unknown := self.unknown_labels(labels):
                what = "not a class that the model can predict"
                notices.add("label-unknown", what, rows[unknown].tolist(), label, labels[unknown[0]])

    def _survey(self, table: CsvReader, hints: FormatHints) -> tuple[list[AdaptedRule], list[int], int]:
        """Return the rules adapted to the whole file, the columns with a name or a value, and the most extra cells."""
        evidence = {rule.name: FormatEvidence() for rule in self.rules if rule.convention}
        used = set(table.places.values())
        empty, extra = table.header.unnamed - used, 0
        unused: list[Sequence[str]] | None = None
        for batch in table.batches(ROWS_IN_BATCH, Notices()):
            if unused is None:
                unused = [cells[:ROWS_OF_OTHER_COLUMNS] for at, cells in enumerate(batch.columns) if at not in used]
            empty = {place for place in empty if not "".join(batch.columns[place]).strip(PADDING)}
            extra = max(extra, *map(len, batch.extra_cells))
            for rule in (rule for rule in self.rules if rule.convention):
                evidence[rule.name].add(FormatEvidence.of(rule, batch.columns[table.places[rule.name]]))
        if unused is None:
            raise ValueError(f'"{table.path}" has no rows')
        shown = [place for place in range(len(table.names)) if place not in empty]
        return adapt_to_evidence(self.rules, evidence, hints, unused), shown, extra

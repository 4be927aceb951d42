"""The formula that says which rows of a scored file may be on a list."""

from dataclasses import replace

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset, interpreted
from modelbuilder.data.interpreting.interpreter import ColumnInterpreter
from modelbuilder.data.preparing.columns import column_of, reading_rule
from modelbuilder.data.preparing.formulas import column_kinds, evaluated
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.reading.contents import Contents
from modelbuilder.data.reading.stored import StoredCells
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.lists import CELLS_UNREADABLE, CONDITION_FAILED
from modelbuilder.engine.file_scorer import ScoredBatch
from modelbuilder.formulas.parser import parse
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.runtime.header_names import match_columns
from modelbuilder.runtime.output import header_names
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.step_values import Values
from modelbuilder.tasks.table.labelled import RowCount


def formula_columns(batch: ScoredBatch, source: Source, rules: list[ColumnRule]) -> Dataset:
    """Return the file's columns, the derived ones and the outputs. `rules` are those of the model's columns."""
    texts, known = _texts_and_values(batch, rules)
    cells, format = {name: _cells(each) for name, each in texts.items()}, {"type": "derived", "delimiter": None}
    contents = Contents(cells, batch.row_numbers, format, "", [], [], [], {}, set(), StoredCells([], None, None))
    dataset = interpreted(ColumnInterpreter(contents), source, {}, lambda fraction, activity: None)
    columns = {each.name: each for each in dataset.columns}
    columns |= {name: column_of(name, each, ColumnChoice()) for name, each in known.items()}
    ordered = [columns.pop(name) for name in batch.inputs if name in columns] + list(columns.values())
    return replace(dataset, columns=ordered, choices={each.name: ColumnChoice() for each in ordered})


class Condition:
    """Columns that the model does not know are read in every batch as they were in the first."""

    def __init__(self, formula: str, first: ScoredBatch, source: Source, rules: list[ColumnRule]) -> None:
        self._rules, self._first = rules, formula_columns(first, source, rules)
        self._formula = parse(formula, column_kinds(self._first), "")
        self._failed, self._unreadable = RowCount(), {name: RowCount() for name in self._formula.columns}

    def holds(self, batch: ScoredBatch) -> np.ndarray:
        (texts, known), columns = _texts_and_values(batch, self._rules), []
        for name in self._formula.columns:
            if name in known:
                columns.append(column_of(name, known[name], ColumnChoice()))
                continue
            columns.append(column := Column(_cells(texts[name]), reading_rule(self._first.column(name))))
            if column.is_ordered:
                self._unreadable[name].add(batch.row_numbers[column.unreadable[column.raw.codes] & batch.scored])
        result, odd = evaluated(self._formula, replace(self._first, columns=columns, row_numbers=batch.row_numbers), "")
        self._failed.add(batch.row_numbers[odd["failed"][batch.scored[odd["failed"]]]])
        return result.holds()

    def findings(self) -> list[Diagnostic]:
        guesses = ("number-ambiguous", "date-ambiguous")
        found = [
            each.model_copy(update={"fixes": []})
            for each in self._first.diagnostics
            if each.column in self._formula.columns and each.code in guesses
        ]
        for name, rows in self._unreadable.items():
            if rows.count:
                kind = self._first.column(name).value_kind
                found.append(CELLS_UNREADABLE(column=name, kind=kind, count=rows.count, rows=rows.first_rows))
        if self._failed.count:
            found.append(CONDITION_FAILED(count=self._failed.count, rows=self._failed.first_rows))
        return found


def _texts_and_values(batch: ScoredBatch, rules: list[ColumnRule]) -> tuple[dict[str, list[str]], dict[str, Values]]:
    """Split the columns into those of which only the text is known, and the numbers and dates that are read already."""
    names = header_names(list(batch.inputs), list(batch.predictions))[: len(batch.inputs)]
    texts, known = dict(zip(names, batch.inputs.values(), strict=True)), {}
    places = match_columns({rule.name for rule in rules}, list(batch.inputs))
    for rule in rules:
        name = names[places[rule.name]] if rule.name in places else rule.name
        if rule.convention and not rule.clock:
            known[name] = Values.of_parsed(rule, batch.values[rule.name])
        elif name not in texts:
            texts[name] = list(batch.values[rule.name])
    for name, values in batch.predictions.items():
        if values.dtype.kind in "fiu":
            known[name] = Values("number", values.astype(np.float64))
        else:
            texts[name] = [each or "" for each in values.tolist()]
    return {name: cells for name, cells in texts.items() if name not in known}, known


def _cells(texts: list[str]) -> Cells:
    return Cells(*arrow.encode(arrow.strings(texts)))

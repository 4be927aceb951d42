"""Gives steps the values of columns, and makes columns of the values that steps give back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column, RowIndex
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.interpreter import ColumnInterpreter
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.reading.contents import Contents
from modelbuilder.data.reading.stored import StoredCells
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.runtime.parsing.cells import ColumnRule, cell_text
from modelbuilder.runtime.parsing.dates import iso_dates
from modelbuilder.runtime.parsing.folding import folded
from modelbuilder.runtime.parsing.numerals import rounded_text
from modelbuilder.runtime.parsing.truths import TRUTHS
from modelbuilder.runtime.step_values import Values


class _CalculatedNumbers(Column):
    """Its cells have every digit, which nobody wants to read."""

    def shown(self, rows: RowIndex = slice(None)) -> list[str]:
        return list(map(rounded_text, self.numbers(rows).tolist()))


def reading_rule(column: Column) -> ColumnRule:
    """Return the rule by which a step reads a column. An export carries it, so it lists no value but yes and no."""
    rule = column.rule
    if column.value_kind in ("number", "date"):
        return replace(rule, kind=column.value_kind)
    if column.kind != "category":
        return ColumnRule(column.name, "text")
    is_yes_or_no = all(each.casefold() in TRUTHS for each in rule.categories)
    return rule if is_yes_or_no else replace(rule, categories=())


def read_by(column: Column, rule: ColumnRule) -> Column:
    return column if rule == column.rule else Column(column.raw, rule)


def values_of(column: Column, rule: ColumnRule) -> Values:
    """Return every row's value by the rule, as scoring would read it."""
    column = read_by(column, rule)
    return Values(rule.kind, column.numbers()) if rule.convention else Values("text", np.array(column.values(), object))


def column_of(name: str, values: Values, choice: ColumnChoice) -> Column:
    """Return a column of a step's results. Numbers and dates are not parsed again, unless another kind is chosen."""
    if values.kind == "text":
        return column_of_texts(name, Cells(*arrow.encode(arrow.strings(values.array.tolist()))), choice)
    codes, different = arrow.encode_floats(values.tidied())
    if values.kind == "date":
        cells = Cells(codes, arrow.strings(iso_dates(different)))
    elif choice.kind in (None, "number"):
        cells = Cells(codes, arrow.float_texts(different))
    else:
        cells = Cells(codes, arrow.strings(list(map(cell_text, different.tolist()))))
    if choice.kind in (None, values.kind):
        rule = ColumnRule(name, values.kind, date_order="ymd")
        return (_CalculatedNumbers if values.kind == "number" else Column)(cells, rule, different)
    return column_of_texts(name, cells, choice)


def column_of_texts(name: str, cells: Cells, choice: ColumnChoice) -> Column:
    """Return the column that these cells would be in a file of their own."""
    rows, format = np.arange(len(cells.codes)), {"type": "derived", "delimiter": None}
    contents = Contents({name: cells}, rows, format, "", [], [], [], {}, set(), StoredCells([], None, None))
    return ColumnInterpreter(contents).interpret(Source(), {name: choice}, lambda fraction, activity: None)[0][0]


def choice_for(name: str, choices: Mapping[str, ColumnChoice]) -> ColumnChoice:
    """Return what the user chose for a derived column, whatever the case and spacing of its name."""
    alike = (choice for saved, choice in choices.items() if folded(saved) == folded(name))
    return choices.get(name) or next(alike, ColumnChoice())


def with_columns(
    dataset: Dataset, columns: Sequence[Column], choices: Mapping[str, ColumnChoice], replay: Mapping[str, Any]
) -> Dataset:
    """Return the dataset with a step's columns at its end. `replay` holds the step's "kind", "reads" and own fields."""
    names = [column.name for column in columns]
    skipped = {number: row + [""] * len(names) for number, row in dataset.contents.skipped.items()}
    return replace(
        dataset,
        contents=replace(dataset.contents, skipped=skipped),
        columns=[*dataset.columns, *columns],
        choices=dataset.choices | {name: choice_for(name, choices) for name in names},
        steps=[*dataset.steps, {**replay, "makes": names}],
    )

"""Gives steps the values of columns, and makes columns of the values that steps give back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.project.source import ColumnChoice
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.step_values import Values


def reading_rule(column: Column) -> ColumnRule:
    """Return the rule by which a step reads a column. It lists no value, since an export carries it."""
    if column.is_ordered:
        return column.rule
    if column.value_kind in ("number", "date"):
        return column.as_kind(column.value_kind).rule
    if column.kind == "category":
        return replace(column.rule, categories=())
    return ColumnRule(column.name, "text")


def values_of(column: Column, rule: ColumnRule) -> Values:
    """Return every row's value by the rule, as scoring would read it."""
    if rule.convention:
        return Values(rule.kind, (column if rule == column.rule else Column(column.raw, rule)).numbers())
    return Values("text", np.array(Column(column.raw, rule).values(), object))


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
        choices=dataset.choices | {name: choices.get(name, ColumnChoice()) for name in names},
        steps=[*dataset.steps, {**replay, "makes": names}],
    )

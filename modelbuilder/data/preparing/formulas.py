"""Works out a project's calculated columns and filters on its training data."""

import weakref
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.preparing.columns import (
    choice_for,
    column_of,
    column_of_texts,
    read_by,
    reading_rule,
    with_columns,
)
from modelbuilder.data.preparing.label_formulas import compared_columns, feeds_label
from modelbuilder.data.reading.cells import Cells
from modelbuilder.diagnostics import Diagnostic, Error, Fix
from modelbuilder.diagnostics.catalogue import steps as wordings
from modelbuilder.diagnostics.catalogue.formulas import BLANK_AS_ZERO, ROWS_FAILED, TOO_LARGE, subject
from modelbuilder.diagnostics.entry import Entry
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import ColumnChoice
from modelbuilder.project.steps import Compute, Filter
from modelbuilder.runtime.formulas.formula import Formula, Result, column_kind
from modelbuilder.runtime.formulas.values import Coded, FormulaError
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.step_values import Values

EDIT_STEPS = Fix(label="Edit the steps…", action="edit-steps")


@dataclass
class _Outcome:
    """What a formula gave, kept because the window asks again for every page of rows."""

    key: object  # All that it depends on.
    made: Any  # A calculated `Column`, or a filter's mask.
    odd_rows: dict[str, np.ndarray]  # The positions of the rows that "failed", or in which a "blank" counted as 0.


# By the data's first column, so that they are freed with the data.
_outcomes: weakref.WeakKeyDictionary[Column, dict[Compute | Filter, _Outcome]] = weakref.WeakKeyDictionary()


def with_calculated(dataset: Dataset, step: Compute, settings: Settings) -> Dataset:
    if taken := dataset.find(step.name):
        raise wordings.NAME_TAKEN.error(name=step.name, taken=taken.name, fixes=[EDIT_STEPS])
    formula, choice = _parsed(dataset, step.formula, step.name), choice_for(step.name, settings.columns)
    reads, for_label = [dataset.column(name) for name in formula.columns], feeds_label(step, settings)
    outcomes, compared = _kept_outcomes(dataset, settings), compared_columns(formula)
    needed = [each for each in reads if for_label and (each.name in compared or not each.missing)]
    key = formula, [weakref.ref(each) for each in reads], choice.model_copy(update={"role": None}), for_label
    if step not in outcomes or outcomes[step].key != key:
        result, odd = evaluated(formula, dataset, step.name)
        for each in (each for each in reads if each.name in compared and each.missing):
            odd["blank"] = np.union1d(odd["blank"], np.setdiff1d(np.flatnonzero(each.is_missing()), odd["failed"]))
        unknown = odd["blank"] if for_label else odd["blank"][:0]
        outcomes[step] = _Outcome(key, _column(step.name, result, unknown, choice), odd)
    rules = [_rule_in_formulas(dataset, each).to_dict() for each in reads]
    replay = {"kind": step.kind, "formula": step.formula, "parsed": formula.to_dict(), "reads": rules}
    if for_label:
        replay["needs"] = [each.name for each in needed]
    return with_columns(dataset, [outcomes[step].made], settings.columns, replay)


def with_filters(dataset: Dataset, settings: Settings) -> Dataset:
    """Mark the rows that pass every filter. Then report on all formulas, in those rows alone."""
    outcomes, findings = _kept_outcomes(dataset, settings), list(dataset.diagnostics)
    filters, kept = [step for step in settings.steps if isinstance(step, Filter)], np.ones(dataset.rows, bool)
    for step in filters:
        formula = _parsed(dataset, step.formula, "")
        reads = [dataset.column(name) for name in formula.columns]
        key = formula, [weakref.ref(each) for each in reads]
        if step not in outcomes or outcomes[step].key != key:
            result, odd = evaluated(formula, dataset, "")
            outcomes[step] = _Outcome(key, result.holds(), odd)
        kept &= outcomes[step].made
    if filters:
        findings += _about_filters(dataset, kept, [outcomes[step] for step in filters])
    for each in (step for step in settings.steps if isinstance(step, Compute)):
        blank_entry = wordings.LABEL_UNKNOWN if feeds_label(each, settings) else BLANK_AS_ZERO
        for entry, cause in ((ROWS_FAILED, "failed"), (blank_entry, "blank")):
            rows = outcomes[each].odd_rows[cause]
            findings += _about_rows(dataset, rows[kept[rows]], entry, column=each.name)
    return replace(dataset, kept=kept if filters else None, diagnostics=findings)


def _kept_outcomes(dataset: Dataset, settings: Settings) -> dict[Compute | Filter, _Outcome]:
    outcomes = _outcomes.setdefault(dataset.columns[0], {})
    for step in [step for step in outcomes if step not in settings.steps]:
        del outcomes[step]
    return outcomes


def column_kinds(dataset: Dataset) -> dict[str, str]:
    return {column.name: column_kind(_rule_in_formulas(dataset, column)) for column in dataset.columns}


def _rule_in_formulas(dataset: Dataset, column: Column) -> ColumnRule:
    """Keep a calculated text such as "2024-01" a text, as Excel does, unless the user has made it a date."""
    if column.kind == "date" and dataset.choices.get(column.name, ColumnChoice()).kind is None:
        made_by = (step for step in dataset.steps if step["kind"] == "compute" and column.name in step["makes"])
        if any(step["parsed"]["kind"] == "text" for step in made_by):
            return ColumnRule(column.name, "text")
    return reading_rule(column)


def _parsed(dataset: Dataset, text: str, name: str) -> Formula:
    from modelbuilder.formulas.parser import parse  # Its library is slow to import, and most projects have no formula.

    try:
        return parse(text, column_kinds(dataset), name)
    except Error as mistake:
        raise Error(mistake.diagnostics[0].model_copy(update={"fixes": [EDIT_STEPS]})) from None


def evaluated(formula: Formula, dataset: Dataset, name: str) -> tuple[Result, dict[str, np.ndarray]]:
    rows, reads = dataset.rows, map(dataset.column, formula.columns)
    columns = [read_by(each, _rule_in_formulas(dataset, each)) for each in reads]
    values = {each.name: each.numbers() if each.is_ordered else Coded(each.codes(), each.levels) for each in columns}
    try:
        result, as_zero = formula.evaluate(values, rows), formula.counts_blank_as_zero(values, rows)
    except FormulaError:
        raise TOO_LARGE.error(subject=subject(name), fixes=[EDIT_STEPS]) from None
    return result, {"failed": np.flatnonzero(result.failed), "blank": np.flatnonzero(as_zero)}


def _column(name: str, result: Result, unknown: np.ndarray, choice: ColumnChoice) -> Column:
    if result.kind in ("number", "date"):
        (numbers := result.numbers())[unknown] = np.nan
        return column_of(name, Values(result.kind, numbers), choice)
    codes, texts = result.coded()
    codes = np.where(codes < 0, len(texts), codes).astype(np.int32)
    codes[unknown] = len(texts)
    return column_of_texts(name, Cells(codes, arrow.strings([*texts, ""])).only(np.arange(len(codes))), choice)


def _about_filters(dataset: Dataset, kept: np.ndarray, outcomes: list[_Outcome]) -> Iterator[Diagnostic]:
    counts: dict[str, Any] = {"filters": len(outcomes), "total": dataset.rows}
    if not kept.any():
        raise wordings.FILTER_KEEPS_NONE.error(**counts, fixes=[EDIT_STEPS])
    dropped = dataset.row_numbers[~kept]
    yield wordings.FILTER_KEEPS(**counts, kept=int(kept.sum()), rows=dropped, count=len(dropped), fixes=[EDIT_STEPS])
    # A row that another filter rules out is no loss.
    undecided = np.ones(dataset.rows, bool)
    for each in outcomes:
        passes = each.made.copy()
        passes[each.odd_rows["failed"]] = True
        undecided &= passes
    yield from _about_rows(dataset, np.flatnonzero(undecided & ~kept), wordings.FILTER_FAILED)


def _about_rows(dataset: Dataset, rows: np.ndarray, entry: Entry, **wording: Any) -> list[Diagnostic]:
    return [entry(rows=dataset.row_numbers[rows], count=len(rows), fixes=[EDIT_STEPS], **wording)] if len(rows) else []

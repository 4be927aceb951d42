"""Columns that are left out, values that are missing or wild, and the fixes for them."""

from collections.abc import Mapping

import numpy as np

from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.column import Column
from modelbuilder.data.dataset import column_not_found
from modelbuilder.data.findings import column_fix
from modelbuilder.diagnostics import Error, Fix
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import ColumnChoice
from modelbuilder.runtime.numerals import number_text
from modelbuilder.scenarios import Scenario

Choices = Mapping[str, ColumnChoice]

_SAMPLE_ROWS = 20_000
_WILD = 8  # Times the range of the middle 90% of the values, beyond the last value that is not wild.


def check_choices(selection: Selection, settings: Settings) -> None:
    """A misspelt name to ignore would let that column in unnoticed."""
    dataset = selection.dataset
    for name, choice in settings.columns.items():
        if choice != ColumnChoice() and dataset.find(name) is None:
            problem = column_not_found(name, (column.name for column in dataset.columns)).diagnostics[0]
            fix = Fix(label="Forget this choice", patch={"columns": {name: None}})
            selection.diagnostics.append(problem.model_copy(update={"severity": "warning", "fixes": [fix]}))
    if settings.validation.column and settings.validation.method in ("group", "time"):
        dataset.column(settings.validation.column)


def usable_weights(selection: Selection, settings: Settings) -> Column | None:
    if not settings.training.weight_column:
        return None
    column = selection.dataset.column(settings.training.weight_column).as_kind("number")
    unusable = ~(column.numbers(selection.rows) > 0)
    fixes = [Fix(label="Use no weights", patch={"training": {"weight_column": None}})]
    if unusable.all():
        raise Error(
            selection.finding(unusable, checks.WEIGHT_INVALID, column=column.name, fixes=fixes, severity="error")
        )
    selection.leave_out(unusable, checks.WEIGHT_INVALID, column=column.name, fixes=fixes)
    return column


def apply_fixes(selection: Selection, columns: list[Column], choices: Choices) -> None:
    for column in columns:
        name, choice = column.name, choices[column.name]
        if choice.drop_blanks:
            keep = column_fix("Keep them", name, drop_blanks=False)
            why = f'no value in "{name}"'
            selection.leave_out(
                column.is_missing(selection.rows), checks.ROWS_LEFT_OUT, why=why, column=name, fixes=[keep]
            )
        if choice.drop_outliers and column.kind == "number" and (bounds := _sane_range(column)):
            keep = column_fix("Keep them", name, drop_outliers=False)
            wild = _outside(column.numbers(selection.rows), bounds)
            selection.leave_out(wild, checks.ROWS_LEFT_OUT, why=f'a wild value in "{name}"', column=name, fixes=[keep])


def report_left_out(selection: Selection, label: Column, inputs: list[Column], choices: Choices) -> None:
    used = {column.name for column in (label, *inputs)}
    for column in selection.dataset.columns:
        name = column.name
        if name in used or choices[name].role or choices[name].kind == "id":
            continue
        if column.kind == "id":
            keep = column_fix("Use it anyway", name, role="input")
            selection.diagnostics.append(checks.COLUMN_IS_ID(column=name, fixes=[keep]))
        elif column.missing == selection.dataset.rows:
            selection.diagnostics.append(checks.COLUMN_EMPTY(column=name))
        elif column.constant:
            keep = column_fix("Use it anyway", name, role="input")
            value = column.cells(np.arange(1))[0]
            selection.diagnostics.append(checks.COLUMN_CONSTANT(column=name, value=value, fixes=[keep]))


def check_values(
    selection: Selection, label: Column, inputs: list[Column], scenario: Scenario, choices: Choices
) -> None:
    for column in (label, *inputs):
        if column.kind == "number" and not choices[column.name].drop_outliers and (bounds := _sane_range(column)):
            numbers = column.numbers(selection.rows)
            wild = _outside(numbers, bounds)
            selection.report(
                wild,
                checks.VALUE_OUTLIER,
                column=column.name,
                examples=list(dict.fromkeys(column.cells(selection.rows[wild][:20])))[:3],
                low=number_text(bounds[0]),
                high=number_text(bounds[1]),
                fixes=[column_fix("Leave these rows out", column.name, drop_outliers=True)],
            )
    texts = [column for column in inputs if column.kind == "text"]
    if texts and all(column.missing for column in texts):
        empty = np.logical_and.reduce([column.is_missing(selection.rows) for column in texts])
        fixes = [column_fix("Leave these rows out", texts[0].name, drop_blanks=True)] if len(texts) == 1 else []
        severity = None if scenario.needs_text else "note"
        selection.report(empty, checks.TEXT_EMPTY, column=texts[0].name, fixes=fixes, severity=severity)


def _outside(numbers: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    return (numbers < bounds[0]) | (numbers > bounds[1])


def _sane_range(column: Column) -> tuple[float, float] | None:
    """The range of the other values, if a few lie across a gulf from them. A long tail has no such gulf."""
    values, counts = column.weighted()
    if len(values) < 8:
        return None
    values = values.clip(-1e300, 1e300)
    some = np.sort(values[:: len(values) // _SAMPLE_ROWS + 1])
    trim = max(len(some) // 20, 1)
    low, high = some[trim], some[-1 - trim]
    spread = high - low
    if spread == 0 or (values.max() - high < _WILD * spread and low - values.min() < _WILD * spread):
        return None
    bounds = (-_last_before_gulf(-values, -low, spread), _last_before_gulf(values, high, spread))
    wild = counts[_outside(values, bounds)].sum()
    return bounds if 0 < wild <= max(0.05 * counts.sum(), 1) else None


def _last_before_gulf(values: np.ndarray, edge: float, spread: float) -> float:
    tail = np.sort(values[values >= edge])
    # The further a tail has already reached, the wider the next step must be to count.
    gulfs = np.flatnonzero(np.diff(tail) > np.maximum(_WILD * spread, 5 * (tail[:-1] - edge + spread)))
    return float(tail[gulfs[0] if len(gulfs) else -1])

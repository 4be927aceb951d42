"""Columns that are left out, saved choices that have lost their column, and values that are missing."""

from collections.abc import Mapping

import numpy as np

from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.column import Column
from modelbuilder.data.dataset import column_not_found
from modelbuilder.data.findings import column_fix
from modelbuilder.diagnostics import Error, Fix
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.project.column_names import resembling, respelt
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import ColumnChoice
from modelbuilder.scenarios import Scenario

Choices = Mapping[str, ColumnChoice]


def check_choices(selection: Selection, settings: Settings, choices: Choices) -> None:
    """Say what became of each saved choice whose column is not there under that name."""
    dataset = selection.dataset
    absent = [name for name, choice in settings.columns.items() if choice != ColumnChoice() and not dataset.find(name)]
    now = respelt(absent, choices)
    for saved in absent:
        fixes = [Fix(label="Forget this choice", patch={"columns": {saved: None}})]
        alike = [now[saved]] if saved in now else resembling(saved, choices)
        ignored = [name for name in alike if choices[name].role == settings.columns[saved].role == "ignore"]
        fixes[:0] = [column_fix(f'Use "{name}"', name, role="input") for name in ignored[:3] if name != settings.label]
        if saved in now:
            finding = checks.COLUMN_RESPELT(column=now[saved], saved=saved, fixes=fixes)
        elif unclear := [name for name in ignored if name != settings.label]:
            finding = checks.IGNORED_UNCLEAR(
                column=unclear[0], saved=saved, names=unclear, number=len(unclear), fixes=fixes
            )
        else:
            finding = column_not_found(saved, choices).diagnostics[0]
            finding = finding.model_copy(update={"severity": "warning", "fixes": fixes})
        selection.diagnostics.append(finding)
    if settings.split_column:
        dataset.column(settings.split_column)


def usable_weights(selection: Selection, settings: Settings) -> Column | None:
    if not (name := settings.column_for("weight")):
        return None
    column = selection.dataset.column(name).as_kind("number")
    unusable = ~(column.numbers(selection.rows) > 0)
    fixes = [Fix(label="Use no weights", patch={"roles": {"weight": None}})]
    if unusable.all():
        raise Error(
            selection.finding(unusable, checks.WEIGHT_INVALID, column=column.name, fixes=fixes, severity="error")
        )
    selection.leave_out(unusable, checks.WEIGHT_INVALID, column=column.name, fixes=fixes)
    return column


def leave_out_blank_rows(selection: Selection, columns: list[Column], choices: Choices) -> None:
    for column in columns:
        name, choice = column.name, choices[column.name]
        if choice.drop_blanks:
            keep = column_fix("Keep them", name, drop_blanks=False)
            why = f'no value in "{name}"'
            selection.leave_out(
                column.is_missing(selection.rows), checks.ROWS_LEFT_OUT, why=why, column=name, fixes=[keep]
            )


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


def report_empty_texts(selection: Selection, inputs: list[Column], scenario: Scenario) -> None:
    texts = [column for column in inputs if column.kind == "text"]
    if texts and all(column.missing for column in texts):
        empty = np.logical_and.reduce([column.is_missing(selection.rows) for column in texts])
        fixes = [column_fix("Leave these rows out", texts[0].name, drop_blanks=True)] if len(texts) == 1 else []
        severity = None if scenario.needs_text else "note"
        selection.report(empty, checks.TEXT_EMPTY, column=texts[0].name, fixes=fixes, severity=severity)

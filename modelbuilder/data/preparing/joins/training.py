"""Adds a join's columns to the data."""

from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset, load_dataset
from modelbuilder.data.preparing.columns import choice_for, column_of, with_columns
from modelbuilder.data.preparing.formulas import EDIT_STEPS
from modelbuilder.data.preparing.joins.added_rows import with_added_rows
from modelbuilder.data.preparing.joins.findings import findings_on, outcome_of
from modelbuilder.data.preparing.joins.planning import PlannedJoin, key_of
from modelbuilder.data.preparing.joins.tables import load_related
from modelbuilder.data.reading.contents import Progress
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.project.joins import JoinOutcome
from modelbuilder.project.settings import Settings
from modelbuilder.project.steps import Join
from modelbuilder.runtime.joins.plan import Brought


class _Joined(NamedTuple):
    columns: list[Column]
    replay: dict[str, Any]
    outcome: JoinOutcome
    findings: list[Diagnostic]


# The window asks for the data at every click. So a join is kept, with all that it rests on, while its table is.
_kept: WeakKeyDictionary[Column, tuple[object, _Joined]] = WeakKeyDictionary()


def columns_needed(step: Join) -> list[str]:
    """Return the names of the data's columns that the user chose for the key and the cut-off."""
    key = [name.strip() for name in step.on[0].split("+")] if step.on else []
    return key if isinstance(step.before, str) else [*key, step.before[1]]


def derived_among_choices(settings: Settings) -> set[str]:
    """Return the chosen columns that steps make. A join gives way to the data's names, so only the tables can tell."""
    if not settings.columns:
        return set()
    data = load_dataset(settings.source, settings.columns)
    tables = [load_related(settings.sources[step.table], step.name, settings.source) for step in settings.joins]
    absent = (name for name in settings.columns if not data.find(name))
    return {name for name in absent if settings.is_derived(name) or any(table.find(name) for table in tables)}


def with_join(data: Dataset, step: Join, settings: Settings, progress: Progress, fresh: bool) -> Dataset:
    related = load_related(settings.sources[step.table], step.name, settings.source, progress, fresh, step.its_date)
    if settings.appends:
        its_keys = [its.name for _, its in key_of(step, data, related, settings)]
        related = with_added_rows(related, its_keys, step, settings)
    basis = step, data.columns, related.columns[1:], settings.steps, settings.roles, settings.columns
    if (kept := _kept.get(related.columns[0])) is None or kept[0] != basis:
        progress(None, "Joining the tables")
        try:
            kept = _kept[related.columns[0]] = basis, _joined(PlannedJoin(step, data, related, settings), settings)
        except Error as problem:
            raise Error(*map(_editable, problem.diagnostics)) from None
    columns, replay, outcome, findings = kept[1]
    data = with_columns(data, columns, settings.columns, replay)
    return replace(data, diagnostics=[*data.diagnostics, *findings], joins=[*data.joins, outcome])


def _joined(join: PlannedJoin, settings: Settings) -> _Joined:
    columns = []
    for _, of_one_column in groupby(join.plan.brings, lambda each: each.column):
        columns += [_column(join, each, settings) for each in of_one_column]
        join.table.forget()
    replay = {"kind": "join", "reads": [rule.to_dict() for rule in join.reads], **join.plan.to_dict()}
    findings = findings_on(join, outcome := outcome_of(join))
    return _Joined(columns, replay, outcome, list(map(_editable, findings)))


def _column(join: PlannedJoin, brought: Brought, settings: Settings) -> Column:
    choice = choice_for(brought.name, settings.columns)
    if brought.column and (kind := join.related.column(brought.column).kind) in ("category", "text", "id"):
        choice = choice.model_copy(update={"kind": choice.kind or kind})
    return column_of(brought.name, join.table.values(brought, join.matches), choice)


def _editable(finding: Diagnostic) -> Diagnostic:
    return finding.model_copy(update={"fixes": finding.fixes or [EDIT_STEPS]})

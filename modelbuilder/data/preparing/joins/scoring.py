"""Gives a model's joins their related tables, for the rows that are to be scored."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.preparing.joins.added_rows import with_added_rows
from modelbuilder.data.preparing.joins.tables import (
    about_table,
    coded,
    load_related,
    related_column,
    sheet_beside,
    with_its_sheet,
)
from modelbuilder.data.shapes import TextsByShape
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import joins
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.catalogue.values import VALUE_UNREADABLE
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.runtime.joins.plan import JoinPlan
from modelbuilder.runtime.joins.related import RelatedTable
from modelbuilder.runtime.parsing.adapting import FormatHints, adapt_to_evidence
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.steps import Replay

FreshTables = Sequence[Source | None]  # In the order of the project's joins. None leaves the choice to `give_tables`.

_sorted: WeakKeyDictionary[Column, tuple[object, RelatedTable, list[Diagnostic]]] = WeakKeyDictionary()


def with_fresh_tables(options: Mapping[str, Any], settings: Settings, fresh: FreshTables) -> dict[str, Any]:
    """Return the options of predicting, with any fresh tables as "join". Refuse more than there are joins."""
    if len(fresh) > len(settings.joins):
        names = ", ".join(f'"{step.name}"' for step in settings.joins)
        advice = f"The model has only these, in this order: {names}." if names else "The model was trained without one."
        raise SETTING_INVALID.error(value=_place(fresh[-1] or Source()), setting="a related table", advice=advice)
    return {**options, "join": fresh} if fresh else dict(options)


def give_tables(replay: Replay, settings: Settings, scored: Source | None, fresh: FreshTables = ()) -> list[Diagnostic]:
    """Give each join its fresh table, or else the one beside the scored rows, or else the one from training."""
    findings = []
    for step in replay.joins:
        plan, saved = step.plan, None
        if source := fresh[plan.place] if plan.place < len(fresh) else None:
            source = with_its_sheet(source, plan.name, plan.its_rules)
        elif scored and (source := scored if plan.is_the_data else sheet_beside(scored, plan.name)):
            findings.append(joins.TABLE_BESIDE(table=plan.name, place=_place(source)))
        else:
            saved = settings.joins[plan.place]
            source = settings.sources[saved.table]
            if source.path and not Path(source.path).exists():
                raise joins.TABLE_MISSING.error(table=plan.name, place=source.path)
            findings.append(joins.TABLE_USED(table=plan.name, place=_place(source)))
        table = load_related(source, plan.name, scored, date=plan.its_date)
        table = with_added_rows(table, plan.its_keys, saved, settings) if saved else table
        basis = plan, table.columns[1:], scored and (scored.decimal, scored.date_order)
        if (kept := _sorted.get(table.columns[0])) is None or kept[0] != basis:
            kept = _sorted[table.columns[0]] = basis, *_read_as_in_training(table, plan, source, scored or source)
        step.table = kept[1]
        findings += kept[2]
    return findings


def _place(source: Source) -> str:
    return ", ".join(filter(None, [source.path and Path(source.path).name, source.table or source.sheet])) or "a query"


def _read_as_in_training(
    table: Dataset, plan: JoinPlan, source: Source, scored: Source
) -> tuple[RelatedTable, list[Diagnostic]]:
    """Read the columns by training's rules, adapted to this table's decimal mark and order of dates."""
    found = {rule.name: related_column(table, plan.name, rule.name) for rule in plan.its_rules}
    ordered = [rule for rule in plan.its_rules if rule.convention]
    shapes = {rule.name: TextsByShape(found[rule.name].raw.texts, found[rule.name].raw.counts) for rule in ordered}
    evidence = {rule.name: shapes[rule.name].format_evidence(rule) for rule in ordered}
    delimiters = table.format["delimiter"], plan.dialect.get("delimiter")
    hints = (FormatHints(each.decimal, each.date_order, *delimiters) for each in (source, scored))
    alone, told = (adapt_to_evidence(plan.its_rules, evidence, each) for each in hints)
    columns, findings = {}, [each for each in table.diagnostics if each.column is None and each.severity != "note"]
    for own, hinted in zip(alone, told, strict=True):
        rule = (adapted := hinted if own.doubted_marks else own).rule
        if adapted.doubted_marks:
            raise joins.TABLE_IN_DOUBT.error(table=plan.name, name=rule.name, examples=evidence[rule.name].examples[:3])
        column = Column(found[rule.name].raw, rule, shapes.get(rule.name))
        columns[rule.name] = coded(column, rule)
        findings += _unreadable(table, column, rule)
    return RelatedTable(plan, columns), [about_table(each, plan.name) for each in findings]


def _unreadable(table: Dataset, column: Column, rule: ColumnRule) -> list[Diagnostic]:
    if not column.unreadable.any():
        return []
    rows = column.raw.rows_with(column.unreadable)
    place = {"column": rule.name, "count": len(rows), "rows": table.row_numbers[rows]}
    return [VALUE_UNREADABLE(**place, kind=rule.kind, examples=list(dict.fromkeys(column.cells(rows[:20])))[:3])]

"""The related tables on which an export with joins is checked. Only the made-up ones go into it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from modelbuilder.engine.export_contents import Records
from modelbuilder.runtime.joins.plan import JoinPlan
from modelbuilder.runtime.joins.step import JoinStep
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.dates import DAY, iso_dates, read_dates
from modelbuilder.runtime.step_values import Values

MOST_ROWS = 50_000


def made_up_table(plan: JoinPlan, records: Records) -> dict[str, list[Any]]:
    """Return a table with a few rows, shortly before its date, for each made-up row but the last two."""
    rows = []
    for number, record in enumerate(records[:-2]):
        date = np.nan_to_num(read_dates([record.get(plan.date) or ""], "ymd"))
        for earlier in range(1, 2 if plan.is_lookup else 2 + number % 3):
            cells = {"number": float(number + earlier), "date": iso_dates(date - 9 * earlier * DAY)[0]}
            row = {rule.name: cells.get(rule.kind, "made up") for rule in plan.its_rules}
            keys = zip(plan.keys, plan.its_keys, strict=True)
            rows.append(row | {its: record[own] for own, its in keys if own in record})
    return {rule.name: as_written(rule, [row[rule.name] for row in rows]) for rule in plan.its_rules}


def rows_needed(step: JoinStep, columns: Mapping[str, Values]) -> dict[str, list[Any]]:
    """Return the related rows of these rows' keys, and the table's newest, but no more than MOST_ROWS."""
    table = step.related
    partners = table.match(columns).partners
    needed = np.isin(table.keys.codes, partners[partners >= 0])
    if len(table.moments):
        needed[np.nanargmax(np.where(table.keys.codes >= 0, table.columns[step.plan.its_date].by_row(), np.nan))] = True
    rows, cells = np.flatnonzero(needed)[:MOST_ROWS], {}
    for rule in step.plan.its_rules:
        codes, (kind, values) = table.columns[rule.name]
        cells[rule.name] = as_written(rule, Values(kind, values[codes[rows]]).cells())
    return cells


def as_written(rule: ColumnRule, values: Any) -> Any:
    """Return values as cells that the rule reads back as they are. A bare 12.0 among percents would be 12%."""
    if not rule.percent:
        return values
    return ["" if math.isnan(value) else f"{value * 100:.15e}%" for value in values]

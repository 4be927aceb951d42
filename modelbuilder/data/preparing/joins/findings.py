"""Says what a join did, and what about it needs a look."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.parts import in_added_file
from modelbuilder.data.preparing.joins.keys import damaged_keys
from modelbuilder.data.preparing.joins.planning import PlannedJoin, key_examples
from modelbuilder.data.preparing.joins.tables import about_table
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import joins
from modelbuilder.diagnostics.record import Severity
from modelbuilder.project.joins import JoinOutcome
from modelbuilder.runtime.joins.keys import AMBIGUOUS, NO_PARTNER
from modelbuilder.runtime.parsing.dates import DAY
from modelbuilder.runtime.unfamiliar import beyond_chance

_ROWS_NAMED = 10
_MANY_UNMATCHED, _MOST_UNMATCHED = 0.1, 0.5


def outcome_of(join: PlannedJoin) -> JoinOutcome:
    plan = join.plan
    return JoinOutcome(
        name=plan.name,
        on=list(zip(plan.keys, plan.its_keys, strict=True)),
        before=(plan.its_date, plan.date) if plan.date else None,
        rows="one" if join.is_lookup else "many",
        matched=join.matched,
        matched_before=int(np.count_nonzero(join.matches.end > join.matches.first)),
        later=join.table.left_out(join.matches),
        total=join.data.rows,
        columns=[each.name for each in plan.brings],
    )


def findings_on(join: PlannedJoin, outcome: JoinOutcome) -> Iterator[Diagnostic]:
    step = join.step
    how = "one row a key, which brings its columns" if join.is_lookup else "many rows a key, which bring summaries"
    yield joins.JOINED(**join.key_words, matched=join.matched, total=outcome.total, how=how)
    yield from _on_keys(join)
    yield from _on_dates(join, outcome)
    yield from _on_added_files(join)
    if join.holding_label:
        names = [each.name for each in join.holding_label]
        yield joins.LABEL_WITHHELD(table=step.name, names=names, label=join.settings.label)
    if not outcome.columns:
        yield joins.NOTHING_BROUGHT(table=step.name)
    read = {None, *(rule.name for rule in join.plan.its_rules if rule.kind != "text")}
    for finding in join.related.diagnostics:
        if finding.column in read and (finding.severity != "note" or finding.code == "sheet-chosen"):
            yield about_table(finding, step.name, step.table)


def _on_added_files(join: PlannedJoin) -> Iterator[Diagnostic]:
    """Say for each appended file which related rows came with it, or that the table seems not to cover its rows."""
    data, moments, table = join.data, join.table.moments, join.step.name
    lacking, late = join.partners == NO_PARTNER, np.zeros(data.rows, bool)
    if join.date and len(moments) and not join.is_lookup:
        late = join.date.numbers() > moments[-1] + join.plan.stale_days * DAY
    usual = float(lacking[: data.own_rows].mean()) if data.own_rows else 0.0
    starts = data.row_numbers.searchsorted([part.offset for part in data.parts], "right")
    for part, rows in zip(data.parts, np.split(np.arange(data.rows), starts)[1:], strict=True):
        found = [
            joins.ROWS_CAME(table=table, added=its.added, name=its.name, newer=_newer(its.replaced))
            for its in join.related.parts
            if its.table == part.table
        ]
        unusual = len(rows) > 0 and beyond_chance(int(lacking[rows].sum()), len(rows), usual)
        if len(uncovered := rows[late[rows] | (lacking[rows] & unusual)]):
            numbers = data.row_numbers[uncovered] - part.offset
            found.append(joins.NOT_COVERED(table=table, count=len(uncovered), rows=numbers))
        yield from (in_added_file(each, part.name, part.table, part.offset) for each in found)


def _newer(replaced: int) -> str:
    return f", and newer versions of {replaced:,}" if replaced else ""


def _on_keys(join: PlannedJoin) -> Iterator[Diagnostic]:
    keys, table = join.keys, join.step.name

    def about(rows: np.ndarray) -> dict[str, Any]:
        place = {"column": keys.columns[0].name, "rows": join.data.row_numbers[rows], "count": len(rows)}
        return {"table": table, "examples": key_examples(keys.columns, rows), **place}

    lacking = np.flatnonzero(join.partners == NO_PARTNER)
    share = len(lacking) / join.data.rows
    # Few customers may have tickets. It is when the tickets find no customers either that the keys are at fault.
    its_used = keys.its_counts[np.unique(join.partners[join.partners >= 0])].sum() / keys.its_counts.sum()
    is_low = share > _MANY_UNMATCHED if join.is_lookup else share > _MOST_UNMATCHED or min(share, 1 - its_used) > 0.25
    if is_low or (len(lacking) and join.is_lookup):
        how = joins.OUTCOMES[join.is_lookup]
        yield joins.UNMATCHED(**about(lacking), share=share, how=how, severity="warning" if is_low else "note")
    if len(doubtful := np.flatnonzero(join.partners == AMBIGUOUS)):
        yield joins.KEY_AMBIGUOUS(**about(doubtful))
    for name, columns in (("the data", keys.columns), (table, keys.its_columns)):
        for column in columns:
            if examples := damaged_keys(column):
                yield joins.KEY_DAMAGED(table=name, name=column.name, examples=examples)
    if join.is_lookup and (keys.its_counts > 1).any():
        rows = keys.differing_rows(join.its_values, keys.repeated_rows())
        severity: Severity = "warning" if len(rows) else "note"
        rows = rows if len(rows) else keys.repeated_rows()
        rows = rows[np.argsort(keys.theirs.codes[rows], kind="stable")]
        places = ", ".join(map(str, join.related.row_numbers[rows[:_ROWS_NAMED]])) + "…" * (len(rows) > _ROWS_NAMED)
        how = "the latest earlier row of each" if join.date else "the first row of each"
        examples = key_examples(keys.its_columns, rows)
        yield joins.KEY_REPEATED(table=table, examples=examples, places=places, how=how, severity=severity)


def _on_dates(join: PlannedJoin, outcome: JoinOutcome) -> Iterator[Diagnostic]:
    if not join.its_date:
        return
    words: dict[str, Any] = {"table": join.step.name, "its_date": join.its_date.name}
    if not join.date:
        if all(rule.kind != "date" for rule in join.keys.rules):
            yield joins.NO_CUT_OFF(**words)
        return
    entry = joins.CUT_OFF if outcome.matched_before else joins.NOTHING_EARLIER
    yield entry(**words, date=join.date.name, earlier=outcome.matched_before)
    if len(rows := join.data.row_numbers[join.matches.undated]):
        yield joins.UNDATED(**words, column=join.date.name, count=len(rows), rows=rows)
    if join.its_date.missing:
        yield joins.ITS_UNDATED(**words, count=join.its_date.missing)

"""Chooses the values of each category that a model knows by name. All the others count as one."""

from dataclasses import dataclass

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.findings import column_fix, limit_repeats
from modelbuilder.data.selecting.examples import Examples
from modelbuilder.diagnostics import Diagnostic, Severity
from modelbuilder.diagnostics.catalogue import privacy
from modelbuilder.features.naming import NamingRule, many

_SHARE_WORTH_SAYING = 0.05  # Of the filled cells.


@dataclass
class PoolingPlan:
    naming: NamingRule
    known: dict[str, np.ndarray]  # For each category column, true for the levels that keep a code of their own.
    findings: list[Diagnostic]


def plan_pooling(examples: Examples) -> PoolingPlan:
    naming, known, findings = NamingRule(examples.dataset), {}, []
    choices = examples.dataset.choices
    for column in examples.inputs:
        if column.kind not in ("number", "date", "text"):
            known[column.name], finding = _pool(column, naming, kept=choices[column.name].role == "input")
            findings += [finding] if finding else []
    if examples.classes and naming.is_personal(examples.label):  # Rare classes have a finding of their own.
        findings.append(privacy.CLASSES_PERSONAL(column=examples.label.name, count=len(examples.classes)))
    return PoolingPlan(naming, known, limit_repeats(findings))


def _pool(column: Column, naming: NamingRule, kept: bool) -> tuple[np.ndarray, Diagnostic | None]:
    """Return the levels that keep a code, and a finding. A `kept` column regains only what a finding would offer."""
    name, counts, named = column.name, column.level_counts(), naming.levels(column)
    pooled, share = np.count_nonzero(~named), counts[~named].sum() / max(counts.sum(), 1)
    # A lone pooled value loses nothing, because the pool is then its own code.
    # Nor does a rare combination of ticks, whose options are learnt one by one.
    if pooled < 2 or share < _SHARE_WORTH_SAYING or column.rule.list_mark:
        return named, None
    personal = naming.is_personal(column)
    identifies = personal or naming.dataset.column(name).kind == "id"
    on_request = ~named & (naming.shared(column) if identifies else counts > 1)
    if kept and on_request.any():
        undo = column_fix("Pool them", name, role=None)
        return named | on_request, privacy.VALUES_NAMED(column=name, count=on_request.sum(), fixes=[undo])
    fixes = [column_fix("Use them, and name them in exports", name, role="input")] if on_request.any() else []
    entry = privacy.COLUMN_PERSONAL if personal else privacy.VALUES_POOLED
    if not fixes:
        entry = privacy.PEOPLE_TOO_RARE if personal else privacy.VALUES_TOO_RARE
    severity: Severity = "warning" if share > 0.5 and fixes else "note"
    fewest = many(naming.dataset.rows)
    return named, entry(column=name, count=pooled, share=share, fewest=fewest, severity=severity, fixes=fixes)

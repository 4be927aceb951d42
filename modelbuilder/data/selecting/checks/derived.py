"""Checks what a project's steps mean for the inputs, above all where they tie one to the label."""

from dataclasses import replace
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.findings import column_fix
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.data.selecting.suggest import role_of
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.steps import LABEL_SOURCE_LEFT_OUT, USES_LABEL, USES_LABEL_SOURCE
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.joins.plan import JoinPlan
from modelbuilder.runtime.steps import columns_read


def find_label_sources(dataset: Dataset, settings: Settings) -> tuple[list[str], list[Diagnostic]]:
    """Return the columns to leave out because a derived label is made from them, and a finding for each.

    No test of the values can tell which of them will be known in time, so each stays out until the user keeps it.
    """
    label, steps = dataset.find(settings.label or ""), list(map(_by_what_gives_values, dataset.steps))
    if label is None or not (sources := columns_read(steps, [label.name])):
        return [], []
    unknown = {name for name in sources if name not in dataset.choices or dataset.choices[name].role != "input"}
    left_out, findings = [], []
    for column in dataset.columns:
        name, choice = column.name, dataset.choices[column.name]
        reads = columns_read(steps, [name])
        if column is label or label.name in reads or choice.role or role_of(column, choice) == "ignore":
            continue
        fixes = [column_fix("Use it anyway", name, role="input")]
        if name in sources:
            findings.append(LABEL_SOURCE_LEFT_OUT(column=name, label=label.name, fixes=fixes))
        elif shared := sorted(reads & unknown):
            findings.append(USES_LABEL_SOURCE(source=shared[0], column=name, label=label.name, fixes=fixes))
        else:
            continue
        left_out.append(name)
    return left_out, findings


def _by_what_gives_values(step: dict[str, Any]) -> dict[str, Any]:
    """A join's key only finds rows. Its summaries are all made of the same rows, and a lookup's columns of nothing."""
    if step["kind"] != "join":
        return step
    return step | {"reads": [] if JoinPlan.from_dict(step).is_lookup else [{"name": step["name"]}]}


def refuse_inputs_made_from_label(draft: ExamplesDraft) -> None:
    steps, label = draft.dataset.steps, draft.label.name
    names = [column.name for column in draft.inputs if steps and label in columns_read(steps, [column.name])]
    if names:
        fixes = {name: [column_fix("Leave it out", name, role="ignore")] for name in names}
        raise Error(*(USES_LABEL(column=name, label=label, fixes=fixes[name]) for name in names))


def forget_filtered_categories(draft: ExamplesDraft) -> None:
    """Take out of the rules the categories that only filtered rows have, so that scoring calls them unfamiliar."""
    for place, column in enumerate(draft.inputs if draft.dataset.kept is not None else ()):
        if column.kind == "category":
            codes = np.unique(column.codes(draft.rows))
            met = set(column.spelled(codes[codes >= 0]))
            if len(known := tuple(filter(met.__contains__, column.rule.categories))) < len(column.rule.categories):
                draft.inputs[place] = Column(column.raw, replace(column.rule, categories=known))

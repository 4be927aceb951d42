"""Renames and merges the label's classes. The new names go into its rule, so test and scored files get them too."""

from dataclasses import replace

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.label_classes import as_classes
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.labelling import CLASS_NOT_FOUND
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios.registry import scenario_or_default


def with_renamed_classes(dataset: Dataset, settings: Settings) -> Dataset:
    """Carry out the renamings in their order, if the label's column is there."""
    old = dataset.find(settings.label or "")
    # Where a cell holds several labels, the task renames each of them once it has told them apart.
    if not settings.renamings or old is None or scenario_or_default(settings.scenario).several_labels:
        return dataset
    column, findings = renamed(as_classes(old), settings)
    columns = [column if each is old else each for each in dataset.columns]
    return replace(dataset, columns=columns, diagnostics=dataset.diagnostics + findings)


def renamed(column: Column, settings: Settings) -> tuple[Column, list[Diagnostic]]:
    """Return a column of categories with the renamings in its rule, and a finding for the names that it lacks."""
    findings = []
    key, now = column.rule.key, {name: name for name in column.levels}
    for step in settings.renamings:
        # Names are matched as the column's own spellings are, so "Billing" finds "billing".
        present, spelt = set(now.values()), {key(name): name for name in now.values()}
        names = {name if name in present else spelt.get(key(name), name): new for name, new in step.names.items()}
        if absent := [name for name in names if name not in present]:
            findings.append(CLASS_NOT_FOUND(column=column.name, classes=absent))
        staying = {key(name): name for name in present - names.keys()}
        names = {name: new if new in present else staying.setdefault(key(new), new) for name, new in names.items()}
        now = {name: name for name in absent} | now  # A test file may have them.
        now = {first: names.get(name, name) for first, name in now.items()}
    changed = {first: name for first, name in now.items() if first != name}
    return Column(column.raw, replace(column.rule, renamed_from=(*changed,), renamed_to=(*changed.values(),))), findings

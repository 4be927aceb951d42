"""Renames and merges the label's classes. The new names go into its rule, so test and scored files get them too."""

from dataclasses import replace

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.label_classes import as_classes
from modelbuilder.diagnostics.catalogue.labelling import CLASS_NOT_FOUND
from modelbuilder.project.settings import Settings


def with_renamed_classes(dataset: Dataset, settings: Settings) -> Dataset:
    """Carry out the renamings in their order, if the label's column is there."""
    old = dataset.find(settings.label or "")
    if not settings.renamings or old is None:
        return dataset
    column, findings = as_classes(old), list(dataset.diagnostics)
    key, now = column.rule.key, {name: name for name in column.levels}
    for step in settings.renamings:
        # Names are matched as the column's own spellings are, so "Billing" finds "billing".
        present, spelt = set(now.values()), {key(name): name for name in now.values()}
        names = {name if name in present else spelt.get(key(name), name): new for name, new in step.names.items()}
        if absent := [name for name in names if name not in present]:
            findings.append(CLASS_NOT_FOUND(column=old.name, classes=absent))
        staying = {key(name): name for name in present - names.keys()}
        names = {name: new if new in present else staying.setdefault(key(new), new) for name, new in names.items()}
        now = {name: name for name in absent} | now  # A test file may have them.
        now = {first: names.get(name, name) for first, name in now.items()}
    changed = {first: name for first, name in now.items() if first != name}
    renamed = Column(column.raw, replace(column.rule, renamed_from=(*changed,), renamed_to=(*changed.values(),)))
    return replace(
        dataset, columns=[renamed if each is old else each for each in dataset.columns], diagnostics=findings
    )

"""Takes out of a model what its export may not name."""

from dataclasses import replace

import numpy as np

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.privacy import UNIT_WITHHELD, VALUES_WITHHELD
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.features.naming import Naming, may_name_unit
from modelbuilder.features.profile import Profile
from modelbuilder.runtime.cells import ColumnRule
from modelbuilder.runtime.schema import Bundle
from modelbuilder.tasks.table.assembly import assemble, stored_features


def bundle_for_others(stored: StoredRun, model_id: str, profile: Profile) -> tuple[Bundle, list[Diagnostic]]:
    """The app's rules list every value that training met. An export's list only those that its graph knows."""
    features = stored_features(stored)
    known = features.layout.categories
    findings = _withhold_levels(stored, profile, known)
    bundle = assemble(stored, stored.model(model_id), None, features)
    columns = []
    for rule in map(ColumnRule.from_dict, bundle.schema.columns):
        column = profile.columns[rule.name]
        unit = rule.unit if may_name_unit(rule.name, rule.unit, column.filled, column.rows) else ""
        if rule.kind == "number" and unit != rule.unit:
            findings.append(UNIT_WITHHELD(column=rule.name))
        named = set(known.get(rule.name, ()))
        categories = tuple(each for each in rule.categories if each in named)
        columns.append(replace(rule, unit=unit, categories=categories).to_dict())
    return replace(bundle, schema=replace(bundle.schema, columns=columns)), findings


def _withhold_levels(stored: StoredRun, profile: Profile, known: dict) -> list[Diagnostic]:
    """A run from before rare values were pooled has learnt them all. This makes `stored` forget their names."""
    if all(profile.columns[name].nameable is not None for name in known):
        return []
    nameable = _nameable_levels(stored, profile)
    for name, levels in known.items():
        known[name] = [level if level in nameable[name] else None for level in levels]
    withheld = {name: levels.count(None) for name, levels in known.items() if None in levels}
    return [VALUES_WITHHELD(count=sum(withheld.values()), names=list(withheld))] if withheld else []


def _nameable_levels(stored: StoredRun, profile: Profile) -> dict[str, set[str]]:
    """Without the data, only the commonest values' counts are known."""
    evaluated = EvaluatedModel(stored.project, stored.record)
    nameable = {name: set(column.levels_for_others(name)) for name, column in profile.columns.items()}
    if not evaluated.data_problems():
        naming = Naming(evaluated.dataset())
        for column in evaluated.inputs():
            if column.kind == "category":
                nameable[column.name] = set(column.spelled(np.flatnonzero(naming.levels(column))))
    return nameable

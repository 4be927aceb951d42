"""What a model card says. Of the data it gives names, shares and rounded ranges, and no cell."""

from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from modelbuilder import __version__
from modelbuilder.diagnostics.catalogue.privacy import VALUES_NAMED
from modelbuilder.diagnostics.unquoted import unquoted
from modelbuilder.export.subject import Subject
from modelbuilder.features.naming import blurred, many, usual_range
from modelbuilder.features.profile import QUANTILES, ColumnProfile
from modelbuilder.project.runs import TrialRecord
from modelbuilder.runtime.dates import iso_dates
from modelbuilder.scenarios.registry import METRICS, SCENARIOS

_CLASSES_LISTED = 30


def card_facts(subject: Subject) -> dict[str, Any]:
    run, record = subject.run, subject.record
    total = sum(record.members.values())
    trials = [run.trial(trial_id) for trial_id in record.members]
    used = [(rule, subject.profile.columns[rule.name]) for rule in subject.model.rules]
    warnings = [unquoted(each, run.data_columns) for each in run.findings if each.severity != "note"]
    return {
        "title": subject.title,
        "version": __version__,
        "run": run,
        "model": record,
        "scenario": SCENARIOS[run.scenario],
        "metric": METRICS[run.metric],
        "members": [(trial.name, record.members[trial.id] / total) for trial in trials],
        "encoders": sorted({_encoder(trial) for trial in trials if trial.info.get("encoder")}),
        "columns": [(rule.name, rule.kind, column.blank_share, _extent(rule.name, column)) for rule, column in used],
        "label_range": None if run.classes else _label_range(subject.target),
        "classes": _class_shares(subject),
        "withheld": [each.message for each in subject.findings],
        "named_on_request": [
            each.column for each in run.findings if each.code == VALUES_NAMED.code and each.column != run.label
        ],
        "fewest": many(run.rows_used),
        "warnings": list(dict.fromkeys((each.title, each.column) for each in warnings)),
    }


def _encoder(trial: TrialRecord) -> tuple[str, str]:
    name = str(trial.info["encoder"])
    folder = PureWindowsPath(name)
    if folder.anchor or name.startswith(".") or len(folder.parts) > 2:
        name = folder.name
    return name, str(trial.info.get("licence") or "not stated; ask its makers")


def _class_shares(subject: Subject) -> list[tuple[str, float]]:
    classes = subject.run.classes
    if not classes:
        return []
    shares = np.bincount(subject.target, minlength=len(classes)) / len(subject.target)
    return [(classes[code], shares[code]) for code in np.argsort(-shares, kind="stable")[:_CLASSES_LISTED]]


def _extent(name: str, column: ColumnProfile) -> str:
    if column.kind == "category":
        return f"{column.distinct:,} different"
    return _range(column.kind, column.deciles_for_others(name))


def _label_range(target: np.ndarray) -> str:
    deciles = np.quantile(target, QUANTILES)
    usual = usual_range(deciles, len(target))
    return _range("number", blurred("number", deciles, usual).tolist() if usual else [])


def _range(kind: str, ascending: list[float]) -> str:
    ends = ascending[:1] + ascending[-1:]
    return " to ".join(
        [day[:7] for day in iso_dates(np.array(ends))] if kind == "date" else map("{:.15g}".format, ends)
    )

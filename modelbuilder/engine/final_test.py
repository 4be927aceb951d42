"""Rows that the search never sees, scored once through the graph that ships."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.data.batches import read_batches
from modelbuilder.data.examples import Examples
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.engine.models import StoredRun
from modelbuilder.engine.scores import score
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source
from modelbuilder.project.store import Project
from modelbuilder.runtime.model import Model

MAX_ROWS = 200_000
SECONDS_A_ROW = 1e-4
SECONDS_A_TEXT = 2e-3


@dataclass
class FinalTest:
    values: dict[str, Any]
    target: np.ndarray  # A class that training never met has the code after the last.
    findings: list[Diagnostic]  # About a test file's cells.
    has_text: bool

    @classmethod
    def of(cls, examples: Examples, set_aside: np.ndarray, source: Source | None) -> "FinalTest | None":
        """Read before training, so that a bad test file costs no time."""
        has_text = any(column.kind == "text" for column in examples.inputs)
        if source is not None:
            return cls(*_read(examples, source), has_text)
        if not len(set_aside):
            return None
        chosen = set_aside[:: 1 + len(set_aside) // MAX_ROWS]
        values = {column.name: column.values(examples.rows[chosen]) for column in examples.inputs}
        return cls(values, examples.target[chosen], [], has_text)

    def seconds_needed(self, budget_seconds: float) -> float:
        """To assemble the model, whose size grows with the budget, and to run it."""
        scoring = len(self.target) * (SECONDS_A_TEXT if self.has_text else SECONDS_A_ROW)
        return min(0.25 * budget_seconds, min(0.04 * budget_seconds, 3.0) + scoring)

    def score(self, project: Project, record: RunRecord) -> float:
        outputs = Model(StoredRun(project, record).bundle(record.winner)).run(self.values)
        predicted = outputs["probabilities" if record.classes else "prediction"]
        if record.classes and self.target.max() >= len(record.classes):
            predicted = np.pad(predicted, ((0, 0), (0, 1)))
        return score(record.metric, self.target, predicted)


def _read(examples: Examples, source: Source) -> tuple[dict[str, Any], np.ndarray, list[Diagnostic]]:
    label, classes = examples.label.rule, examples.classes
    columns: dict[str, list[Any]] = {rule.name: [] for rule in (label, *(column.rule for column in examples.inputs))}
    batches = read_batches(source, [label, *(column.rule for column in examples.inputs)])
    for batch in batches:
        for name, values in columns.items():
            values.extend(batch.values[name])
        if len(columns[label.name]) >= MAX_ROWS:
            break
    labels = columns.pop(label.name)
    if classes:
        codes = {name: code for code, name in enumerate(classes)}
        target = np.array([codes.get(value, len(classes)) for value in labels], np.int32)
        labelled = np.flatnonzero([value != "" for value in labels])
    else:
        target = np.array(labels, np.float64)
        labelled = np.flatnonzero(np.isfinite(target))
    if not len(labelled):
        advice = f'None of its rows has a value in "{label.name}".'
        raise SETTING_INVALID.error(value=source.path or source.table, setting="test data", advice=advice)
    inputs = {name: [values[row] for row in labelled] for name, values in columns.items()}
    return inputs, target[labelled], [_about_the_test_data(finding) for finding in batches.diagnostics]


def _about_the_test_data(finding: Diagnostic) -> Diagnostic:
    """Without its fixes, which would change how the training data is read."""
    return finding.model_copy(update={"message": f"In the test data: {finding.message}", "fixes": []})

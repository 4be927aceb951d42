"""A table's test rows, which come from a file or are set aside from the data."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.data.selecting.examples import Examples
from modelbuilder.diagnostics import Diagnostic, Error, Fix
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.catalogue.steps import LABEL_NOT_DERIVABLE
from modelbuilder.diagnostics.record import IN_TEST_DATA
from modelbuilder.engine.stored_run import StoredRun, amounts_group
from modelbuilder.engine.task import ArrayGroups, FinalTest
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source
from modelbuilder.runtime.graph_runner import GraphRunner
from modelbuilder.runtime.steps import Replay
from modelbuilder.tasks.table.labelled import MAX_ROWS, LabelledRows, judging_rules, open_labelled
from modelbuilder.tasks.table.seen_rows import SeenRows

ROWS_IN_BATCH = 20_000
SECONDS_A_ROW = 1e-4
SECONDS_A_TEXT = 2e-3


@dataclass
class TableTest(FinalTest):
    values: dict[str, Any]  # By column: the inputs, the label and any weight.
    row_numbers: np.ndarray
    findings: list[Diagnostic]  # About a test file's cells.
    has_text: bool

    @classmethod
    def of(cls, record: RunRecord, examples: Examples, set_aside: np.ndarray) -> "TableTest | None":
        has_text = any(column.kind == "text" for column in examples.inputs)
        if source := record.settings.sources.get("test"):
            try:
                return cls(*_read(record, source), has_text)
            except Error as error:
                raise Error(*map(about_the_test_data, error.diagnostics)) from error
        if not len(set_aside):
            return None
        chosen = set_aside[:: 1 + len(set_aside) // MAX_ROWS]
        rows = examples.rows[chosen]
        values = {column.name: column.values(rows) for column in (*examples.inputs, examples.label)}
        if examples.weights is not None:
            values[judging_rules(record)[-1].name] = examples.weights[chosen]
        return cls(values, examples.dataset.row_numbers[rows], [], has_text)

    def seconds_needed(self, budget_seconds: float) -> float:
        """Estimate the time to assemble the model, whose size grows with the budget, and to run it."""
        scoring = len(self.row_numbers) * (SECONDS_A_TEXT if self.has_text else SECONDS_A_ROW)
        return min(0.25 * budget_seconds, min(0.04 * budget_seconds, 3.0) + scoring)

    def judge(self, run: StoredRun) -> tuple[ArrayGroups, list[Diagnostic]]:
        labelled = LabelledRows(run, SeenRows.stored(run))
        labelled.add(self.values, GraphRunner(run.bundle()).run(self.values), self.row_numbers)
        return keep_test_score(run, labelled), [about_the_test_data(finding) for finding in labelled.findings()]


def keep_test_score(run: StoredRun, labelled: LabelledRows) -> ArrayGroups:
    """Give the model in use its score on these rows, and return the arrays to store with the run."""
    model, groups = run.model(), {}
    if judged := labelled.score():
        model.test_score, model.test_coverage = judged.score.value, judged.coverage
        model.test_lacks_gains = False
        if run.record.classes:  # Another rule of decision will need the rows judged again.
            rows = {"labels": judged.truth.labels, "weights": judged.truth.shares, "predicted": judged.predicted}
            if (column := run.record.gain_column) and judged.truth.amounts is not None:
                rows[amounts_group(column)] = judged.truth.amounts
            groups[f"test/{model.id}"] = rows
    return groups


def _read(record: RunRecord, source: Source) -> tuple[dict[str, Any], np.ndarray, list[Diagnostic]]:
    label = judging_rules(record)[0]
    batches = open_labelled(record, source, Replay(record.columns, record.steps), ROWS_IN_BATCH, needs_label=True)
    parts: dict[str, list[np.ndarray]] = defaultdict(list)
    row_numbers: list[int] = []
    for batch in batches:
        columns = {name: np.asarray(values, getattr(values, "dtype", object)) for name, values in batch.values.items()}
        if (labels := columns.get(label.name)) is None:
            needs = [rule.name for rule in Replay([record.label_rule], record.steps).rules]
            raise LABEL_NOT_DERIVABLE.error(column=label.name, names=needs)
        judged = batch.scored & (labels != "" if record.classes else np.isfinite(labels))
        for name, values in columns.items():
            parts[name].append(values[judged])
        row_numbers += batch.row_numbers[judged].tolist()
        if len(row_numbers) >= MAX_ROWS:
            break
    if not row_numbers:
        advice = f'None of its rows can be read and has a value in "{label.name}".'
        raise SETTING_INVALID.error(value=source.path or source.table, setting="test data", advice=advice)
    findings = [about_the_test_data(finding) for finding in batches.diagnostics]
    return {name: np.concatenate(each) for name, each in parts.items()}, np.array(row_numbers), findings


def about_the_test_data(finding: Diagnostic) -> Diagnostic:
    """Say which data is meant, and point the fixes at it, since they would otherwise change the training data."""
    fixes = [
        Fix(label=fix.label, patch={"sources": {"test": fix.patch["source"]}})
        for fix in finding.fixes
        if fix.patch and fix.patch.keys() == {"source"}
    ]
    return finding.model_copy(update={"message": IN_TEST_DATA + finding.message, "fixes": fixes})

"""Scores test rows of text, which come from a file or are set aside from the data."""

import math
import time
from dataclasses import dataclass

import numpy as np

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.task import ArrayGroups, FinalTest
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source
from modelbuilder.runtime.predictor import DATA
from modelbuilder.tasks.table.final_test import about_the_test_data
from modelbuilder.tasks.texts.diagnostics import TEST_SAMPLED
from modelbuilder.tasks.texts.files import TextFile, joined_predictions, steps
from modelbuilder.tasks.texts.labelled import LabelledSample, truth_of, unseen
from modelbuilder.tasks.texts.rows import TextRows, characters_in, taken
from modelbuilder.tasks.texts.task import TextTask
from modelbuilder.trainers.ragged import to_plain_arrays

_SECONDS_TO_LOAD, _MOST_OF_THE_TIME, _FEWEST_TESTED = 2.0, 0.2, 30
_OVERRUN = 0.03  # The share of the budget by which it may run over, before it leaves rows out.


@dataclass
class TextTest(FinalTest):
    task: TextTask
    rows: TextRows
    findings: list[Diagnostic]
    seconds: float = math.inf  # After so long it scores no further rows.

    @classmethod
    def of_file(cls, task: TextTask, record: RunRecord, source: Source) -> "TextTest":
        try:
            rows, findings = labelled_rows_in(task, record, source)
        except Error as error:
            raise Error(*map(about_the_test_data, error.diagnostics)) from error
        return cls(task, rows, list(map(about_the_test_data, findings)))

    def seconds_needed(self, budget_seconds: float) -> float:
        needed = _SECONDS_TO_LOAD + int(characters_in(self.rows.texts).sum()) * self.task.test_seconds_a_character
        needed = min(_MOST_OF_THE_TIME * budget_seconds, needed)
        self.seconds = needed + _OVERRUN * budget_seconds
        return needed

    def judge(self, run: StoredRun) -> tuple[ArrayGroups, list[Diagnostic]]:
        """The rows are taken at random, so that those for which there is time are a fair sample."""
        training, model = run.record.settings.training, run.model()
        deadline = math.inf if training.max_trials else time.monotonic() + self.seconds
        new, findings = unseen(self.task, self.rows, run.arrays("seen")["fingerprints"])
        groups: ArrayGroups = {}
        if len(new):
            rows = self.rows[np.random.default_rng(training.seed).permutation(new)]
            predictor, parts, done = self.task.loaded_predictor(run), [], 0
            for places in steps(rows.texts):
                parts.append(predictor.run({DATA: taken(rows.texts, places)}))
                if (done := done + len(places)) >= _FEWEST_TESTED and time.monotonic() > deadline:
                    break
            findings += [TEST_SAMPLED(count=done, total=len(rows))] * (done < len(rows))
            predicted = self.task.judged(run.record, joined_predictions(parts))
            truth = truth_of(self.task, rows[np.arange(done)])
            model.test_score = run.target.evaluate(predicted, truth).value
            if any(metric.follows_decision for metric in run.scenario.metrics):  # Another rule will judge them again.
                kept = {"labels": truth.labels, "weights": truth.shares, "predicted": predicted}
                groups[f"test/{model.id}"] = to_plain_arrays(kept)
        return groups, list(map(about_the_test_data, findings))


def labelled_rows_in(task: TextTask, record: RunRecord, source: Source) -> tuple[TextRows, list[Diagnostic]]:
    """Return a file's rows with a usable label, or a sample of very many. Raise if it has none."""
    file, sample = TextFile.for_run(task, source, record), LabelledSample(task, record)
    for batch in file.batches:
        sample.add(file.cells(batch), batch.row_numbers, batch.scored, {})
    if not (labelled := sample.read()) or not len(labelled[0]):
        advice = f'None of its rows can be read and has a value in "{record.label}".'
        problem = SETTING_INVALID(value=source.path or source.table, setting="test data", advice=advice)
        raise Error(problem, *(labelled[2] if labelled else ()))
    return labelled[0], file.batches.diagnostics + labelled[2]

"""Finds rows of text that are fair to two runs, and puts their answers side by side."""

from typing import cast

import numpy as np

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.analysis.run_comparison import FairRows, Side
from modelbuilder.data.preparing.joins.scoring import FreshTables, with_fresh_tables
from modelbuilder.data.reading.contents import Progress
from modelbuilder.diagnostics.catalogue.updating import LABELS_DIFFER, NO_FAIR_ROWS, NO_NEW_ROWS
from modelbuilder.engine.task import task_for
from modelbuilder.project.source import Source
from modelbuilder.tasks.texts.files import predict_in_steps
from modelbuilder.tasks.texts.final_test import labelled_rows_in
from modelbuilder.tasks.texts.labelled import truth_of, unseen
from modelbuilder.tasks.texts.rows import Cells, TextRows
from modelbuilder.tasks.texts.task import TextTask
from modelbuilder.trainers.ragged import PerRow

Runs = tuple[EvaluatedModel, EvaluatedModel]


def fair_rows_for(
    earlier: EvaluatedModel, later: EvaluatedModel, source: Source | None, progress: Progress, fresh: FreshTables = ()
) -> FairRows:
    first, second = earlier.record, later.record
    if first.scenario != second.scenario or not first.asks_the_same_as(second):
        raise LABELS_DIFFER.error(first=first.name, second=second.name)
    with_fresh_tables({}, second.settings, fresh)  # It refuses them, since nothing is joined.
    return _in_file((earlier, later), source, progress) if source else _held_out_by_both((earlier, later))


def _held_out_by_both(runs: Runs) -> FairRows:
    first, second = runs
    task = cast(TextTask, task_for(second.record.scenario))
    own, others = (task.row_keys(each.row_numbers, each.labels) for each in runs)
    _, *places = np.intersect1d(own, others, return_indices=True)
    same_data = first.record.data_hash == second.record.data_hash
    splits = [(each.record.settings.split_column, each.record.settings.validation.method == "time") for each in runs]
    if not (same_data and splits[0] == splits[1] and len(places[0])):
        why = "they did not hold out the same rows in the same way"
        raise NO_FAIR_ROWS.error(first=first.record.name, second=second.record.name, why=why)
    sides = [
        Side(each.target, each.predicted[at], each.target.held.truth(each.held_out.positions[at]))
        for each, at in zip(runs, places, strict=True)
    ]
    basis = "Both runs held these rows out in validation, so each was predicted by models that had not trained on it."
    return _side_by_side(sides, basis, second.row_numbers[places[1]], {})


def _in_file(runs: Runs, source: Source, progress: Progress) -> FairRows:
    task, later = cast(TextTask, task_for(runs[1].record.scenario)), runs[1].record
    rows, findings = labelled_rows_in(task, later, source)
    known = []
    for each in runs:
        with each.stored() as stored:
            known.append(stored.arrays("seen")["fingerprints"])
    new, about_seen = unseen(task, rows, np.concatenate(known))
    if not len(new):
        raise NO_NEW_ROWS.error(first=runs[0].record.name, second=later.name)
    rows = rows[new]
    truth = truth_of(task, rows)
    sides = [Side(each.target, _predicted(task, each, rows, progress), truth) for each in runs]
    basis = "These are the labelled rows of the file that neither run trained on."
    found = _side_by_side(sides, basis, rows.row_numbers, rows.texts)
    found.findings = findings + about_seen
    return found


def _predicted(task: TextTask, model: EvaluatedModel, rows: TextRows, progress: Progress) -> PerRow:
    with model.stored() as stored:
        predictor = task.loaded_predictor(stored)
    texts, activity = dict(zip(model.record.source_names, rows.texts.values(), strict=True)), model.record.name
    predictions = predict_in_steps(
        predictor, texts, {}, lambda done: progress(done / len(rows), f"Predicting with {activity}")
    )
    return task.judged(model.record, predictions)


def _side_by_side(sides: list[Side], basis: str, row_numbers: np.ndarray, texts: Cells) -> FairRows:
    task = cast(TextTask, task_for(sides[1].run.scenario))
    (_, before), (actual, after) = (task.in_words(each.target, each.truth.labels, each.predicted) for each in sides)
    named = [("Actual", actual), (sides[0].run.name, before), (sides[1].run.name, after), *texts.items()]
    columns = {"Row": row_numbers}
    for title, cells in named:
        while title in columns:
            title += " (2)"
        columns[title] = np.array(cells, object)
    differing = np.flatnonzero(np.array(before, object) != np.array(after, object))
    return FairRows((sides[0], sides[1]), basis, columns, differing)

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
from modelbuilder.tasks.texts.evaluated import EvaluatedTexts
from modelbuilder.tasks.texts.files import predict_in_steps
from modelbuilder.tasks.texts.final_test import labelled_rows_in
from modelbuilder.tasks.texts.labelled import truth_of, unseen
from modelbuilder.tasks.texts.rows import Cells, characters_in, taken
from modelbuilder.tasks.texts.task import TextTask
from modelbuilder.trainers.ragged import PerRow

Runs = tuple[EvaluatedModel, EvaluatedModel]
_MOST_CHARACTERS, _FEWEST_ROWS = 300_000, 30  # A pretrained model reads so many characters in half a minute.


def fair_rows_for(
    earlier: EvaluatedModel, later: EvaluatedModel, source: Source | None, progress: Progress, fresh: FreshTables = ()
) -> FairRows:
    first, second = earlier.record, later.record
    if first.scenario != second.scenario or not first.asks_the_same_as(second):
        raise LABELS_DIFFER.error(first=first.name, second=second.name)
    with_fresh_tables({}, second.settings, fresh)  # It refuses them, since nothing is joined.
    if source:
        return _in_file((earlier, later), source, progress)
    if first.data_hash == second.data_hash:
        return _held_out_by_both((earlier, later))
    return _new_in_the_later(earlier, cast(EvaluatedTexts, later), progress)


def _new_in_the_later(earlier: EvaluatedModel, later: EvaluatedTexts, progress: Progress) -> FairRows:
    """Take the later run's held-out rows, but none that belongs together with a row that the earlier run learnt."""
    task, units = cast(TextTask, task_for(later.record.scenario)), later.target.held.units
    texts, positions = later.held_out_texts(np.arange(len(later.rows))), later.held_out.positions
    assert units is not None
    is_seen = np.isin(task.fingerprints(texts), _seen_by(earlier))
    new = np.random.default_rng(0).permutation(np.flatnonzero(~np.isin(units[positions], units[positions[is_seen]])))
    if not len(new):
        why = "the later run held out no rows that are new to the earlier one"
        raise NO_FAIR_ROWS.error(first=earlier.record.name, second=later.record.name, why=why)
    fitting = int(np.cumsum(characters_in(texts)[new]).searchsorted(_MOST_CHARACTERS))
    new = np.sort(new[: max(fitting, _FEWEST_ROWS)])
    texts, truth = taken(texts, new), later.target.held.truth(positions[new])
    sides = [
        Side(earlier.target, _predicted(task, earlier, texts, progress), truth),
        Side(later.target, later.predicted[new], truth),
    ]
    basis = "These rows are new to the earlier run, and the later one held them out in validation."
    found = _side_by_side(sides, basis, later.row_numbers[new], texts)
    found.handicapped = later.record.id if later.record.by_time else None  # Its judged model lacked the latest rows.
    return found


def _held_out_by_both(runs: Runs) -> FairRows:
    first, second = runs
    task = cast(TextTask, task_for(second.record.scenario))
    own, others = (task.row_keys(each.row_numbers, each.labels) for each in runs)
    _, *places = np.intersect1d(own, others, return_indices=True)
    splits = [(each.record.settings.split_column, each.record.settings.validation.method == "time") for each in runs]
    if not (splits[0] == splits[1] and len(places[0])):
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
    new, about_seen = unseen(task, rows, np.concatenate(list(map(_seen_by, runs))))
    if not len(new):
        raise NO_NEW_ROWS.error(first=runs[0].record.name, second=later.name)
    rows = rows[new]
    truth = truth_of(task, rows)
    sides = [Side(each.target, _predicted(task, each, rows.texts, progress), truth) for each in runs]
    basis = "These are the labelled rows of the file that neither run trained on."
    found = _side_by_side(sides, basis, rows.row_numbers, rows.texts)
    found.findings = findings + about_seen
    return found


def _seen_by(model: EvaluatedModel) -> np.ndarray:
    with model.stored() as stored:
        return stored.arrays("seen")["fingerprints"]


def _predicted(task: TextTask, model: EvaluatedModel, texts: Cells, progress: Progress) -> PerRow:
    with model.stored() as stored:
        predictor = task.loaded_predictor(stored)
    own = dict(zip(model.record.source_names, texts.values(), strict=True))
    count, activity = len(next(iter(own.values()))), f"Predicting with {model.record.name}"
    predictions = predict_in_steps(predictor, own, {}, lambda done: progress(done / count, activity))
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

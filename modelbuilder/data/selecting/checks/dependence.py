"""Has dependence among the rows measured, and settles from it and from the user's choice how validation splits them."""

from dataclasses import replace

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.selecting.checks.copies import Copies
from modelbuilder.data.selecting.dependence import headings, keys, times
from modelbuilder.data.selecting.dependence.labelled_rows import FEWEST_ROWS, LabelledRows
from modelbuilder.data.selecting.dependence.questions import ask
from modelbuilder.data.selecting.dependence.search import Culprit, DependenceSearch
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.data.selecting.structure import RowStructure
from modelbuilder.diagnostics.catalogue.checks import COLUMN_IS_ID, LABELS_CONFLICT
from modelbuilder.project.dependence import Dependence


def named_structure(draft: ExamplesDraft) -> RowStructure:
    """Return what the settings alone say."""
    method, name = draft.settings.validation.method, draft.settings.split_column
    column = draft.dataset.column(name) if name else None
    if method == "group" and column:
        return RowStructure(units=keys.units_by(column, draft.rows), key=column)
    if column and column.kind == "id" and column.value_kind == "number":
        column = column.as_kind("number")
    return RowStructure(time_column=column, by_time=method == "time")


def measured_structure(draft: ExamplesDraft, copies: Copies) -> RowStructure:
    """Measure, report and ask. Automatic validation takes the cautious split for whatever is found."""
    structure, method = named_structure(draft), draft.settings.validation.method
    # Copies stay together whatever the answer, and would pass for twins.
    originals, original_of = np.unique(
        np.arange(len(draft.rows)) if copies.units is None else copies.units, return_inverse=True
    )
    if len(originals) < FEWEST_ROWS or (structure.time_column and not structure.time_column.is_ordered):
        return structure
    data = LabelledRows(draft.rows[originals], draft.target[originals], draft.predicts_number, draft.inputs)
    reserved = {draft.label.name, draft.weight.name if draft.weight else None}
    search = DependenceSearch(data, [column for column in draft.dataset.columns if column.name not in reserved])
    subjects = search.subjects(structure.key)
    drift = search.drift(structure.time_column, subjects)
    if subjects and drift and search.are_neighbours_in_time(subjects, drift):
        subjects = None
    found = []
    if subjects and subjects.units is not None:
        key = subjects.column if subjects.kind == "groups" else None
        units = keys.units_by(key, draft.rows) if key else subjects.units[original_of]
        found.append(_record(subjects, len(np.unique_counts(units).counts), method in ("auto", "group")))
        if found[-1].cautious:
            structure = replace(structure, units=units, key=key)
            _leave_out_key(draft, key)
    if drift:
        column, by_rows = drift.column, method == "time" and not structure.time_column
        cautious = method in ("auto", "time") and not (by_rows and column and not times.follows_the_rows(data, column))
        found.append(_record(drift, column.distinct if column else len(draft.rows), cautious))
        if not by_rows:
            structure = replace(structure, time_column=column, by_time=cautious)
            _use_counted_time(draft, column)
    return replace(structure, found=found, cleared=search.cleared, questions=ask(draft, found, structure.units))


def _record(culprit: Culprit, units: int, cautious: bool) -> Dependence:
    return Dependence(
        kind=culprit.kind,
        column=culprit.column.name if culprit.column else None,
        units=units,
        measure=culprit.gap.measure,
        random_score=float(f"{culprit.gap.random_score:.4g}"),
        cautious_score=float(f"{culprit.gap.cautious_score:.4g}"),
        cautious=cautious,
    )


def _leave_out_key(draft: ExamplesDraft, key: Column | None) -> None:
    """New subjects bring new keys, so a model that leans on the key would fail them."""
    if key and keys.only_names_subjects(key) and not draft.dataset.choices[key.name].role:
        draft.inputs = [column for column in draft.inputs if column.name != key.name] or draft.inputs


def _use_counted_time(draft: ExamplesDraft, column: Column | None) -> None:
    """Days that are numbered from 1 look like an id, but a trend needs them."""
    if column is None or draft.dataset.choices[column.name].role or draft.dataset.choices[column.name].kind:
        return
    if headings.names_counted_time(column.name) and column.name not in {each.name for each in draft.inputs}:
        draft.inputs = [*draft.inputs, column]
        draft.retract(column.name, COLUMN_IS_ID)
        draft.retract(draft.label.name, LABELS_CONFLICT)  # No two rows have the same inputs any more.

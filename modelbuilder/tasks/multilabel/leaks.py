"""Finds the inputs that give one of the labels away, or all of them: 1/0 copies, codes, or a row's main label."""

import copy
from collections.abc import Iterator

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.findings import column_fix
from modelbuilder.data.interpreting.hashes import first_of_each
from modelbuilder.data.sampling import even_sample, random_sample
from modelbuilder.data.selecting.checks.giveaways import Giveaway, find_giveaways
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.checks import MAY_LEAK
from modelbuilder.runtime.parsing.label_sets import label_matrix, labels_in
from modelbuilder.tasks.multilabel import diagnostics as codes

_SAMPLE_ROWS, _SAMPLE_CELLS, _ROWS_TO_READ = 20_000, 5_000_000, 300
_FEWEST_ROWS = 20
_LEAST_CORRELATION, _EXACT = 0.5, 0.9999
_NEARLY_ALWAYS = 0.97


def find_leaks(draft: ExamplesDraft) -> tuple[list[str], list[Diagnostic]]:
    """Return the names of the columns to leave out, and a finding for each column that gives a label away."""
    found = {column: (draft.label.name, Giveaway.COPY) for column in draft.inputs if _holds_the_labels(draft, column)}
    found |= dict(_of_single_labels(draft, [each for each in draft.inputs if each not in found]))
    others_remain = any(each not in found or found[each][1] == Giveaway.PERFECT for each in draft.inputs)
    left_out, findings = [], []
    for column, (label, way) in found.items():
        name, fix = column.name, column_fix("Leave it out", column.name, role="ignore")
        entry = MAY_LEAK if way == Giveaway.PERFECT else codes.LEAK_IN_USE
        if way != Giveaway.PERFECT and others_remain and draft.dataset.choices[name].role != "input":
            entry, fix = codes.LEAK_LEFT_OUT, column_fix("Use it anyway", name, role="input")
            left_out.append(name)
        findings.append(entry(column=name, label=label, how=way.value, rows=draft.first_row_numbers(), fixes=[fix]))
    return left_out, findings


def _of_single_labels(draft: ExamplesDraft, columns: list[Column]) -> Iterator[tuple[Column, tuple[str, Giveaway]]]:
    """Test each column against the one label that goes with it most, since testing every pair would take too long."""
    names = draft.classes or []
    rows = draft.rows[even_sample(draft.target, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(names)))]
    labels = label_matrix(draft.label.values(rows), names)[0]
    labels[:, -1], names = labels.any(axis=1), [*names, draft.label.name]  # The last says whether a row has any.
    standard = _standardised(labels)
    for column in columns:
        if not (signs := _signs(column, rows)):
            continue
        fits = np.abs(_standardised(np.column_stack(signs)).T @ standard).max(axis=0)
        if fits[place := int(fits.argmax())] < _LEAST_CORRELATION:
            continue
        one = copy.copy(draft)
        one.rows, one.target = rows, labels[:, place].astype(np.int32)
        # A rare label has too few rows for the usual test, but hardly an exact twin by chance.
        is_twin = fits[place] > _EXACT and column.distinct <= 2 and len(rows) >= _FEWEST_ROWS
        if way := Giveaway.COPY if is_twin else find_giveaways(one, [column]).get(column):
            yield column, (names[place], way)


def _signs(column: Column, rows: np.ndarray) -> list[np.ndarray]:
    """Return what about a column could go with a label: its blanks, its size, or one of its few values."""
    signs = [column.is_missing(rows)] if column.missing else []
    if column.kind != "text" and column.distinct <= 10:
        signs += list(column.codes(rows) == np.arange(column.distinct)[:, None])
    elif column.is_ordered:
        numbers = np.nan_to_num(column.numbers(rows), nan=-np.inf)
        signs += [numbers > cut for cut in np.quantile(numbers, [0.01, 0.05, 0.2, 0.5, 0.8, 0.95], method="lower")]
    return signs


def _standardised(marks: np.ndarray) -> np.ndarray:
    centred = marks - marks.mean(axis=0, dtype=np.float32)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)


def _holds_the_labels(draft: ExamplesDraft, column: Column) -> bool:
    """Return whether a column names some of each row's own labels, or has a code of its own for each set of them."""
    rows = draft.rows[random_sample(len(draft.rows), _SAMPLE_ROWS)]
    rows = rows[~column.is_missing(rows)]
    if len(rows) < _FEWEST_ROWS or column.distinct < 3:
        return False
    sets, values = draft.label.codes(rows), column.codes(rows)
    if _decides(values, sets) and _decides(sets, values):
        return True
    some = rows[random_sample(len(rows), _ROWS_TO_READ)]
    if column.is_ordered or not _names_own_labels(draft, column, some[:5]).any():
        return False
    return bool(_names_own_labels(draft, column, some).mean() >= _NEARLY_ALWAYS)


def _decides(keys: np.ndarray, values: np.ndarray) -> bool:
    """Return whether rows with one key nearly always have one value, leaving aside the commonest key."""
    first = first_of_each(keys)
    judged = (first != np.arange(len(keys))) & (keys != np.bincount(keys).argmax())
    return bool(judged.sum() >= _FEWEST_ROWS and np.mean(values[judged] == values[first[judged]]) >= _NEARLY_ALWAYS)


def _names_own_labels(draft: ExamplesDraft, column: Column, rows: np.ndarray) -> np.ndarray:
    named = (set(labels_in(draft.label.rule.category(cell))) for cell in column.cells(rows))
    return np.array(
        [bool(each) and each <= set(labels_in(own)) for each, own in zip(named, draft.label.values(rows), strict=True)]
    )

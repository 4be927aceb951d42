"""The project's own rows that are fair to both runs.

Rows that only one run had are predicted by the other's model, against the first one's held-out predictions. Where there
are too few of those, both runs' held-out predictions of the same rows are compared. The last resort is new versions of
the rows or subjects that the other run had, which flatter it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from modelbuilder.analysis.evaluated import as_trained
from modelbuilder.analysis.run_comparison import FairRows, judge
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.updating import NO_FAIR_ROWS
from modelbuilder.engine.held_out import Truth
from modelbuilder.project.appending import appended_files
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.steps import Append
from modelbuilder.tasks.table.comparing.contestant import BLOCKS, Contestant, blocks_of_time, fair_rows
from modelbuilder.tasks.table.labelled import MAX_ROWS

Runs = tuple[Contestant, Contestant]
ENOUGH_NEW_ROWS = 30


def rows_in_project(runs: Runs) -> FairRows:
    found: list[FairRows] = []
    for rows in _candidates(runs):
        if len(rows.sides[0].predicted) >= ENOUGH_NEW_ROWS:
            return rows
        found.append(rows)
    if not found:
        raise NO_FAIR_ROWS.error(first=runs[0].run.name, second=runs[1].run.name, why=_why_none(runs))
    return max(found, key=lambda rows: len(rows.sides[0].predicted))


def _candidates(runs: Runs) -> Iterator[FairRows]:
    differ = runs[0].run.data_hash != runs[1].run.data_hash
    # If the later run goes on from the earlier, all that only the earlier had is rows that have been replaced.
    orders = [runs, *([] if _goes_on_from(runs[1], runs[0]) else [runs[::-1]])] if differ else []
    ways = [*(partial(_new_rows, runs, *order) for order in orders), partial(_held_out_by_both, runs)]
    for way in ways + [partial(_new_rows, runs, *runs, with_kin=True)] * differ:
        with suppress(Error):  # The data may be gone, or lack a column that the other model needs.
            if rows := way():
                yield rows


def _why_none(runs: Runs) -> str:
    if not _validated_alike(runs):
        return "they were validated in different ways"
    if any(each.evaluated.data_problems() for each in runs):
        return "the data that they were trained on is gone or has changed"
    return "no row that one held out is new to the other"


def _new_rows(runs: Runs, older: Contestant, newer: Contestant, with_kin: bool = False) -> FairRows | None:
    """Return the rows that `newer` held out and that `older` never had, nor a twin of.

    Only `with_kin` do they include new versions of its rows, and further rows of its subjects.
    """
    dataset, evaluated = newer.evaluated.dataset(), newer.evaluated
    values = _inputs_for(older, newer)
    rows = len(evaluated.rows)
    twins = older.seen.input_matches(older.predictor.graph.rules, values) if older.seen else None
    if _goes_on_from(newer, older):
        own, had = older.evaluated.dataset(), len(appended_files(older.run.settings))
        known = np.concatenate([own.row_numbers, *(part.revised for part in dataset.parts[had:] if not with_kin)])
        old = np.isin(evaluated.row_numbers, known)
        if older.seen and twins is not None and older.seen.inputs_beyond_chance(twins[~old].sum(), (~old).sum()):
            old |= twins
    elif twins is not None:
        old = twins
    else:
        return None
    units, new = evaluated.truth.units, ~old
    # Its own predictions had no help from a row's twins either.
    if units is not None and not (newer.run.by_time or with_kin):
        new &= ~np.isin(units, units[old])
    left_out, folds = rows - int(old.sum() + new.sum()), evaluated.folds
    # By time, a fold is predicted from what came before it. If it holds old rows, that is less than `older` had.
    after_the_old = new & ~np.isin(folds, folds[old])
    behind_in_time = newer.run.by_time and after_the_old.sum() < ENOUGH_NEW_ROWS
    new = after_the_old if newer.run.by_time and not behind_in_time else new
    positions = np.flatnonzero(new)[:: 1 + int(new.sum()) // MAX_ROWS]
    if not len(positions):
        return None
    by_older = older.predict({name: each[positions] for name, each in values.items()}, len(positions))
    predicted = [by_older if each is older else np.asarray(evaluated.predicted)[positions] for each in runs]
    basis = _basis(older.run.name, newer.run.name, behind_in_time, with_kin, left_out)
    found = _rows_of(runs, newer, positions, predicted, basis)
    if behind_in_time or with_kin:
        return replace(found, handicapped=newer.run.id)
    learnt_from = newer.run.rows_used - rows / len(np.unique(folds))
    if learnt_from < older.run.rows_used and (winner := judge(found).better) and winner.id == older.run.id:
        return _held_out_by_both(runs) or found  # Its lead may be only that of more rows. There, both had a part.
    return found


def _basis(older: str, newer: str, behind_in_time: bool, with_kin: bool, left_out: int) -> str:
    words = f"These rows are new to {older}"
    words += ", but it has trained on other rows of the same subjects. " if with_kin else ". "
    words += f"{newer} answers as in its validation, without having seen the row"
    if behind_in_time:
        words += f", nor the latest rows that {older} had. Its final model has learnt from them all."
    else:
        words += ". Its final model has learnt from more rows, and may do a little better."
    return words + f" Left out are {left_out:,} that belong with rows that {older} trained on." * bool(left_out)


def _inputs_for(older: Contestant, newer: Contestant) -> dict[str, Any]:
    """Return the older model's inputs for the newer run's held-out rows, made by the older run's own steps."""
    before, now = older.run.settings, newer.run.settings
    steps = [step for step in now.steps if isinstance(step, Append)]
    tables = {key: now.sources[key] for step in steps for key in step.tables}
    related = {step.name: now.sources[step.table] for step in now.joins}  # Older ones may lack the new rows' keys.
    tables |= {step.table: related[step.name] for step in before.joins if step.name in related}
    settings = before.with_steps([*steps, *(step for step in before.steps if not isinstance(step, Append))], tables)
    for key in settings.step_tables:
        (newer if key in tables else older).evaluated.require_reach(settings.sources[key])
    dataset = prepared_dataset(settings.model_copy(update={"source": now.source}))
    rows = dataset.row_numbers.searchsorted(newer.evaluated.row_numbers).clip(max=dataset.rows - 1)
    if not np.array_equal(dataset.row_numbers[rows], newer.evaluated.row_numbers):
        raise NO_FAIR_ROWS.error(first=older.run.name, second=newer.run.name, why="they read the data differently")
    columns = {rule.name: as_trained(dataset.column(rule.name), rule) for rule in older.predictor.graph.rules}
    return {
        name: np.asarray(each.values(rows), float if each.kind == "number" else object)
        for name, each in columns.items()
    }


def _goes_on_from(newer: Contestant, older: Contestant) -> bool:
    """Return whether the newer run's files are the older's and perhaps more, so that row numbers mean the same."""
    before, now = appended_files(older.run.settings), appended_files(newer.run.settings)
    same_files = older.run.settings.source == newer.run.settings.source and now[: len(before)] == before
    return same_files and not (older.evaluated.data_problems() or newer.evaluated.data_problems())


def _held_out_by_both(runs: Runs) -> FairRows | None:
    first, second = runs
    same_data = first.run.data_hash == second.run.data_hash and _table(first.run) == _table(second.run)
    if not _validated_alike(runs):
        return None  # The easier split would flatter its run.
    if not (same_data or _goes_on_from(second, first) or _goes_on_from(first, second)):
        return None
    _, in_first, in_second = np.intersect1d(*(each.evaluated.row_numbers for each in runs), return_indices=True)  # type: ignore[call-overload]
    if not len(in_first):
        return None
    predicted = [np.asarray(first.evaluated.predicted)[in_first], np.asarray(second.evaluated.predicted)[in_second]]
    basis = "Both runs held these rows out in validation, so each was predicted by models that had not trained on it."
    return _rows_of(runs, second, in_second, predicted, basis)


def _table(run: RunRecord) -> object:
    """Return which table of its file a run read, and with what added."""
    source = run.settings.source
    own = source and (source.table, source.query, source.table_columns, run.data_format.get("sheet"))
    return own, [each.model_copy(update={"path": None}) for each, _ in appended_files(run.settings)]


def _validated_alike(runs: Runs) -> bool:
    """By time, they must also have stopped learning at the same rows, or the one that came closer is flattered."""
    first, second = (each.evaluated.target.held for each in runs)
    same_cuts = np.array_equal(first.row_numbers, second.row_numbers) and np.array_equal(first.folds, second.folds)
    return _validation(runs[0].run) == _validation(runs[1].run) and (same_cuts or not runs[0].run.by_time)


def _validation(run: RunRecord) -> object:
    """Return what a run's validation keeps apart."""
    found = {each.column or each.kind for each in run.dependence if each.cautious and not each.is_drift}
    return run.by_time, found.union(run.settings.columns_for("group"))


def _rows_of(runs: Runs, owner: Contestant, positions: np.ndarray, predicted: list[np.ndarray], basis: str) -> FairRows:
    """Return these of the owner's held-out rows."""
    evaluated, held = owner.evaluated, owner.evaluated.truth
    units = None if held.units is None else held.units[positions]
    if owner.run.by_time and units is not None and len(np.unique(units)) < BLOCKS:
        units = blocks_of_time(np.argsort(np.argsort(units, kind="stable")))  # So few blocks could show nothing.
    truth = Truth(owner.held_out_labels()[positions], held.shares[positions], units, _amounts(owner, positions))
    places, cells = {"Row": evaluated.row_numbers[positions]}, {}
    if not evaluated.data_problems():
        dataset, rows = evaluated.dataset(), evaluated.rows[positions]
        cells = {column.name: np.array(column.cells(rows), object) for column in dataset.columns}
        places = _in_own_files(places["Row"], dataset) if dataset.parts else places
    return fair_rows(runs, predicted, truth, basis, places, cells)


def _amounts(owner: Contestant, positions: np.ndarray) -> np.ndarray | None:
    """Return these held-out rows' values in the gain column that the comparison goes by, if they can be had."""
    evaluated, name = owner.evaluated, owner.target.record.gain_column
    if name == owner.run.gain_column and evaluated.truth.amounts is not None:
        return evaluated.truth.amounts[positions]
    column = evaluated.dataset().find(name) if name and not evaluated.data_problems() else None
    return column.numbers(evaluated.rows[positions]) if column else None


def _in_own_files(numbers: np.ndarray, dataset: Dataset) -> dict[str, np.ndarray]:
    offsets = np.array([0, *(part.offset for part in dataset.parts)])
    names = np.array(["The first file", *(part.name for part in dataset.parts)], object)
    places = offsets.searchsorted(numbers) - 1
    return {"File": names[places], "Row": numbers - offsets[places]}

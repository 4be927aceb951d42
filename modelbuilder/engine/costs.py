"""Keeps a rule of money in step across a project: its gain column's values, and the other runs that it holds for."""

from collections.abc import Callable

import numpy as np

from modelbuilder.diagnostics import Error
from modelbuilder.engine.records import up_to_date
from modelbuilder.engine.stored_run import StoredRun, amounts_group
from modelbuilder.engine.task import ArrayGroups
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.store import ProjectStore

ColumnReader = Callable[[RunRecord, str, np.ndarray], np.ndarray]  # It gives an input's numbers in these rows.


def load_amounts(run: StoredRun, read: ColumnReader) -> ArrayGroups:
    """Give the held-out rows their values in the gain column. Return what is to be saved, so as to outlive the data."""
    if (column := run.record.gain_column) is None:
        return {}
    stored = run.arrays(amounts_group(column))
    run.held.amounts = stored["values"] if stored else read(run.record, column, run.held.rows)
    return {} if stored else {amounts_group(column): {"values": run.held.amounts}}


def share_costs(project: ProjectStore, source: RunRecord, read: ColumnReader) -> list[str]:
    """Give the other runs for the same label this one's costs, or none. Name those that they do not fit."""
    unfit = []
    for record in project.runs():
        if record.id == source.id or record.label != source.label or not record.models:
            continue
        if record.money is None and source.money is None:
            continue
        run, groups = StoredRun(project, record := up_to_date(project, record)), ArrayGroups()
        run.target_type.take_costs(record, source)
        try:
            groups = load_amounts(run, read)
        except Error:
            record.money = None
        unfit += [record.name] * (record.money != source.money)
        run.rescore(always=True)
        run.renew_findings()
        project.save_run(record, groups)
    return unfit

"""Jobs that look at the data."""

from functools import partial
from typing import Any

import numpy as np

from modelbuilder.data import profile
from modelbuilder.data.contents import NoRows
from modelbuilder.data.dataset import Dataset, choices_by_column, forget_dataset, load_dataset
from modelbuilder.data.examples import prepare_examples, scenario_to_suggest
from modelbuilder.data.sources import list_parts
from modelbuilder.data.suggest import role_of, suggest_label
from modelbuilder.features.pooling import plan_pooling
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.worker.job import Job


def warm(job: Job) -> dict[str, Any]:
    """Importing this module is the work."""
    return {}


def preview(job: Job, source: Source) -> dict[str, Any]:
    """The first rows, at once: names, cells, row_numbers and format."""
    if source.database:
        forget_dataset()  # Choosing a table again is the way to see what has changed in it.
    return profile.first_rows(source)


def parts(job: Job, source: Source) -> dict[str, Any]:
    return {"parts": list_parts(source)}


def remember_password(job: Job, database: str, password: str) -> dict[str, Any]:
    from modelbuilder.data.sources.database import remember_password  # SQLAlchemy is slow to import.

    remember_password(database, password)
    return {}


def inspect(job: Job, settings: Settings) -> dict[str, Any]:
    """A header without rows gives its format, together with an error."""
    try:
        dataset = _load(job, settings)
    except NoRows as problem:
        job.diagnose(problem.diagnostics[0])
        return {"rows": 0, "hash": None, "format": problem.format, "columns": []}
    for diagnostic in dataset.diagnostics:
        job.diagnose(diagnostic)
    choices = choices_by_column((column.name for column in dataset.columns), settings.columns)
    columns = [profile.describe(each) | {"role": role_of(each, choices[each.name])} for each in dataset.columns]
    return {"rows": dataset.rows, "hash": dataset.hash, "format": dataset.format, "columns": columns}


def require_columns(job: Job, settings: Settings, names: list[str]) -> dict[str, Any]:
    """Raises column-not-found, where a saved choice about an absent column is only warned of."""
    dataset = _load(job, settings)
    return {"names": [dataset.column(name).name for name in names]}


def rows(
    job: Job, settings: Settings, start: int = 0, count: int = 100, row_numbers: list[int] | None = None
) -> dict[str, Any]:
    """By position, or by the numbers that findings give."""
    dataset = _load(job, settings)
    if row_numbers is None:
        return profile.some_rows(dataset, np.arange(max(start, 0), min(start + count, dataset.rows)))
    return profile.numbered_rows(dataset, row_numbers)


def suggest(job: Job, settings: Settings) -> dict[str, Any]:
    """The label unless one is chosen, and the scenario for it."""
    dataset = _load(job, settings)
    label = dataset.column(settings.label) if settings.label is not None else suggest_label(dataset)
    scenario, why = scenario_to_suggest(dataset, settings, label)
    return {"label": label.name, "scenario": scenario.name, "why": why}


def check(job: Job, settings: Settings) -> dict[str, Any]:
    dataset = _load(job, settings)
    job.progress(None, "Checking the data")
    examples = prepare_examples(dataset, settings)
    for diagnostic in (*examples.diagnostics, *plan_pooling(examples, settings).findings):
        job.diagnose(diagnostic)
    result = {
        "scenario": examples.scenario.name,
        "label": examples.label.name,
        "rows_used": len(examples.rows),
        "inputs": [column.name for column in examples.inputs],
    }
    return result if examples.classes is None else result | {"classes": examples.classes}


def _load(job: Job, settings: Settings) -> Dataset:
    return load_dataset(settings.source, settings.columns, partial(_report, job))


def _report(job: Job, fraction: float | None, activity: str) -> None:
    job.check_stop()
    job.progress(fraction, activity)

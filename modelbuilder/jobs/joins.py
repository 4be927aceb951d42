"""Shows what a join would come to, before it is part of the project."""

import math
from contextlib import suppress

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.preparing.joins.cut_off import is_dated
from modelbuilder.data.preparing.joins.tables import load_related
from modelbuilder.diagnostics import Error
from modelbuilder.engine.task import stoppable_progress
from modelbuilder.jobs.results.joins import JoinPreview, TableColumns
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.settings import Settings
from modelbuilder.project.steps import Join
from modelbuilder.worker.job import Job

_ROWS_LOOKED_AT, _VALUES_SHOWN = 200, 4


def preview(job: Job, settings: Settings, place: int) -> JoinPreview:
    """Try the step at `place`. If it fails, that is diagnosed, and the columns to choose from are still given."""
    step, progress = settings.steps[place], stoppable_progress(job)
    assert isinstance(step, Join)
    related = load_related(settings.sources[step.table], step.name, settings.source, progress, date=step.its_date)
    data = prepared_dataset(settings.with_steps([]), progress)
    with suppress(Error):  # A formula may need the join's own columns.
        data = prepared_dataset(settings.with_steps([each for each in settings.steps if each != step]), progress)
    result = JoinPreview(data=_columns(data), related=_columns(related))
    try:
        joined = prepared_dataset(settings, progress)
    except Error as problem:
        findings = list(problem.diagnostics)
    else:
        findings = [each for each in joined.diagnostics if each not in data.diagnostics]
        result.outcome = next(each for each in joined.joins if each.name == step.name)
        result.examples = [_examples(joined.column(name)) for name in result.outcome.columns]
    for finding in findings:
        job.diagnose(finding)
    return result


def _columns(table: Dataset) -> TableColumns:
    dates = [each.name for each in table.columns if is_dated(each)]
    return TableColumns(names=[each.name for each in table.columns], dates=dates)


def _examples(column: Column) -> list[str]:
    values = column.values(slice(_ROWS_LOOKED_AT))
    texts = values if isinstance(values, list) else [f"{each:.7g}" for each in values if not math.isnan(each)]
    return [shorten(text, 24) for text in dict.fromkeys(filter(None, texts))][:_VALUES_SHOWN]

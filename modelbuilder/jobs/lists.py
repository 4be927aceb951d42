"""Jobs behind the window's choices for a list. They look at the first rows of the file that it is to be made of."""

from contextlib import closing
from pathlib import Path

from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.preparing.joins.scoring import with_fresh_tables
from modelbuilder.engine.stored_run import open_run
from modelbuilder.engine.task import stoppable_progress, task_for
from modelbuilder.jobs.formulas import known_columns, preview_on
from modelbuilder.jobs.results.formulas import FormulaColumns, FormulaPreview
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.job import Job

_latest: list[tuple[object, Dataset]] = []  # Kept, because each keystroke in the formula asks again.


def columns(job: Job, project: Path, source: Source, join: list[Source | None], run: int | None) -> FormulaColumns:
    """List the columns that the condition may use: the file's, the derived ones and the outputs."""
    _latest.clear()
    return known_columns(_first_rows(job, project, source, join, run))


def preview(
    job: Job, project: Path, source: Source, join: list[Source | None], run: int | None, formula: str, name: str = ""
) -> FormulaPreview:
    return preview_on(_first_rows(job, project, source, join, run), formula, name)


def _first_rows(job: Job, project: Path, source: Source, join: list[Source | None], run: int | None) -> Dataset:
    if not _latest or _latest[0][0] != (project, source, join, run):
        with ProjectStore.open(project) as store:
            stored = open_run(store, run)
            task = task_for(stored.record.scenario)
            scorer = task.file_scorer(stored)
            maker = task.list_maker(stored, scorer.predictor)
        options = with_fresh_tables(scorer.predictor.schema.options_for_every_column, stored.record.settings, join)
        with closing(scorer.batches(source, options, "csv", stoppable_progress(job))) as batches:
            _latest[:] = [((project, source, join, run), maker.formula_columns(next(batches), source))]
    return _latest[0][1]

"""Scores a whole file. The scenario's task supplies the rows."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from modelbuilder.data.preparing.joins.scoring import with_fresh_tables
from modelbuilder.data.writers import check_table_output, format_of, table_writer
from modelbuilder.data.writers.columns import styled_predictions, with_blanks
from modelbuilder.engine.file_scorer import FileScore, ScoredBatch
from modelbuilder.engine.stored_run import open_run
from modelbuilder.engine.task import stoppable_progress, task_for
from modelbuilder.jobs.results.analysis import LabelledScore, ScoringResult
from modelbuilder.jobs.review_list import ReviewList
from modelbuilder.presentation.figures import Heading, Table
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.output import header_names
from modelbuilder.runtime.schema import Schema
from modelbuilder.scenarios.checking import checked_options
from modelbuilder.worker.job import Job

PREVIEW_ROWS, PREVIEW_INPUTS = 5, 30


def score_file(
    job: Job,
    project: Path,
    source: Source,
    out: Path,
    force: bool = False,
    run: int | None = None,
    preview: bool = False,
    options: dict[str, Any] | None = None,
    join: list[Source | None] | None = None,
) -> ScoringResult:
    """Write the predictions of the model in use. `options` holds the scenario's `predict_options`.

    `join` holds fresh related tables, in the order of the project's joins.
    """
    with ProjectStore.open(project) as store:
        stored = open_run(store, run)
        record, model = stored.record, stored.model()
        options = checked_options(stored.scenario, stored.scenario.predict_options, options or {})
        options = with_fresh_tables(options, record.settings, join or [])
        check_table_output(out, force, [*store.own_files(), *(each.path for each in (source, *(join or ())) if each)])
        job.progress(None, "Loading the model")
        scorer = task_for(record.scenario).file_scorer(stored)
    job.progress(None, "Reading the file")
    result = ScoringResult(out=out, model=model.name, rows=0, unscored=0, run=record.id, labelled=None)
    to_review = ReviewList(record)
    with ExitStack() as stack:
        batches, writer = scorer.batches(source, options, format_of(out), stoppable_progress(job)), None
        for batch in stack.enter_context(closing(batches)):
            if writer is None:
                names = header_names(list(batch.inputs), list(batch.predictions), len(batch.extra_cells))
                writer = stack.enter_context(table_writer(job, out, names, force, scorer.decimal))
                if preview:
                    result.preview = _preview(batch, names, scorer.predictor.schema)
            inputs = [batch.typed_inputs.get(name, cells) for name, cells in batch.inputs.items()]
            predictions = styled_predictions(batch.predictions, scorer.predictor.schema, record.label_style)
            writer.write([*inputs, *predictions.values(), *batch.extra_cells])
            to_review.add(batch, inputs, writer)
            result.rows += len(next(iter(batch.predictions.values())))
        job.check_stop()
    for finding in scorer.findings:
        job.diagnose(finding)
    result.unscored, result.labelled = scorer.unscored, _labelled(record, scorer.labelled) if scorer.labelled else None
    if decisions := to_review.counts():
        result.decisions = decisions
    return result


def _labelled(run: RunRecord, judged: FileScore) -> LabelledScore:
    score = judged.score
    figures: dict[str, Any] = {"score": score.value, "interval": score.interval, "baseline": score.baseline}
    return LabelledScore(metric=run.measure, run=run.id, rows=judged.rows, words=judged.words, **figures)


def _preview(batch: ScoredBatch, names: list[str], schema: Schema) -> Table:
    """Return the first rows, with one column of each output moved to the front."""
    headings, columns = [], []
    for output in schema.outputs:
        for name in [name for name in output.written_columns(every_column=True) if name in batch.predictions][:1]:
            style: Any = "text" if output.type == "string" else "number"
            headings.append(Heading(title=name, style="percent" if output.is_share else style))
            columns.append(with_blanks(batch.predictions[name][:PREVIEW_ROWS]))
    for name, cells in zip(names[:PREVIEW_INPUTS], batch.inputs.values(), strict=False):
        headings.append(Heading(title=name))
        columns.append([shorten(cell, 200) for cell in cells[:PREVIEW_ROWS]])
    return Table(title="The first rows", headings=headings, rows=[list(row) for row in zip(*columns, strict=True)])

"""Score a whole file, batch by batch."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from modelbuilder.analysis.drift import DriftWatch
from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.verdict import on_labelled_rows
from modelbuilder.analysis.writers import check_table_output, first_rows, is_parquet, table_writer
from modelbuilder.data.batches import read_batches
from modelbuilder.jobs.results.analysis import LabelledScore, ScoringResult
from modelbuilder.project.source import Source
from modelbuilder.runtime.output import extra_columns, output_columns, output_names
from modelbuilder.scenarios.checking import checked_options
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.tasks.table.labelled import LabelledRows, judging_rules
from modelbuilder.worker.job import Job

ROWS_IN_BATCH, VALUES_IN_BATCH = 20_480, 2_000_000


def score_file(
    job: Job,
    project: Path,
    source: Source,
    out: Path,
    probabilities: bool = False,
    force: bool = False,
    run: int | None = None,
    preview: bool = False,
    options: dict[str, Any] | None = None,
) -> ScoringResult:
    evaluated = open_evaluated(project, run)
    scenario = SCENARIOS[evaluated.record.scenario]
    options = checked_options(scenario, scenario.predict_options, options or {})
    probabilities = probabilities or options.get("probabilities", False)
    check_table_output(out, force, [*evaluated.own_files, source.path])
    job.progress(None, "Loading the model")
    with evaluated.stored() as stored:
        model, labelled = evaluated.graph(), LabelledRows(stored)
    drift = DriftWatch(evaluated.profile)
    job.progress(None, "Reading the file")
    size = min(ROWS_IN_BATCH, VALUES_IN_BATCH // (len(model.rules) + len(evaluated.classes)))
    training_delimiter = model.schema.dialect.get("delimiter")
    batches = read_batches(source, model.rules, judging_rules(evaluated.record), size, training_delimiter)
    names, done, unscored = output_names(batches.names, model.schema, probabilities, batches.most_extra_cells), 0, 0
    glimpse = {}
    with ExitStack() as stack:
        writer = stack.enter_context(table_writer(job, out, names, force, batches.format["decimal"]))
        stack.enter_context(batches.unchanged())
        typed = None
        if source.path and batches.format["type"] == "parquet" and is_parquet(out):
            from modelbuilder.analysis.typed_input import typed_rows

            typed = stack.enter_context(typed_rows(Path(source.path), batches.rows))
        for batch in batches:
            count = len(batch.row_numbers)
            outputs = model.run(batch.values, count, progress=partial(_report, job, done, batches.rows))
            predictions = list(output_columns(outputs, model.schema, probabilities, batch.scored).values())
            own = typed.take(count) if typed else {}
            inputs = [own[name] if name in own else batch.cells[name] for name in batches.names]
            extra = extra_columns(batch.extra_cells, batches.most_extra_cells, batches.format["delimiter"] or ",")
            writer.write([*inputs, *predictions, *extra])
            if preview and not done:
                glimpse["preview"] = first_rows(names, list(batch.cells.values()), predictions)
            values = batch.only_scored(batch.values)
            drift.add(values)
            labelled.add(values, batch.only_scored(outputs), batch.row_numbers[batch.scored])
            done += count
            unscored += int((~batch.scored).sum())
        job.check_stop()
    for diagnostic in filter(None, [*batches.diagnostics, drift.warning(), *labelled.findings()]):
        job.diagnose(diagnostic)
    judged = labelled.score()
    score = LabelledScore(**on_labelled_rows(evaluated, judged)) if judged else None
    name, run = evaluated.model.name, evaluated.record.id
    return ScoringResult(out=out, model=name, rows=done, unscored=unscored, run=run, labelled=score, **glimpse)


def _report(job: Job, before: int, total: int, done: int) -> None:
    job.check_stop()
    job.progress((before + done) / total, "Predicting")

"""Score a whole file, batch by batch."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from modelbuilder.analysis.drift import DriftWatch
from modelbuilder.analysis.evidence import open_evidence
from modelbuilder.analysis.verdict import on_labelled_rows
from modelbuilder.analysis.writers import check_table_output, first_rows, is_parquet, table_writer
from modelbuilder.data.batches import read_batches
from modelbuilder.engine.labelled import judging_rules
from modelbuilder.project.source import Source
from modelbuilder.runtime.output import output_columns, output_names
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
) -> dict[str, Any]:
    """Answers with `out`, `rows`, `model`, and `labelled`: the score on the file's own labels, if it has any."""
    evidence = open_evidence(project, run)
    check_table_output(out, force, [*evidence.own_files, source.path])
    job.progress(None, "Loading the model")
    with evidence.stored() as stored:
        model, labelled = evidence.graph(), stored.labelled_rows()
    drift = DriftWatch(evidence.profile)
    job.progress(None, "Reading the file")
    size = min(ROWS_IN_BATCH, VALUES_IN_BATCH // (len(model.rules) + len(evidence.classes)))
    batches = read_batches(source, model.rules, judging_rules(evidence.record), size)
    names, done = output_names(batches.names, model.schema, probabilities), 0
    answer: dict[str, Any] = {"out": out, "rows": batches.rows, "model": evidence.model.name}
    with ExitStack() as stack:
        writer = stack.enter_context(table_writer(job, out, names, force, batches.format["decimal"]))
        typed = None
        if source.path and batches.format["type"] == "parquet" and is_parquet(out):
            from modelbuilder.analysis.typed_input import typed_rows

            typed = stack.enter_context(typed_rows(Path(source.path), batches.rows))
        for batch in batches:
            count = len(batch.row_numbers)
            outputs = model.run(batch.values, count, progress=partial(_report, job, done, batches.rows))
            predictions = list(output_columns(outputs, model.schema, probabilities).values())
            own = typed.take(count) if typed else {}
            writer.write([*(own[name] if name in own else batch.cells[name] for name in batches.names), *predictions])
            if preview and not done:
                answer["preview"] = first_rows(names, list(batch.cells.values()), predictions)
            values = batch.only_scored(batch.values)
            drift.add(values)
            labelled.add(values, batch.only_scored(outputs), batch.row_numbers[batch.scored])
            done += count
        job.check_stop()
    for diagnostic in filter(None, [*batches.diagnostics, drift.warning(), *labelled.findings()]):
        job.diagnose(diagnostic)
    judged = labelled.judgement()
    return answer | {"run": evidence.record.id, "labelled": judged and on_labelled_rows(evidence, judged)}


def _report(job: Job, before: int, total: int, done: int) -> None:
    job.check_stop()
    job.progress((before + done) / total, "Predicting")

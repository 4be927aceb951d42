"""Score a whole file, batch by batch."""

from functools import partial
from pathlib import Path
from typing import Any

from modelbuilder.analysis.drift import DriftWatch
from modelbuilder.analysis.evidence import open_evidence
from modelbuilder.analysis.labelled import LabelledRows
from modelbuilder.analysis.writers import check_table_output, first_rows, table_writer
from modelbuilder.data.batches import read_batches
from modelbuilder.project.source import Source
from modelbuilder.runtime.output import output_columns, output_names
from modelbuilder.worker.job import Job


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
    model, labelled = evidence.graph(), LabelledRows(evidence.record, evidence.model)
    inputs = [rule.name for rule in model.rules]
    drift = DriftWatch(evidence.profile, inputs)
    job.progress(None, "Reading the file")
    batches = read_batches(source, model.rules, [labelled.rule])
    names, rows = output_names(batches.names, model.schema, probabilities), 0
    answer: dict[str, Any] = {"out": out, "model": evidence.model.name}
    with table_writer(job, out, names, force, batches.format.get("decimal") or ".") as writer:
        done = 0.0
        for batch in batches:
            count = len(batch.row_numbers)
            outputs = model.run(batch.values, count, progress=partial(_report, job, done, batch.fraction, count))
            predictions = output_columns(outputs, model.schema, probabilities)
            columns = [*(batch.cells[name] for name in batches.names), *predictions.values()]
            writer.write(columns)
            if preview and not rows:
                answer["preview"] = first_rows(names, columns, len(predictions))
            drift.add(batch.values)
            if evidence.record.label in batch.values:
                labelled.add(batch.values[evidence.record.label], outputs, batch.row_numbers)
            rows, done = rows + count, batch.fraction
        job.check_stop()
    for diagnostic in filter(None, [*batches.diagnostics, drift.warning(), labelled.note()]):
        job.diagnose(diagnostic)
    return answer | {"rows": rows, "labelled": labelled.result()}


def _report(job: Job, start: float, end: float, count: int, done: int) -> None:
    job.check_stop()
    job.progress(start + (end - start) * done / max(count, 1), "Predicting")

"""Carries out a scenario's own command, such as `forecast`."""

from pathlib import Path
from typing import Any

from modelbuilder.data.writers import check_table_output, table_writer
from modelbuilder.engine.answerer import AnswerTable, answerer_for
from modelbuilder.engine.stored_run import open_run
from modelbuilder.engine.task import stoppable_progress
from modelbuilder.jobs.results import AnswerResult
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.checking import checked_options
from modelbuilder.scenarios.registry import own_commands
from modelbuilder.worker.job import Job


def write(
    job: Job,
    project: Path,
    command: str,
    out: Path,
    force: bool = False,
    run: int | None = None,
    tables: dict[str, Source] | None = None,
    options: dict[str, Any] | None = None,
) -> AnswerResult:
    """Write the table that the model in use answers with."""
    answer, record = answer_for_file(job, project, command, out, force, run, tables or {}, options or {})
    return write_answer(job, answer, out, force, record)


def answer_for_file(
    job: Job,
    project: Path,
    command: str,
    out: Path,
    force: bool,
    run: int | None,
    tables: dict[str, Source],
    options: dict[str, Any],
) -> tuple[AnswerTable, RunRecord]:
    """Return the answer and its run, having first made sure that the output may be written."""
    with ProjectStore.open(project) as store:
        stored = open_run(store, run)
        check_table_output(out, force, [*store.own_files(), *(each.path for each in tables.values())])
        job.progress(None, "Loading the model")
        answerer = answerer_for(stored, command)
    job.progress(None, "Predicting")
    answerer.progress = stoppable_progress(job)
    checked = checked_options(stored.scenario, own_commands()[command].options, options)
    return answerer.answer(tables, checked), stored.record


def write_answer(job: Job, answer: AnswerTable, out: Path, force: bool, run: RunRecord) -> AnswerResult:
    for finding in answer.findings:
        job.diagnose(finding)
    job.check_stop()
    with table_writer(job, out, list(answer.columns), force) as writer:
        writer.write(list(answer.columns.values()))
    model = run.model()
    return AnswerResult(out=out, rows=answer.rows, model=model.name if model else "", run=run.id, words=answer.words)

"""Writes a run's report."""

from collections.abc import Sequence
from pathlib import Path

from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.pdf import pdf_of
from modelbuilder.analysis.report import render_report
from modelbuilder.jobs.results import WrittenFile
from modelbuilder.project.outputs.files import check_output, whole_file
from modelbuilder.worker.job import Job


def write(
    job: Job,
    project: Path,
    out: Path,
    force: bool = False,
    run: int | None = None,
    connect: bool = False,
    by: Sequence[str] = (),
) -> WrittenFile:
    """Write HTML or, if the name ends so, PDF. It has scores for the groups of each column in `by`."""
    evaluated = open_evaluated(project, run, connect)
    check_output(out, force, evaluated.own_files)
    with whole_file(out, force, job.staging) as draft:
        html = render_report(job, evaluated, by)
        draft.write_bytes(pdf_of(job, html) if out.suffix.lower() == ".pdf" else html.encode("utf-8", "replace"))
    for problem in evaluated.data_problems():
        job.diagnose(problem)
    return WrittenFile(out=out)

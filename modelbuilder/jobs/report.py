"""Writes a run's report."""

from pathlib import Path

from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.report import render_report
from modelbuilder.jobs.results import WrittenFile
from modelbuilder.project.outputs.files import check_output, whole_file
from modelbuilder.worker.job import Job


def write(
    job: Job, project: Path, out: Path, force: bool = False, run: int | None = None, connect: bool = False
) -> WrittenFile:
    evaluated = open_evaluated(project, run, connect)
    check_output(out, force, evaluated.own_files)
    with whole_file(out, force, job.staging) as draft:
        draft.write_text(render_report(job, evaluated), encoding="utf-8", errors="replace", newline="\n")
    for problem in evaluated.data_problems():
        job.diagnose(problem)
    return WrittenFile(out=out)

"""Write a run's report."""

from pathlib import Path
from typing import Any

from modelbuilder.analysis.evidence import open_evidence
from modelbuilder.analysis.report import render_report
from modelbuilder.project.outputs import check_output, whole_file
from modelbuilder.worker.job import Job


def write(
    job: Job, project: Path, out: Path, force: bool = False, run: int | None = None, connect: bool = False
) -> dict[str, Any]:
    evidence = open_evidence(project, run, connect)
    check_output(out, force, evidence.own_files)
    with whole_file(out, force, job.staging) as draft:
        draft.write_text(render_report(job, evidence), encoding="utf-8", errors="replace", newline="\n")
    for problem in evidence.data_problems():
        job.diagnose(problem)
    return {"out": out}

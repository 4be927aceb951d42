"""Export a model."""

from pathlib import Path

from modelbuilder.export.formats import export_files
from modelbuilder.export.manifest import earlier_export
from modelbuilder.export.subject import load_subject
from modelbuilder.export.verify import real_rows, verify
from modelbuilder.jobs.results import ExportResult, ExportVerification
from modelbuilder.project.output_folders import whole_folder
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.checking import require_among
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.worker.client import Worker
from modelbuilder.worker.job import Job


def write(
    job: Job,
    project: Path,
    format: str,
    out: Path,
    force: bool = False,
    run: int | None = None,
    model: str | None = None,
) -> ExportResult:
    """By default the model in use, of the current run."""
    with (
        ProjectStore.open(project) as store,
        whole_folder(out, force, job.staging, earlier_export(out), store.own_files(), job.diagnose) as draft,
        Worker() as worker,
    ):
        offered = SCENARIOS[store.run(run).scenario].export_formats
        require_among([each.name for each in offered], format, "the format")
        worker.start()
        job.progress(0.05, "Assembling the model")
        subject = load_subject(store, run, model)
        for finding in subject.findings:
            job.diagnose(finding)
        job.check_stop()
        job.progress(0.4, "Writing the files")
        files = export_files(subject, format)
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        job.progress(0.6, "Checking the export in a new process")
        real = real_rows(subject, store.folder, format)
        job.check_stop()
        verification = ExportVerification(**verify(worker, draft, format, subject, real))
        job.check_stop()
    return ExportResult(out=out, format=format, files=sorted(files), verification=verification)

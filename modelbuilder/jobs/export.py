"""Exports a model."""

from pathlib import Path

from modelbuilder.engine.stored_run import open_run
from modelbuilder.export.exported_model import ExportedModel
from modelbuilder.export.formats import export_files, require_offered
from modelbuilder.export.manifest import earlier_export
from modelbuilder.export.verify import real_rows, verify
from modelbuilder.jobs.results import ExportResult, ExportVerification
from modelbuilder.project.outputs.folders import whole_folder
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.client import Worker
from modelbuilder.worker.job import Job


def write(
    job: Job,
    project: Path,
    format: str | None,
    out: Path,
    force: bool = False,
    run: int | None = None,
    model: str | None = None,
) -> ExportResult:
    """Write and check an export, by default of the current run's model in use, in its scenario's first format."""
    with (
        ProjectStore.open(project) as store,
        whole_folder(out, force, job.staging, earlier_export(out), store.own_files(), job.diagnose) as draft,
        Worker() as worker,
    ):
        stored = open_run(store, run)
        format = stored.scenario.export_formats[0].name if format is None else format
        require_offered(stored.scenario, format)
        worker.start()
        job.progress(0.05, "Assembling the model")
        exported = ExportedModel(stored, model)
        for finding in exported.contents.findings:
            job.diagnose(finding)
        job.check_stop()
        job.progress(0.4, "Writing the files")
        files = export_files(exported, format)
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        job.progress(0.6, "Checking the export in a new process")
        real = real_rows(exported, format)
        job.check_stop()
        verification = ExportVerification(**verify(worker, draft, format, exported, real))
        job.check_stop()
    return ExportResult(out=out, format=format, files=sorted(files), verification=verification)

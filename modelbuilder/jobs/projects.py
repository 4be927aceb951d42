"""Jobs that create, open and change projects. Those that change one return its new state."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND
from modelbuilder.diagnostics.catalogue.projects import PROJECT_UPGRADED
from modelbuilder.engine.records import up_to_date
from modelbuilder.jobs import results
from modelbuilder.jobs.copies import check_copyable, renew_copies
from modelbuilder.jobs.results import ProjectState
from modelbuilder.project import data_links, recovery
from modelbuilder.project.data_status import data_changed, out_of_reach
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from modelbuilder.project.trust import trust_lines
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.worker.job import Job


def create(
    job: Job, path: Path | None, settings: Settings, force: bool = False, imported: dict[str, Any] | None = None
) -> ProjectState:
    """Make a project, which is unnamed if there is no path. `imported` comes from `import_mbconfig`."""
    with ProjectStore.create(path or recovery.new_path(), settings, force, job.staging) as store:
        if imported:
            store.save_document("imported", imported)
        return _state(store)


def open(job: Job, project: Path) -> ProjectState:
    """Read the project, but never its data."""
    with ProjectStore.open(project) as store:
        store.database.check()
        state = _state(store)
        source = state.settings.source
        if source and (problem := out_of_reach(source, store.folder)):
            job.diagnose(problem)
        return state


def save(job: Job, project: Path, settings: Settings, view: dict[str, Any] | None = None) -> None:
    """Save the settings, and whatever `view` the window wants back when it reopens the project."""
    with _changing(job, project) as store, _choosing_data(job, store):
        store.save_settings(settings)
        if view is not None:
            store.save_document("view", view)


def show(job: Job, project: Path) -> results.ProjectSummary:
    with ProjectStore.open(project) as store:
        store.database.check()
        runs = store.runs()
        settings, outlines = store.settings(), [_outline(up_to_date(store, run)) for run in runs]
        if not any(run.models for run in runs):
            return results.ProjectSummary(settings=settings, runs=outlines, model=None, trials=[])
        run = up_to_date(store, store.run())
        model = run.model()
        for problem in filter(None, [*run.findings, _data_problem(store, run)]):
            job.diagnose(problem)
    return results.ProjectSummary(
        settings=settings,
        runs=outlines,
        run=run.id,
        run_name=run.name,
        model=model,
        trust=trust_lines(run, model) if model else [],
        learning_curve=run.learning_curve,
        models=run.models,
        trials=run.trials,
        dependence=run.dependence,
        metric=run.measure,
        **run.model_dump(include={"scenario", "label", "rows_used", "validation"}),
        **SCENARIOS[run.scenario].describe_run(run).as_fields(),
        **_workload(project, run),
        breakdown=_breakdown(job, project, run) if model else None,
    )


def _breakdown(job: Job, project: Path, run: RunRecord) -> results.Breakdown | None:
    if not (name := SCENARIOS[run.scenario].breakdown):
        return None
    from modelbuilder.analysis.evaluated import open_evaluated
    from modelbuilder.analysis.views import ViewRequest, compute_view, view_kind

    evaluated = open_evaluated(project, run.id)
    view = compute_view(evaluated, view_kind(evaluated, name), ViewRequest(job, public=True))
    return results.Breakdown(words=view.words, note=view.note, table=view.table)


def _workload(project: Path, run: RunRecord) -> dict[str, Any]:
    if run.review is None:
        return {}
    from modelbuilder.analysis.evaluated import open_evaluated  # Late, since most projects need no arrays to be shown.

    return {"workload": open_evaluated(project, run.id).workload()}


def save_as(job: Job, project: Path, path: Path, force: bool = False) -> ProjectState:
    """Copy the project, and return the state of the copy."""
    with ProjectStore.open(project) as store:
        store.save_as(path, force, job.staging)
    with ProjectStore.open(path) as store:
        return _state(store)


def discard(job: Job, project: Path, saved: bool = False) -> None:
    """Delete an unnamed project, once its lock is released. `saved` says that it lives on under a name."""
    recovery.discard(project, saved)


def recoverable(job: Job) -> results.RecoverableResult:
    """List the unnamed projects that a window left behind."""
    found = []
    for path in recovery.abandoned():
        with suppress(Error, OSError), ProjectStore.open(path) as store:
            source = store.settings().source
            data = (Path(source.path).name if source.path else source.table) if source else None
            modified = datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(timespec="seconds")
            found.append(results.AbandonedProject(project=path, data=data, modified=modified, runs=len(store.runs())))
    return results.RecoverableResult(projects=found)


def choose(
    job: Job, project: Path, run: int | None = None, model: str | None = None, connect: bool = False, **rule: Any
) -> ProjectState:
    """Use another model, or change the rule of decision. What is not given stays as it is."""
    from modelbuilder.engine import choices

    def read(record: RunRecord, column: str, rows: Any) -> Any:
        from modelbuilder.analysis.evaluated import open_evaluated

        evaluated = open_evaluated(project, record.id, connect and record.settings.source == own.settings.source)
        return next(each for each in evaluated.inputs() if each.name == column).numbers(rows)

    with _changing(job, project) as store:
        own = up_to_date(store, store.run(run))
        for finding in choices.choose(store, own, model, read, **rule):
            job.diagnose(finding)
        return _state(store)


def rename_run(job: Job, project: Path, run: int, name: str) -> ProjectState:
    with _changing(job, project) as store:
        with store.transaction(write=True):
            record = store.run(run)
            record.name = " ".join(name.split()) or record.name
            store.save_run(record)
        return _state(store)


def restore_run(job: Job, project: Path, run: int) -> ProjectState:
    """Make a run the current one, with its settings. A link that has since been mended is not broken again."""
    with _changing(job, project) as store:
        with _choosing_data(job, store):
            settings, source = store.run(run).settings, store.settings().source
            if source and settings.source and data_links.availability(settings.source, store.folder) == "missing":
                settings = settings.patched({"source": {"path": source.path or settings.source.path}})
            # Labels are work and not a choice, so those given since the run stay.
            now = store.settings()
            store.save_settings(settings.model_copy(update={"labels": now.labels, "drawn": now.drawn}))
            store.save_document("current_run", run)
        return _state(store)


def delete_run(job: Job, project: Path, run: int) -> ProjectState:
    with _changing(job, project) as store:
        store.delete_run(run)
        return _state(store)


def drop_weights(job: Job, project: Path) -> ProjectState:
    """Keep the winner and the user's choice of each run. Other trials keep their scores, and lose their models."""
    with _changing(job, project) as store:
        before = project.stat().st_size
        with store.transaction(write=True):
            for run in store.runs():
                if run.status != "running":  # A killed run's blend is still to be made from its trials.
                    _drop_unneeded_weights(store, run)
        return _state(store).model_copy(update={"bytes_before": before})


def embed(job: Job, project: Path, embedded: bool) -> ProjectState:
    with _changing(job, project) as store:
        if embedded:
            check_copyable(store)
        job.progress(None, "Copying the data" if embedded else "Removing the copy of the data")
        with store.transaction(write=True):
            store.keep_data(embedded)
            renew_copies(job, store)
        return _state(store)


def relink(job: Job, project: Path, path: Path) -> ProjectState:
    """Point the settings, and the runs that shared their link, at the data's new place."""
    if data_links.path_availability(path, path.parent) == "missing":
        raise FILE_NOT_FOUND.error(path=path)
    with _changing(job, project) as store:
        with _choosing_data(job, store):
            settings, patch = store.settings(), {"source": {"path": str(path.absolute()), "database": None}}
            old = settings.source.path if settings.source else None
            runs = [run for run in store.runs() if old and run.settings.source and run.settings.source.path == old]

            def moved(before: Settings) -> Settings:
                beside = [step.table for step in before.joins if old and before.sources[step.table].path == old]
                return before.patched(patch | {"sources": dict.fromkeys(beside, patch["source"])})

            store.save_settings(moved(settings))
            for run in runs:
                run.settings = moved(run.settings)
                store.save_run(run)
        return _state(store)


def import_mbconfig(job: Job, path: Path) -> results.ImportResult:
    """Return the settings and the earlier result, for `create`. Whatever did not carry over is diagnosed."""
    from modelbuilder.data.interpreting.dataset import load_dataset
    from modelbuilder.project.mbconfig import Mbconfig

    config = Mbconfig(path)
    source, kinds = config.source(), None
    if source and (problem := out_of_reach(source, path.absolute().parent)):
        job.diagnose(problem)
    elif source:
        job.progress(None, "Reading the data")
        with suppress(Error):  # The data's own page says what is wrong with it.
            dataset = load_dataset(source)
            kinds = {column.name: column.kind for column in dataset.columns}
            config.compare_format(dataset.format)
    settings = config.settings(source, kinds)
    for note in config.notes:
        job.diagnose(note)
    return results.ImportResult(settings=settings, imported=config.earlier_result())


@contextmanager
def _changing(job: Job, project: Path) -> Iterator[ProjectStore]:
    with ProjectStore.open(project, write=True) as store:
        yield store
        if store.database.backup:
            job.diagnose(PROJECT_UPGRADED(backup=store.database.backup.name))


@contextmanager
def _choosing_data(job: Job, store: ProjectStore) -> Iterator[None]:
    """Copy only the data that this block chooses: a project from elsewhere may link to any of the user's files."""
    with store.transaction(write=True):
        before = data_links.data_sources(store.settings())
        yield
        renew_copies(job, store, unchanged=before, skip_unreadable=True)


def _drop_unneeded_weights(store: ProjectStore, run: RunRecord) -> None:
    kept = [model for model in run.models if model.id in (run.winner, run.chosen)]
    needed = {trial_id for model in kept for trial_id in model.members}
    needed |= {base for trial_id in needed if (base := run.trial(trial_id).builds_on)}
    run.models = [model for model in run.models if model.members.keys() <= needed]
    # A blend's held-out predictions also draw on trials that it did not take in the end.
    consulted = {trial_id for model in run.models for mix in model.crossfit for trial_id in mix}
    groups = []
    for trial in run.trials:
        if trial.id not in needed:
            trial.has_weights = False
            groups.append(f"weights/{trial.id}")
        if trial.id not in needed | consulted:
            groups.append(f"scores/{trial.id}")
    store.save_run(run, {group: {} for group in groups})


def _state(store: ProjectStore) -> ProjectState:
    settings, runs = store.settings(), store.runs()
    current = store.run().id if any(run.models for run in runs) else None
    return ProjectState(
        project=store.path,
        unnamed=recovery.is_unnamed(store.path),
        bytes=store.path.stat().st_size,
        settings=settings,
        runs=[up_to_date(store, run) for run in runs],
        current=current,
        data=data_links.availability(settings.source, store.folder) if settings.source else None,
        embedded=store.keeps_data(),
        view=store.document("view", {}),
        imported=store.document("imported"),
    )


def _data_problem(store: ProjectStore, run: RunRecord) -> Diagnostic | None:
    """Return the finding that the run's data is out of reach or has changed, if it is so."""
    source = run.settings.source
    if source is None:
        return None
    for each in (source, *run.settings.step_sources):
        if problem := out_of_reach(each, store.folder):
            return problem
    from modelbuilder.data.data_files import data_hash

    try:
        if data_hash(source, run.settings) == run.data_hash:
            return None
        from modelbuilder.data.preparing.dataset import prepared_dataset

        names = [column.name for column in prepared_dataset(run.settings).columns] if run.data_columns else None
    except Error:
        names = None
    return data_changed(run, "", names)


def _outline(run: RunRecord) -> results.RunOutline:
    model = run.model()
    fields = run.model_dump(include={"id", "name", "started", "status", "seconds", "label"})
    fields["metric"] = run.measure
    return results.RunOutline(**fields, model=model.name if model else None, score=model.score if model else None)

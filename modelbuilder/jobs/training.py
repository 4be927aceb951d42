"""Jobs that train. The engine is imported late, so that the trainers are loading before it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.projects import PROJECT_UPGRADED
from modelbuilder.engine.executor import Executor
from modelbuilder.engine.pool import TrainerPool
from modelbuilder.jobs.copies import check_copyable, renew_copies
from modelbuilder.jobs.results import TrainResult
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from modelbuilder.project.training_stores import ContinuedProjectStore, NewProjectStore
from modelbuilder.scenarios.registry import SCENARIOS, TRAINERS, scenario_or_default
from modelbuilder.worker.job import Job
from modelbuilder.worker.loading import loading


@cache
def trainer_pool() -> TrainerPool:
    return TrainerPool()


@contextmanager
def _executor(job: Job, cluster: str | None, settings: Settings) -> Iterator[Executor]:
    if not cluster:
        yield trainer_pool()
        return
    from modelbuilder.engine.cluster.connecting import cluster_executor

    with cluster_executor(job, cluster, trainer_pool()) as executor:
        for name in _first_trainers(settings.training.named_trainers, settings.scenario):
            executor.warm_ahead(name)
        yield executor


def _first_trainers(named: list[str] | None, scenario: str | None) -> list[str]:
    """Return the trainers to load ahead of a run. The run will refuse unknown names."""
    offered = scenario_or_default(scenario if scenario in SCENARIOS else None).trainers
    return [name for name in named or list(offered)[:2] if name in TRAINERS]


def warm(job: Job, trainers: list[str] | None = None, scenario: str | None = None) -> None:
    """Load the engine, the scenario's task and these trainers, or else its first two, ahead of a run."""
    for name in _first_trainers(trainers, scenario):
        trainer_pool().warm(name)
    _load_engine(scenario if scenario in SCENARIOS else None)


@cache
def _load_engine(scenario: str | None) -> None:
    with loading():
        import modelbuilder.engine.run  # noqa: F401
        from modelbuilder.engine.task import task_for

        task_for(scenario).warm_up()


def train(
    job: Job,
    project: Path,
    started_at: float,
    resume: bool = False,
    settings: Settings | None = None,
    embed: bool = False,
    cluster: str | None = None,
    **rule: Any,
) -> TrainResult:
    """Make another run of a project. With `resume`, the current run goes on if the data still allows.

    The budget counts from `started_at`. `settings` replace the saved ones, once they have given a model.
    With `embed`, the project keeps a copy of its data from then on. `cluster` is the address of a Dask scheduler.
    It is no setting, so that no project can send its data anywhere by itself.
    """

    def copy_data(store: ProjectStore, record: RunRecord) -> None:
        try:
            if embed:
                store.keep_data(True)
            renew_copies(job, store, record)
        except Error as error:  # The model is saved by now, and the run goes on with the earlier copy.
            job.diagnose(error.diagnostics[0].model_copy(update={"severity": "warning"}))

    with (
        ContinuedProjectStore(project, settings, job.staging, copy_data) as store,
        _executor(job, cluster, store.settings()) as pool,
    ):
        from modelbuilder.engine import run

        try:
            return TrainResult(run=run.train(job, pool, store, started_at, resume, **rule))
        finally:
            if store.database.backup:  # Said last, or the run would keep it among its findings.
                job.diagnose(PROJECT_UPGRADED(backup=store.database.backup.name))


def train_new(
    job: Job,
    project: Path,
    settings: Settings,
    started_at: float,
    force: bool = False,
    embed: bool = False,
    cluster: str | None = None,
    **rule: Any,
) -> TrainResult:
    """Make a project, which appears, or replaces the one of that name, only once it has a model."""
    with NewProjectStore(project, settings, force, job.staging, partial(renew_copies, job)) as store:
        if embed:
            check_copyable(store)
            store.keep_data(True)
        with _executor(job, cluster, settings) as pool:
            from modelbuilder.engine import run

            return TrainResult(run=run.train(job, pool, store, started_at, False, **rule))

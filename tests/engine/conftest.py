import time

import pytest

from modelbuilder.engine import run
from modelbuilder.engine.pool import TrainerPool
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace


@pytest.fixture(scope="package")
def pool():
    """Real trainer processes, kept warm between tests."""
    pool = TrainerPool()
    pool.retire = lambda trainer: None
    yield pool
    pool.close()


@pytest.fixture
def train(pool, tmp_path):
    """Runs the engine here. Gives the open project, the run, and the diagnostics."""
    projects, jobs = [], []

    def train(settings, project=None, stop_when=None):
        resume = project is not None
        project = project or ProjectStore.create(tmp_path / f"{len(projects)}.mbproj", Settings())
        project.save_settings(settings)
        projects.append(project)
        events = []
        job = Job(len(jobs), events.append, Workspace(tmp_path / "workspace"))
        jobs.append(job)
        if stop_when:
            job.stop_requested = lambda: any(map(stop_when, events))
        return project, run.train(job, pool, project, time.time(), resume), job.diagnostics

    yield train
    for project in projects:
        project.close()

"""Training. The engine is imported late, so that `warm` has the trainers loading before it is."""

from functools import cache
from pathlib import Path
from typing import Any

from modelbuilder.engine.pool import TrainerPool
from modelbuilder.trainers.registry import QUICK_TO_LOAD, TRAINERS
from modelbuilder.worker.job import Job


@cache
def _pool() -> TrainerPool:
    return TrainerPool()


def warm(job: Job, trainers: list[str] | None = None) -> dict[str, Any]:
    """Load these trainers, and the engine, ahead of a run. By default those that nearly every run uses."""
    for name in trainers or QUICK_TO_LOAD:
        if name in TRAINERS:
            _pool().warm(name)
    import modelbuilder.engine.run  # noqa: F401

    return {}


def train(
    job: Job, project: Path, started_at: float, resume: bool = False, positive: str | None = None
) -> dict[str, Any]:
    """`started_at` is when the budget began. With `resume`, the current run goes on if the data still allows."""
    from modelbuilder.engine import run
    from modelbuilder.project.store import Project

    with Project.open(project, write=True) as opened:
        return {"run": run.train(job, _pool(), opened, started_at, resume, positive)}

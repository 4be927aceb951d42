"""A run's record as it is shown. This module is light, because most records need no work."""

from modelbuilder.project.runs import RunRecord
from modelbuilder.project.store import ProjectStore


def up_to_date(project: ProjectStore, run: RunRecord) -> RunRecord:
    """Return the record with its blend made and its scores in step with its threshold."""
    if not run.scores_outdated:
        return run
    from modelbuilder.engine.stored_run import open_run

    return open_run(project, run.id).record

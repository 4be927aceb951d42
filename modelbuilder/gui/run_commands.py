"""Goes back to an earlier run, as a step for Undo."""

from modelbuilder.gui.services import Services
from modelbuilder.gui.undo import SideEffect
from modelbuilder.jobs.results import ProjectState
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.runs import RunRecord


def restore_run(services: Services, run: RunRecord) -> None:
    """Make the run the current one, with its settings."""
    session, file = services.session, services.file
    before = session.state.current_run

    def switch_to(run_id: int | None) -> None:
        if session.state.run_by_id(run_id):
            file.change_with_settings("projects.restore_run", run=run_id)

    def restored(project: ProjectState | None) -> None:
        if project:
            effect = None if before == run.id else SideEffect(switch_to, before, run.id)
            session.edit(project.settings, f'Restore "{shorten(run.name, 40)}"', effect)

    file.change_with_settings("projects.restore_run", restored, run=run.id)

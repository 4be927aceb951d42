"""What the user can do to a project's past runs."""

from modelbuilder.project import data_links
from modelbuilder.project.store import ProjectStore


def rename_run(project: ProjectStore, run_id: int, name: str) -> None:
    with project.transaction(write=True):
        run = project.run(run_id)
        run.name = " ".join(name.split()) or run.name
        project.save_run(run)


def restore_run(project: ProjectStore, run_id: int) -> None:
    """Make a run the current one, with its settings. A link that has since been mended is not broken again."""
    with project.transaction(write=True):
        settings, source = project.run(run_id).settings, project.settings().source
        if source and settings.source and data_links.availability(settings.source, project.folder) == "missing":
            settings = settings.patched({"source": {"path": source.path or settings.source.path}})
        project.save_settings(settings)
        project.save_document("current_run", run_id)


def drop_unneeded_weights(project: ProjectStore) -> None:
    """Keep the winner and the user's choice of each run. Other trials keep their scores, and lose their models."""
    with project.transaction(write=True):
        for run in project.runs():
            if run.status == "running":  # It was killed, and its blend is still to be made from these trials.
                continue
            kept = [model for model in run.models if model.id in (run.winner, run.chosen)]
            needed = {trial_id for model in kept for trial_id in model.members}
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
            project.save_run(run, {group: {} for group in groups})


def relink(project: ProjectStore, path: str) -> None:
    """Point the settings, and the runs that shared their link, at the data's new place."""
    with project.transaction(write=True):
        settings = project.settings()
        old = settings.source.path if settings.source else None
        patch = {"source": {"path": path, "database": None}}
        runs = [run for run in project.runs() if old and run.settings.source and run.settings.source.path == old]
        project.save_settings(settings.patched(patch))
        for run in runs:
            run.settings = run.settings.patched(patch)
            project.save_run(run)

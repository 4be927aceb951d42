"""Projects as training sees them. Nothing reaches the file before the run has a model, so nothing needs undoing."""

import os
from collections.abc import Callable
from pathlib import Path

from modelbuilder.diagnostics.catalogue.general import WRITE_FAILED
from modelbuilder.project import data_links
from modelbuilder.project.database import Database, check_destination
from modelbuilder.project.outputs.files import Staging, temporary_draft
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import Groups, ProjectStore

CopyData = Callable[[ProjectStore, RunRecord], None]


class NewProjectStore(ProjectStore):
    """A project that lives in a temporary database, and gets its file along with its first model."""

    def __init__(self, path: Path, settings: Settings, force: bool, staging: Staging, copy_data: CopyData) -> None:
        check_destination(path, force, data_links.data_paths(settings))
        _check_writable(path, staging)
        super().__init__(Database.new(path))
        self._replaces = os.path.lexists(path)  # What another program puts there meanwhile is not ours to replace.
        self._staging, self._copy_data = staging, copy_data
        self._begun = self._has_file = False
        self.save_settings(settings)

    def save_run(self, run: RunRecord, arrays: Groups | None = None) -> None:
        if not self._begun:
            self._begun = True
            self._copy_data(self, run)
        super().save_run(run, arrays)
        if run.models and not self._has_file:
            self.database.copy_to(self.path, self._replaces, self._staging)
            self.database.close()
            self.database, self._has_file = Database.open(self.path, write=True), True


class ContinuedProjectStore(ProjectStore):
    """A saved project that holds back a new run and its settings, and saves both along with the first new model."""

    def __init__(self, path: Path, settings: Settings | None, staging: Staging, copy_data: CopyData) -> None:
        super().__init__(Database.open(path, write=True))
        self._settings, self._copy_data = settings, copy_data
        self._unsaved_arrays: Groups | None = {}
        try:
            _check_writable(path, staging)
        except BaseException:
            self.close()
            raise

    def settings(self) -> Settings:
        return self._settings or super().settings()

    def save_run(self, run: RunRecord, arrays: Groups | None = None) -> None:
        if self._unsaved_arrays is None:
            super().save_run(run, arrays)
            return
        self._unsaved_arrays = {**self._unsaved_arrays, **(arrays or {})}
        # A run that is carried on has models from the start, and nothing new until a trial or the run itself ends.
        if run.models and (arrays or run.status != "running"):
            with self.transaction(write=True):
                super().save_run(run, self._unsaved_arrays)
                if self._settings:
                    self.save_settings(self._settings)
            self._unsaved_arrays = self._settings = None
            self._copy_data(self, run)

    def delete_run(self, run_id: int) -> None:
        if self._unsaved_arrays is None:
            super().delete_run(run_id)


def _check_writable(path: Path, staging: Staging) -> None:
    """Raise write-failed now if the project could not be saved, and not once a model has been trained."""
    target = Path(os.path.realpath(path))
    with temporary_draft(staging(target), path) as probe:
        probe.touch()
        if target.exists() and not os.access(target, os.W_OK):
            raise WRITE_FAILED.error(path=path, reason="it is read-only")

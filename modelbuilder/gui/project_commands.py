"""The commands that open, save and close a project. Each asks first if work would be lost."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from modelbuilder.gui import files, preferences
from modelbuilder.gui.dialogs.question import ask
from modelbuilder.gui.samples import SampleProject
from modelbuilder.gui.services import Services
from modelbuilder.gui.source_commands import source_name
from modelbuilder.gui.widgets import Action
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import ImportResult
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source

_PROJECTS = "Model Builder projects (*.mbproj)"
_MBCONFIGS = "ML.NET Model Builder settings (*.mbconfig)"


class ProjectCommands:
    def __init__(self, window: QWidget, services: Services) -> None:
        self._window, self._session, self._file = window, services.session, services.file
        self._training, self._sources = services.training, services.sources

    def new(self) -> None:
        self.leave(lambda: self._file.start(Settings()))

    def open_sample(self, sample: SampleProject) -> None:
        def start() -> None:
            self._file.start(sample.settings())
            self._sources.keep_copy(True)  # Else the project would depend on where the app is installed.

        self.leave(start)

    def open(self) -> None:
        if path := files.choose_file(self._window, "Open a project", f"{_PROJECTS};;All files (*)"):
            self.open_project(path)

    def import_mbconfig(self) -> None:
        if path := files.choose_file(self._window, "Import ML.NET settings", _MBCONFIGS):
            self.leave(partial(self._import, path))

    def open_path(self, path: Path) -> None:
        """Open a project, an .mbconfig or a data file, depending on how its name ends."""
        if path.suffix.lower() == ".mbproj":
            self.open_project(path)
        elif path.suffix.lower() == ".mbconfig":
            self.leave(partial(self._import, path))
        else:
            self._sources.use(Source(path=str(path)))

    def open_project(self, path: Path) -> None:
        if path == self._session.state.project:
            return
        if not files.stamp(path):
            preferences.note_recent(path, exists=False)
        self.leave(lambda: self._file.open(path))

    def save(self) -> None:
        def announce(saved: bool) -> None:
            self._session.announced.emit("All changes are saved" if saved else "The project could not be saved")

        if self._session.state.unnamed:
            self.save_as()
        else:
            self._file.flush(announce)

    def save_as(self, then: Action | None = None) -> None:
        if self._training.busy:
            self._stop_training_first(partial(self.save_as, then))
            return
        state = self._session.state
        name = Path(source_name(state.settings.source)).stem if state.unnamed else self._file.name

        def write(path: Path) -> None:
            self._file.save_as(path, then or (lambda: self._session.announced.emit(f"Saved as {path.name}")))

        files.save(self._window, "Save the project", f"{name or 'Model'}.mbproj", _PROJECTS, write)

    def close(self) -> None:
        self.leave(lambda: None)

    def leave(self, then: Action) -> None:
        """Close the project, first asking about anything that would be lost. `then` follows unless cancelled."""
        state = self._session.state

        def close() -> None:
            if state is self._session.state:
                self._file.close()
                then()

        def give_up() -> None:
            self._session.workers.retire(JobQueue.FRESH)
            self._session.notify()
            self.leave(then)

        def close_if(saved: bool) -> None:
            if saved or state.unnamed:
                close()
            else:
                text = "The project is as it was last saved. Save it somewhere else to keep the latest changes."
                ways: dict[str, Action] = {"Save as…": partial(self.save_as, close), "Close without saving": close}
                ask(self._window, "The latest changes could not be saved", text, ways)

        if self._file.opening:
            self._file.flush(lambda saved: self.leave(then))
        elif self._training.busy:
            self._stop_training_first(partial(self.leave, then))
        elif self._session.workers.busy(JobQueue.FRESH):
            text = "An export, a report or a scored file is still being written. If you go on, it is not saved."
            ask(self._window, "A file is not finished", text, {"Give it up": give_up}, cancel="Keep working")
        elif self._file.holds_unnamed_work:
            lost = "its settings and trained models" if state.runs else "its settings"
            text = f"This project has no name yet. If you discard it, {lost} are lost. Your data file is not touched."
            answers = {"Save…": partial(self.save_as, close), "Discard": partial(self._file.flush, close_if)}
            ask(self._window, "Save this project?", text, answers)
        else:
            self._file.flush(close_if)

    def _stop_training_first(self, then: Action) -> None:
        text = "Stopping keeps every finished trial and the best model so far. You can train longer later."
        answers = {"Stop training": partial(self._training.stop, then)}
        ask(self._window, "Training is still going on", text, answers, cancel="Keep training")

    def _import(self, path: Path) -> None:
        before = self._session.state

        def imported(reply: Reply) -> None:
            if (result := reply.result(ImportResult)) and before is self._session.state:
                self._file.start(result.settings)
            self._session.problems_found.emit(reply.diagnostics)

        self._session.workers.submit(JobQueue.PROJECT, "projects.import_mbconfig", imported, path=path)

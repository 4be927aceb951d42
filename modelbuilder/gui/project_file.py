"""The open project's file: its lock, and saving every change as it happens. The work is done by a worker."""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from modelbuilder.diagnostics import Error, Fix
from modelbuilder.gui import preferences
from modelbuilder.gui.session import OnProject, WindowSession
from modelbuilder.gui.state import Step, WizardState
from modelbuilder.gui.widgets import single_shot
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import ProjectState
from modelbuilder.project import recovery
from modelbuilder.project.lock import ProjectLock
from modelbuilder.project.settings import Settings

_AUTOSAVE_MILLISECONDS = 250
_SAVE_ELSEWHERE = Fix(label="Save as…", action="save-as")


class ProjectFile(QObject):
    changed = Signal()

    def __init__(self, session: WindowSession) -> None:
        super().__init__(session)
        self.opening: Path | None = None
        self.save_failed = False
        self._session = session
        self._lock: ProjectLock | None = None
        self._started_with: Settings | None = None  # None for a project that was opened.
        self._sent: tuple[Settings, dict[str, Any]] | None = None  # The settings and the view last sent to be saved.
        self._has_file = False
        self._choosing = False  # A run's choices are being saved.
        self._open_jobs = 0
        self._waiting: list[Callable[[bool], object]] = []
        self._timer = single_shot(self, _AUTOSAVE_MILLISECONDS, self._save)
        session.changed.connect(self._save_soon)
        session.remembered.connect(self._save_soon)

    @property
    def name(self) -> str:
        state = self._session.state
        return state.project.stem if state.project and not state.unnamed else "Untitled"

    @property
    def saving(self) -> bool:
        return self._open_jobs > 0 or self._timer.isActive()

    @property
    def holds_unnamed_work(self) -> bool:
        """Say whether closing would lose work. A sample or a file that was only looked at does not count."""
        state = self._session.state
        changed = state.settings != self._started_with and (not state.still_to_choose() or state.embedded)
        return state.project is not None and state.unnamed and bool(state.runs or changed or self._started_with is None)

    def start(self, settings: Settings) -> None:
        """Begin an unnamed project. It gets its file at the first save."""
        path = recovery.new_path()
        self._hold(ProjectLock(path).acquire())
        self._started_with, self._sent, self._has_file = settings, None, False
        self._session.replace(WizardState(project=path, settings=settings, step=Step.DATA))

    def open(self, path: Path) -> None:
        lock = self._try_lock(path)
        if lock is None:
            return

        def opened(reply: Reply) -> None:
            self.opening = None
            if project := reply.result(ProjectState):
                self._adopt(project, lock)
                self._started_with = None
                self._session.replace(WizardState.reopened(project))
            else:
                lock.release()
                self._session.problems_found.emit(reply.diagnostics)
            self.changed.emit()

        self.opening = path
        self._submit("projects.open", opened, project=path)
        self.changed.emit()

    def save_as(self, path: Path, then: Callable[[], object]) -> None:
        """Copy the project, and go on in the copy. It needs no write to the original, which may be read-only."""
        state = self._session.state

        def finish(saved: bool) -> None:
            if saved:
                then()

        if state.unsaved_choices:  # Else their answer could come from the original, after the move.
            self.flush(lambda saved: self.save_as(path, then))
            return
        if path == state.project:
            self.flush(finish)
            return
        lock = self._try_lock(path)
        if lock is None:
            return

        def copied(reply: Reply) -> None:
            copy = reply.result(ProjectState)
            if copy is None or state is not self._session.state:
                lock.release()
                self._session.problems_found.emit(reply.diagnostics)
                return
            original = state.project
            self._adopt(copy, lock)
            self._submit("projects.discard", self._report, project=original, saved=True)
            state.take_file(copy)
            self._session.notify()
            self.flush(finish)

        if self._has_file:
            self._submit("projects.save_as", copied, project=state.project, path=path, force=True)
        else:
            self._submit("projects.create", copied, path=path, settings=state.settings, force=True)

    def flush(self, then: Callable[[bool], object] | None = None) -> None:
        """Save now, and then say whether everything is saved."""
        self._waiting += [then] if then else []
        self._save()

    def change_with_settings(self, kind: str, on_done: OnProject | None = None, /, **args: Any) -> None:
        """Run a job that rewrites the file's settings. Those of the window are saved over them afterwards."""

        def finish(project: ProjectState | None) -> None:
            self._sent = None
            if on_done:
                on_done(project)
            self._save()

        self.flush()
        self._submit(kind, self._session.taking_runs(finish), project=self._session.state.project, **args)

    def release(self) -> None:
        self._timer.stop()
        self._hold(None)

    def close(self) -> None:
        """Let go of the project, and delete it if it has no name."""
        state = self._session.state
        self.release()
        if state.project and state.unnamed:
            self._submit("projects.discard", self._report, project=state.project)
        self._session.replace(WizardState())

    def _try_lock(self, path: Path) -> ProjectLock | None:
        try:
            return ProjectLock(path).acquire()
        except Error as error:
            self._session.problems_found.emit(error.diagnostics)
            return None

    def _hold(self, lock: ProjectLock | None) -> None:
        if self._lock:
            self._lock.release()
        self._lock, self.save_failed = lock, False

    def _adopt(self, project: ProjectState, lock: ProjectLock) -> None:
        self._hold(lock)
        self._lock_new_file()
        self._sent = project.settings, deepcopy(project.view)
        if not project.unnamed:
            preferences.note_recent(project.project)

    def _lock_new_file(self) -> None:
        """Lock the file anew now that it exists. The earlier lock was on its name, which other accounts don't see."""
        self._has_file = True
        if self._lock:
            self._lock.release()
            self._lock = self._try_lock(self._lock.path)

    def _save_soon(self) -> None:
        if (self._unsaved() or self._session.state.unsaved_choices) and not self._timer.isActive():
            self._timer.start()
            self.changed.emit()

    def _unsaved(self) -> bool:
        state = self._session.state
        worth_a_file = state.project is not None and (self._has_file or state.settings.source is not None)
        return worth_a_file and self._sent != (state.settings, state.view)

    def _save(self) -> None:
        self._timer.stop()
        state = self._session.state
        if self._unsaved() and not self._has_file:
            self._has_file = True
            self._submit("projects.create", self._created, path=state.project, settings=state.settings)
        if self._unsaved():
            self._sent = state.settings, deepcopy(state.view)
            self._submit("projects.save", self._saved, project=state.project, settings=state.settings, view=state.view)
        if state.unsaved_choices and not self._choosing:
            self._save_choices(*next(iter(state.unsaved_choices.items())))
        self._call_waiting()

    def _save_choices(self, run_id: int, choices: dict[str, Any]) -> None:
        """Save one run's choices. Each such job works the scores out again, so a drag must not queue many."""
        state, take = self._session.state, self._session.taking_runs(None)

        def saved(reply: Reply) -> None:
            self._choosing = False
            if state.unsaved_choices.get(run_id) is choices:
                del state.unsaved_choices[run_id]
            take(reply)
            self._save()

        self._choosing = True
        self._submit("projects.choose", saved, project=state.project, run=run_id, **choices)

    def _submit(self, kind: str, on_done: Callable[[Reply], None], **args: Any) -> None:
        def finish(reply: Reply) -> None:
            self._open_jobs -= 1
            on_done(reply)
            self._call_waiting()

        self._open_jobs += 1
        self._session.workers.submit(JobQueue.PROJECT, kind, finish, **args)

    def _created(self, reply: Reply) -> None:
        if reply.ok:
            self._lock_new_file()
        else:
            self._has_file = False
            self._saved(reply)

    def _saved(self, reply: Reply) -> None:
        if reply.ok:
            self._report(reply)
        else:
            self._sent = None
            if not self.save_failed:
                offers = [each.model_copy(update={"fixes": [_SAVE_ELSEWHERE]}) for each in reply.diagnostics]
                self._session.problems_found.emit(offers)
        self.save_failed = not reply.ok

    def _call_waiting(self) -> None:
        while self._waiting and not self._open_jobs:
            self._waiting.pop(0)(not self.save_failed)
        self.changed.emit()

    def _report(self, reply: Reply) -> None:
        self._session.problems_found.emit(reply.diagnostics)

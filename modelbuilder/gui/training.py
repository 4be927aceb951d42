"""Starts, follows and stops a run, and keeps the trainers warm while the user is still choosing."""

import time
from collections.abc import Callable
from enum import Enum, auto

from PySide6.QtCore import QObject, Signal

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.gui.data_watcher import DataWatcher
from modelbuilder.gui.model_in_use import data_args, prediction_key
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.state import Step
from modelbuilder.gui.workers import Event, JobQueue, Reply
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.settings import Settings


class TrainingPhase(Enum):
    IDLE = auto()
    PREPARING = auto()
    RUNNING = auto()
    STOPPING = auto()


class TrainingController(QObject):
    run: RunRecord | None  # The run that is going on.
    progressed = Signal()  # Many times a second. A change of phase is the session's `changed`.

    def __init__(self, session: WindowSession, file: ProjectFile, data: DataWatcher) -> None:
        super().__init__(session)
        self.phase = TrainingPhase.IDLE
        self._session, self._file, self._data = session, file, data
        self._runner = session.runner(self, JobQueue.TRAINING)
        self._afterwards: list[Callable[[], object]] = []
        self._clear()
        session.replaced.connect(self._clear)
        session.changed.connect(self._warm)
        session.changed.connect(self._drop_outdated_findings)

    @property
    def busy(self) -> bool:
        return self.phase is not TrainingPhase.IDLE

    def start(self, resume: bool = False) -> None:
        """Start a run. Straight after Stop, it begins as soon as the old one has been saved."""
        if self.phase is TrainingPhase.STOPPING and not self._afterwards:
            self._afterwards.append(lambda: self.start(resume))
        state = self._session.state
        if self.busy or state.settings.source is None or state.still_to_choose():
            return
        self._clear()
        self._settings = state.settings
        state.trust(state.settings.source)
        state.confirm_tables(state.settings.step_sources)
        args = {"started_at": time.time(), "resume": resume, "cluster": state.cluster}
        self._enter(TrainingPhase.PREPARING)
        self._file.flush(lambda saved: self._submit("training.train", **args) if saved else self._end())

    def simplify(self) -> None:
        """Add a simple model to the current run."""
        if not self.busy and self._session.state.run:
            self._clear()
            self.run, self._settings = self._session.state.run, self._session.state.settings
            self._enter(TrainingPhase.PREPARING)
            self._file.flush(
                lambda saved: self._submit("simple.add", **data_args(self._session)) if saved else self._end()
            )

    def stop(self, then: Callable[[], object] | None = None) -> None:
        """Stop the run, and call `then` once it has ended. A start that was waiting is dropped."""
        self._afterwards = [then] if then else []
        if self.busy:
            self._runner.stop()
            self._enter(TrainingPhase.STOPPING)
        else:
            self._end()

    def _clear(self) -> None:
        self.run = None
        self._ended_with: object = None  # The model and the rule that `diagnostics` speak of.
        self._settings = Settings()
        self.diagnostics: list[Diagnostic] = []
        self.activity, self.fraction = "Getting ready", None
        self.device: str | None = None
        self.gaps: list[float] = []  # The duality gaps of a trial that is still going on.
        self._gap_trial: object = None
        self._warmed: object = None

    def _enter(self, phase: TrainingPhase) -> None:
        self.phase = phase
        self._session.state.training = self.busy
        self._session.notify()

    def _drop_outdated_findings(self) -> None:
        """Drop the run's findings once the data, the model or the threshold that they speak of has changed."""
        as_left = self._session.state.has_data_of(self._settings) and self._ended_with == prediction_key(self._session)
        if not (self.busy or as_left):
            self.diagnostics = []

    def _warm(self) -> None:
        state, scenario = self._session.state, self._data.scenario
        if self.busy or not scenario or state.data_failed or state.step not in (Step.SCENARIO, Step.CHECK, Step.TRAIN):
            return
        wanted = {"trainers": state.settings.training.named_trainers, "scenario": scenario.name}
        if self._data.profile.reply and wanted != self._warmed:
            self._warmed = wanted
            self._session.workers.submit(JobQueue.TRAINING, "training.warm", lambda reply: None, **wanted)

    def _submit(self, kind: str, /, **args: object) -> None:
        if self.phase is TrainingPhase.STOPPING:
            self._end()
            return
        self._runner.ask(kind, self._finished, self._follow, **args | {"project": self._session.state.project})
        self._enter(TrainingPhase.RUNNING)

    def _follow(self, event: Event) -> None:
        match event["type"]:
            case "progress":
                self.activity, self.fraction = event["activity"], event["fraction"]
            case "run":
                self.run = RunRecord.model_validate(event["run"])
                if any(trial.id == self._gap_trial for trial in self.run.trials):
                    self.gaps = []
            case "diagnostic":
                self.diagnostics.append(Diagnostic.model_validate(event["diagnostic"]))
            case "trial-progress":
                self._follow_trial(event)
        self.progressed.emit()

    def _follow_trial(self, event: Event) -> None:
        self.device = event.get("device", self.device)
        if event.get("gap") is not None:
            if event["trial"] != self._gap_trial:
                self._gap_trial, self.gaps = event["trial"], []
            self.gaps.append(event["gap"])

    def _finished(self, reply: Reply) -> None:
        """Read the runs from the project file, which has the finished trials however the job ended."""
        self.diagnostics = reply.diagnostics
        self._data.notice_changes()
        self._session.change_runs("projects.open", lambda project: self._end())

    def _end(self) -> None:
        self.run, self._ended_with = None, prediction_key(self._session)
        self._enter(TrainingPhase.IDLE)
        waiting, self._afterwards = self._afterwards, []
        for action in waiting:
            action()

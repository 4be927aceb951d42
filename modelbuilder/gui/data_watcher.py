"""Keeps what is known about the data (its first rows, columns, suggested scenario and findings) up to date."""

import operator
import os
import time
from typing import Any, Generic

from PySide6.QtCore import QObject

from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.gui import files
from modelbuilder.gui.scenario_needs import main_roles, needs_table
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.state import Step, fingerprint
from modelbuilder.gui.workers import Event, JobQueue, Reply, Result
from modelbuilder.jobs.results import CheckResult, ColumnSummary, InspectResult, PartsResult, RowsResult, SuggestResult
from modelbuilder.project.data_status import data_changed, out_of_reach
from modelbuilder.project.source import Source
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.registry import SCENARIOS

_PROGRESS_SECONDS = 0.4
_RETRY = {"fixes": [Fix(label="Try again", action="read-again")]}
_TRANSIENT = ("worker-crashed", "out-of-memory", "internal-error")  # Failures that say nothing about the data.


class LiveQuery(Generic[Result]):
    """The result of one job, which is run again whenever what it depends on changes."""

    def __init__(self, session: WindowSession, job: str, result_class: type[Result], owner: QObject) -> None:
        self.reply: Reply | None = None
        self.result: Result | None = None
        self.progress: Event | None = None
        self._job, self._result_class, self._on_change = job, result_class, session.notify
        self._runner = session.runner(owner)
        self._key: object = None
        self._told_at = 0.0

    @property
    def busy(self) -> bool:
        return self._runner.busy

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.reply.diagnostics if self.reply else []

    def move_to(self, queue: JobQueue) -> None:
        self._runner.queue = queue

    def follow(self, key: object, wanted: bool = True, **args: Any) -> None:
        """Run the job if `key` has changed. The last result stays meanwhile, so that pages do not flicker."""
        if key != self._key and not wanted:
            self.forget(patient=True)
        elif key != self._key:
            self._key, self.progress = key, None
            self._runner.ask(self._job, self._answered, self._progressed, **args)

    def forget(self, patient: bool = False) -> None:
        self._runner.cancel(patient)
        self._key = self.reply = self.result = self.progress = None

    def _answered(self, reply: Reply) -> None:
        offers = [each.model_copy(update=_RETRY) if each.code in _TRANSIENT else each for each in reply.diagnostics]
        self.reply, self.progress = reply.model_copy(update={"diagnostics": offers}), None
        self.result = reply.result(self._result_class)
        self._on_change()

    def _progressed(self, event: Event) -> None:
        if event["type"] == "progress" and time.monotonic() - self._told_at > _PROGRESS_SECONDS:
            self.progress, self._told_at = event, time.monotonic()
            self._on_change()


class DataWatcher(QObject):
    def __init__(self, session: WindowSession) -> None:
        super().__init__(session)
        self._session = session
        self.obstacle: Diagnostic | None = None  # Why the data is not read: it is missing, or awaits consent.
        self.preview = LiveQuery(session, "data.preview", RowsResult, self)
        self.parts = LiveQuery(session, "data.parts", PartsResult, self)
        self.profile = LiveQuery(session, "data.inspect", InspectResult, self)
        self.suggestion = LiveQuery(session, "data.suggest", SuggestResult, self)
        self.check = LiveQuery(session, "data.check", CheckResult, self)
        self.columns: list[ColumnSummary] = []  # Each is an input or is left out, as it would be in training.
        self.readings = 0  # How often the data has been read anew.
        self._listed_from: tuple[object, ...] = (None, None, None)
        self._origin: object = None  # The source that is being followed, and whether it is trusted.
        self._stamp: object = None  # The times and sizes of the file and the steps' tables, when they were read.
        self._tables: list[Source] = []
        session.replaced.connect(self.forget)
        session.changed.connect(self._follow)

    @property
    def has_text(self) -> bool:
        scenario = self.scenario
        texts = (column.kind == "text" and column.role == "input" for column in self.columns)
        return bool(self.columns) and (bool(scenario and scenario.needs_text) or any(texts))

    @property
    def has_pictures(self) -> bool:
        return bool(self.scenario and self.scenario.gallery)

    @property
    def has_spans(self) -> bool:
        return bool(self.columns and self.scenario and self.scenario.has_spans)

    @property
    def shows_boxes(self) -> bool:
        """Whether there is data within reach, which is taken as pictures with boxes and not as a table."""
        state = self._session.state
        return bool(state.scenario and state.scenario.has_boxes and state.settings.source and not self.obstacle)

    @property
    def leaks_left_out(self) -> list[str]:
        suspects = {each.column for each in self.check.diagnostics if each.code == "column-leaks-label"}
        choices = self._session.state.settings.columns
        left_out = (column.name for column in self.columns if column.role == "ignore")
        return [name for name in left_out if name in suspects and not (name in choices and choices[name].role)]

    @property
    def scenario(self) -> Scenario | None:
        """The scenario that the user chose, or else the suggested one."""
        state = self._session.state
        likely = self.suggestion.result or state.run
        return state.scenario or (SCENARIOS.get(likely.scenario) if likely else None)

    @property
    def may_be_usable(self) -> bool:
        """Whether the data reads as a table, or is a folder that some scenario might read in its own way."""
        state = self._session.state
        if not state.data_failed or self.obstacle:
            return not state.data_failed
        source = state.settings.source
        return bool(source and source.path and os.path.isdir(source.path))  # noqa: PTH112 (pathlib may raise)

    def suggested_roles(self, scenario: Scenario) -> dict[str, str | list[str]]:
        """Return the columns that seem to play the scenario's roles, where the data fits it."""
        offer = self.suggestion.result and self.suggestion.result.offers.get(scenario.name)
        return offer.roles if offer else {}

    def problem(self) -> Diagnostic | None:
        """Return what is wrong with the link to the data: it is missing, awaits consent or has changed."""
        state = self._session.state
        if self.obstacle or not (state.run and state.data_changed and state.data_hash):
            return self.obstacle
        names = [column.name for column in self.columns] if needs_table(state.scenario) else None
        return data_changed(state.run, state.data_hash, names)

    def forget(self) -> None:
        self._origin = None

    def read_again(self) -> None:
        self.forget()
        self._session.notify()

    def notice_changes(self) -> None:
        """Read the file again if it was edited or moved, as it may be during a run or in another program."""
        if self._file_stamp() != self._stamp:
            self.read_again()

    def _follow(self) -> None:
        state = self._session.state
        settings, source = state.settings, state.settings.source
        origin = (source, state.trusts(source), state.unconfirmed_table(settings))
        if origin != self._origin:
            self._origin = origin
            self._start_over()
        if source is None or self.obstacle:
            return
        if settings.step_sources != self._tables:
            self._tables, self._stamp = settings.step_sources, self._file_stamp()
        in_sentences = bool(state.scenario and state.scenario.has_spans)
        self.preview.follow((source, in_sentences), source=source.in_sentences() if in_sentences else source)
        self.parts.follow(source, source=source)
        for_steps, for_labels = (settings.steps, settings.sources, settings.label), (settings.labels, settings.label)
        choices = settings.columns, settings.steps and for_steps, settings.labels and for_labels, in_sentences
        self.profile.follow(choices, settings=settings)
        profile, is_table = self.profile.result, needs_table(state.scenario)
        # A scenario that reads the source in its own way, as one for images does, is judged by the check alone.
        readable = bool(profile and profile.columns) or not is_table
        state.data_failed = self.profile.reply is not None and not readable
        inspected = self.profile.reply is not None and self.may_be_usable
        self.suggestion.follow((choices, settings.label), inspected, settings=settings)
        # The Data page needs the check too, which alone knows of the columns that are left out as leaks.
        needed = state.step in (Step.DATA, Step.CHECK, Step.TRAIN)
        # Only the check can hash data that is more than a table, so then every page needs it, for the banner.
        only_a_table = is_table and not (state.scenario and state.scenario.data_files)
        due = readable and not state.still_to_choose() and (needed or not only_a_table)
        self.check.move_to(JobQueue.CHECK if self.has_pictures else JobQueue.QUICK)
        self.check.follow(fingerprint(settings), due, settings=settings)
        if only_a_table:
            state.data_hash = profile.hash if profile else None
        else:
            state.data_hash = self.check.result.data_hash if self.check.result else None
        self._list_columns()

    def _list_columns(self) -> None:
        """Make `columns` anew, but only for a new result, since the tables redraw when it is another list."""
        profile, check, preview = results = self.profile.result, self.check.result, self.preview.result
        if all(map(operator.is_, results, self._listed_from)):
            return
        self._listed_from, self.columns = results, list(profile.columns) if profile else []
        first_row = dict(zip(preview.names, preview.cells[0], strict=True)) if preview and preview.cells else {}
        state = self._session.state
        in_roles = (name for role in main_roles(state.scenario) for name in state.settings.columns_for(role.name))
        used = {*check.inputs, check.label, *in_roles} if check else None
        for place, column in enumerate(self.columns):
            column.top = column.top or [first_row.get(column.name, "")]
            if used and (role := "input" if column.name in used else "ignore") != column.role:
                self.columns[place] = column.model_copy(update={"role": role})

    def _start_over(self) -> None:
        state = self._session.state
        for query in (self.preview, self.parts, self.profile, self.suggestion, self.check):
            query.forget()
        self._session.thumbnails.forget()
        self.readings += 1
        self._list_columns()
        source = state.settings.source
        self.obstacle = out_of_reach(source, state.project.parent) if source and state.project else None
        if self.obstacle and self.obstacle.code == "data-unconfirmed" and state.trusts(source):
            self.obstacle = None
        if not self.obstacle and state.project and (table := state.unconfirmed_table(state.settings)):
            self.obstacle = out_of_reach(table, state.project.parent)
        state.data_hash, state.data_failed = None, self.obstacle is not None
        self._stamp = self._file_stamp()

    def _file_stamp(self) -> object:
        source = self._session.state.settings.source
        if not (source and source.path) or (self.obstacle and self.obstacle.code == "data-unconfirmed"):
            return None
        tables = self._session.state.settings.step_sources
        return [files.stamp(each.path) for each in (source, *tables) if each.path]

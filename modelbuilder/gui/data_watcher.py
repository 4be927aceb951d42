"""Keeps what is known about the data (its first rows, columns, suggested scenario and findings) up to date."""

import operator
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject

from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.gui import files
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.state import Step, fingerprint
from modelbuilder.gui.workers import Event, Reply
from modelbuilder.project.freshness import data_changed, out_of_reach
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.registry import SCENARIOS

_PROGRESS_SECONDS = 0.4
_TRANSIENT = ("worker-crashed", "out-of-memory", "internal-error")  # Failures that say nothing about the data.


def _with_retry(diagnostic: Diagnostic) -> Diagnostic:
    return diagnostic.model_copy(update={"fixes": [Fix(label="Try again", action="read-again")]})


class LiveQuery:
    """The result of one job, which is run again whenever what it depends on changes."""

    def __init__(self, owner: QObject, session: WindowSession, kind: str, on_change: Callable[[], object]) -> None:
        self.reply: Reply | None = None
        self.progress: Event | None = None
        self._kind, self._on_change = kind, on_change
        self._runner = session.runner(owner)
        self._key: object = None
        self._told_at = 0.0

    @property
    def busy(self) -> bool:
        return self._runner.busy

    @property
    def result(self) -> dict[str, Any]:
        return self.reply.result if self.reply else {}

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.reply.diagnostics if self.reply else []

    def follow(self, key: object, wanted: bool = True, **args: Any) -> None:
        """Run the job if `key` has changed. The last result stays meanwhile, so that pages do not flicker."""
        if key != self._key and not wanted:
            self.forget(patient=True)
        elif key != self._key:
            self._key, self.progress = key, None
            self._runner.ask(self._kind, self._answered, self._progressed, **args)

    def forget(self, patient: bool = False) -> None:
        self._runner.cancel(patient)
        self._key = self.reply = self.progress = None

    def _answered(self, reply: Reply) -> None:
        offers = [_with_retry(each) if each.code in _TRANSIENT else each for each in reply.diagnostics]
        self.reply, self.progress = replace(reply, diagnostics=offers), None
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
        self.preview = LiveQuery(self, session, "data.preview", session.notify)
        self.parts = LiveQuery(self, session, "data.parts", session.notify)
        self.profile = LiveQuery(self, session, "data.inspect", self._profiled)
        self.suggestion = LiveQuery(self, session, "data.suggest", session.notify)
        self.check = LiveQuery(self, session, "data.check", session.notify)
        self.columns: list[dict[str, Any]] = []  # As `data.inspect` gives them, in the roles that training would give.
        self._roles_from: tuple[object, object] = (None, None)
        self._origin: object = None
        self._stamp: object = None
        session.replaced.connect(self.forget)
        session.changed.connect(self._follow)

    @property
    def has_text(self) -> bool:
        scenario = self.scenario
        texts = (column["kind"] == "text" and column["role"] == "input" for column in self.columns)
        return bool(self.columns) and (bool(scenario and scenario.needs_text) or any(texts))

    @property
    def leaks_left_out(self) -> list[str]:
        suspects = {each.column for each in self.check.diagnostics if each.code == "column-leaks-label"}
        choices = self._session.state.settings.columns
        left_out = (column["name"] for column in self.columns if column["role"] == "ignore")
        return [name for name in left_out if name in suspects and not (name in choices and choices[name].role)]

    @property
    def scenario(self) -> Scenario | None:
        """The scenario that the user chose, or else the suggested one."""
        state = self._session.state
        name = state.settings.scenario or self.suggestion.result.get("scenario") or (state.run and state.run.scenario)
        return SCENARIOS.get(name or "")

    def problem(self) -> Diagnostic | None:
        """Return what is wrong with the link to the data: it is missing, awaits consent or has changed."""
        state = self._session.state
        if self.obstacle or not (state.run and state.data_changed and state.data_hash):
            return self.obstacle
        return data_changed(state.run, state.data_hash, [column["name"] for column in self.columns])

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
        origin = (source, state.trusts(source))
        if origin != self._origin:
            self._origin = origin
            self._start_over()
        if source is None or self.obstacle:
            return
        self.preview.follow(source, source=source)
        self.parts.follow(source, source=source)
        self.profile.follow(settings.columns, settings=settings)
        readable = bool(self.columns)
        self.suggestion.follow((settings.columns, settings.label), readable, settings=settings)
        # The Data page needs the check too, which alone knows of the columns that are left out as leaks.
        due = readable and settings.label is not None and state.step in (Step.DATA, Step.CHECK, Step.TRAIN)
        self.check.follow(fingerprint(settings), due, settings=settings)
        self._list_columns()

    def _list_columns(self) -> None:
        """Make `columns` anew, but only for a new result, since the tables redraw when it is another list."""
        replies = self.profile.reply, self.check.reply
        if all(map(operator.is_, replies, self._roles_from)):
            return
        self._roles_from, self.columns = replies, self.profile.result.get("columns", [])
        if "inputs" in self.check.result:
            used = {*self.check.result["inputs"], self.check.result["label"]}
            self.columns = [each | {"role": "input" if each["name"] in used else "ignore"} for each in self.columns]

    def _start_over(self) -> None:
        state = self._session.state
        for query in (self.preview, self.parts, self.profile, self.suggestion, self.check):
            query.forget()
        self._list_columns()
        source = state.settings.source
        self.obstacle = out_of_reach(source, state.project.parent) if source and state.project else None
        if self.obstacle and self.obstacle.code == "data-unconfirmed" and state.trusts(source):
            self.obstacle = None
        state.data_hash, state.data_failed = None, self.obstacle is not None
        self._stamp = self._file_stamp()

    def _profiled(self) -> None:
        state, reply = self._session.state, self.profile.reply
        if reply and not self.profile.busy:
            columns = reply.result.get("columns", [])
            state.data_hash, state.data_failed = reply.result.get("hash"), not columns
            preview = self.preview.result
            examples = dict(zip(preview["names"], preview["cells"][0], strict=True)) if preview.get("cells") else {}
            for column in columns:
                column["example"] = examples.get(column["name"], "")
            self._list_columns()
        self._session.notify()

    def _file_stamp(self) -> object:
        source = self._session.state.settings.source
        if not (source and source.path) or (self.obstacle and self.obstacle.code == "data-unconfirmed"):
            return None
        return files.stamp(source.path)

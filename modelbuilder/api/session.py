"""A few jobs in a row, for a caller that waits: their results, and all their diagnostics together."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from modelbuilder.worker.client import OnEvent, Worker
from modelbuilder.worker.protocol import Message

if TYPE_CHECKING:
    from modelbuilder.project.settings import Settings
    from modelbuilder.project.source import Source


class Session:
    def __init__(self, *listeners: OnEvent) -> None:
        self.worker = Worker()
        self.diagnostics: list[Message] = []
        self.listeners = list(listeners)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.worker.close()
        self.worker.join()

    def warm(self, trainers: str | Iterable[str] | None) -> None:
        """Call this first: the worker and the trainers load while the caller does."""
        self.worker.submit("training.warm", trainers=trainers.split(",") if isinstance(trainers, str) else trainers)

    def call(self, kind: str, /, **args: Any) -> dict[str, Any]:
        """The job's result. If it fails, raises Error with every diagnostic so far."""
        final = self.worker.run(kind, self._hear, **args)
        if final["ok"]:
            return final["result"]
        from modelbuilder.diagnostics import Diagnostic, Error  # Late, so that no start waits for pydantic.

        raise Error(*map(Diagnostic.model_validate, self.diagnostics))

    def share_password(self, source: "Source | None", password: str | None) -> None:
        if source and password:
            self.call("data.remember_password", database=source.database, password=password)

    def require_columns(self, settings: "Settings", names: Iterable[str]) -> None:
        """A misspelt name must not pass: the column that it was meant to leave out would stay in."""
        if names := list(names):
            self.call("data.require_columns", settings=settings, names=names)

    def note(self, diagnostics: Iterable[Message]) -> None:
        for diagnostic in diagnostics:
            if diagnostic not in self.diagnostics:
                self.diagnostics.append(diagnostic)

    def _hear(self, event: Message) -> None:
        self.note(event.get("diagnostics", ()))
        for listener in self.listeners:
            listener(event)

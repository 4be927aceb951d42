"""The state of one command: its jobs, its reaction to Ctrl-C, and what it will print."""

import signal
from argparse import Namespace
from typing import TYPE_CHECKING, Any, Self

from modelbuilder.api.session import JobSession

if TYPE_CHECKING:
    from modelbuilder.jobs.results import JobResult


class CommandSession(JobSession):
    """A session in which Ctrl-C takes effect only while a job is awaited, and never halfway through anything else."""

    def __init__(self, args: Namespace) -> None:
        super().__init__()
        self.args = args
        self.fields: dict[str, Any] = {}  # What --json prints, even if the command then fails.
        self.result: JobResult | None = None  # What the plain text is made from.
        self._waiting = self._interrupted = False

    def __enter__(self) -> Self:
        signal.signal(signal.SIGINT, self._on_interrupt)  # It is never restored, as what follows the session is brief.
        return self

    def report(self, result_class: "type[JobResult]", kind: str, /, **args: Any) -> None:
        """Run the job whose result is to be printed."""
        self.result = result_class.model_validate(self.call(kind, **args))
        self.fields |= self.result.for_scripts()

    def call(self, kind: str, /, **args: Any) -> dict[str, Any]:
        self._waiting = True
        try:
            if self._interrupted:
                self._interrupted = False
                raise KeyboardInterrupt
            return super().call(kind, **args)
        finally:
            self._waiting = False

    def _on_interrupt(self, *_: object) -> None:
        if self._waiting:
            raise KeyboardInterrupt
        self._interrupted = True

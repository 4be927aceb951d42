"""A session in which Ctrl-C takes effect only while a job is awaited, and never halfway through anything else."""

import signal
from typing import Any, Self

from modelbuilder.api.session import Session


class CommandSession(Session):
    _waiting = False
    _interrupted = False

    def __enter__(self) -> Self:
        signal.signal(signal.SIGINT, self._on_interrupt)  # For good: what follows the session is brief.
        return self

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

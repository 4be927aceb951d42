"""The trainer process: it loads one back end, and fits one trial at a time."""

import contextlib
import importlib
import sys
import time
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.processes import TRAINER_OUT_OF_MEMORY, TRAINER_UNAVAILABLE
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Stopped, Trial, TrialResult
from modelbuilder.trainers.exchange import TrialSignals, write_fitted
from modelbuilder.trainers.registry import trainer_spec
from modelbuilder.worker import logs
from modelbuilder.worker.failures import diagnose_exception, lacks_memory
from modelbuilder.worker.loading import loading
from modelbuilder.worker.parent import ParentConnection
from modelbuilder.worker.protocol import Message, MessagePipe, plain

_REPORT_SECONDS = 0.1
_MAX_REASON_LENGTH = 200


class _Control:
    def __init__(self, trial: Trial, signals: TrialSignals, channel: MessagePipe) -> None:
        self._deadline = trial.deadline
        self._signals = signals
        self._channel = channel
        self._values: dict[str, Any] = {}
        self._report_due = 0.0

    def should_stop(self) -> bool:
        self._signals.beat()
        return self._signals.stopped or time.time() >= self._deadline

    def threads(self) -> int:
        return self._signals.threads

    def report(self, **values: Any) -> None:
        self._signals.beat()
        news = any(isinstance(value, str) and value != self._values.get(name) for name, value in values.items())
        self._values = values if news else self._values | values
        if news or time.monotonic() >= self._report_due:
            self._report_due = time.monotonic() + _REPORT_SECONDS
            self._channel.send({"type": "progress", "values": self._values})


def host(connection: ParentConnection, trainer: str) -> NoReturn:
    with contextlib.suppress(OSError):  # If Linux must kill something for memory, let it be a trial.
        Path("/proc/self/oom_score_adj").write_bytes(b"800")
    with loading():
        spec = trainer_spec(trainer)
    try:
        with loading():
            backend = importlib.import_module(spec.backend)
        backend.warm_up()
    except Exception as error:
        logs.log_exception(error, "loading")
        connection.channel.send({"type": "unavailable", "diagnostic": _unavailable(trainer, spec.library, error)})
        connection.end()
    connection.channel.send({"type": "ready"})
    for request in connection.channel:
        connection.channel.send(_fit(backend, request, connection.channel))
    connection.end()


def _fit(backend: ModuleType, request: Message, channel: MessagePipe) -> Message:
    trial = Trial.model_validate(request["trial"])
    try:
        with contextlib.closing(TrialSignals(Path(request["signals"]))) as signals:
            arrays = TrainingArrays(Path(trial.arrays), trial.row_limit)
            arrays.check()
            fitted = TrialResult()
            with contextlib.suppress(Stopped):
                fitted = backend.fit(trial, arrays, _Control(trial, signals, channel))
            signals.beat()
        channel.send({"type": "saving"})
        return {"type": "fitted", **plain(write_fitted(Path(request["result"]), fitted))}
    except Exception as error:
        # After anything but our own refusal, the libraries may be in a bad state.
        return {"type": "failed", "diagnostic": _failure(trial.trainer, error), "spent": not isinstance(error, Error)}


def _failure(trainer: str, error: Exception) -> Diagnostic:
    if isinstance(error, Error):
        logs.log_exception(error.__cause__, f"fitting a {trainer} trial")
        return next((each for each in error.diagnostics if each.severity == "error"), error.diagnostics[0])
    diagnostic = diagnose_exception(error, f"fitting a {trainer} trial")[0]
    if lacks_memory(error):
        return TRAINER_OUT_OF_MEMORY(trainer=trainer, reason="the system had no more to give", log=diagnostic.log)
    return diagnostic


def _unavailable(trainer: str, library: str, error: Exception) -> Diagnostic:
    """Say why a back end did not load. No data has been read yet, so the exception's own words are safe to show."""
    reason = " ".join(str(error).split())[:_MAX_REASON_LENGTH].rstrip(".") or type(error).__name__
    if lacks_memory(error):
        remedy = "close other programs to free some memory"
    elif "libomp" in reason:
        remedy = 'install OpenMP with "brew install libomp"'
    elif "libgomp" in reason:
        remedy = 'install OpenMP, for example with "sudo apt install libgomp1"'
    elif sys.platform == "win32" and "dll" in reason.lower():
        remedy = "install the Microsoft Visual C++ Redistributable"
    elif getattr(sys, "frozen", False):
        remedy = "install Model Builder again"
    else:
        remedy = f'run "python -m pip install --force-reinstall {library}" where Model Builder is installed'
    return TRAINER_UNAVAILABLE(trainer=trainer, library=library, reason=reason, remedy=remedy, log=str(logs.own_log()))

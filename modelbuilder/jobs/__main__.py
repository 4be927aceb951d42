"""The worker process, which runs the jobs that it is sent and answers with events."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

from pydantic import ConfigDict, validate_call

from modelbuilder.worker.failures import diagnose_exception
from modelbuilder.worker.job import Cancelled, Job
from modelbuilder.worker.loading import loading
from modelbuilder.worker.parent import ParentConnection
from modelbuilder.worker.protocol import plain
from modelbuilder.worker.workspace import Workspace


def serve(connection: ParentConnection, workspace: Workspace) -> NoReturn:
    for request in connection.channel:
        job = Job(request["job"], connection.channel.send, workspace)
        outcome = _run(job, request["kind"], request["args"])
        workspace.clear_job(job.id)
        job.emit("finished", **outcome, stopped=job.stop_requested(), diagnostics=job.diagnostics)
    connection.end()


def _run(job: Job, kind: str, args: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"ok": True, "result": plain(_handler(kind)(job, **args) or {})}
    except Cancelled:
        pass
    except BaseException as error:  # Rust libraries panic with an exception that is no Exception.
        for diagnostic in diagnose_exception(error, job.activity[:1].lower() + job.activity[1:]):
            job.diagnose(diagnostic)
    return {"ok": False, "result": {}}


@cache
def _handler(kind: str) -> Callable[..., object]:
    module, _, name = kind.partition(".")
    with loading():
        function = getattr(importlib.import_module(f"modelbuilder.jobs.{module}"), name)
    return validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)

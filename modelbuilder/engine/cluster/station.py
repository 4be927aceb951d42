"""The station: our process on a cluster's worker, which hosts a pool of trainers for one run."""

import os
import queue
import threading
import time
from pathlib import Path
from typing import NoReturn

from modelbuilder.engine.cluster.relay import ARRAYS, RESULTS
from modelbuilder.engine.executor import Outcome, Progress, Update
from modelbuilder.engine.pool import TrainerPool
from modelbuilder.scenarios.registry import TRAINERS
from modelbuilder.trainers.contract import Trial
from modelbuilder.trainers.exchange import write_fitted
from modelbuilder.worker.monitor import free_memory
from modelbuilder.worker.parent import ParentConnection
from modelbuilder.worker.protocol import Message
from modelbuilder.worker.workspace import Workspace

_REPORT_SECONDS = 0.5  # Each report passes through the scheduler, so progress and signs of life wait so long.
_WAIT_SECONDS = 0.1


def serve(connection: ParentConnection, workspace: Workspace) -> NoReturn:
    """Carry out commands. Each report has the updates, the free processes, and how many commands it reflects."""
    os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask sets it for itself, and it makes large arrays slow to get.
    pool, commands = TrainerPool(), queue.SimpleQueue[Message]()

    def listen() -> None:
        for command in connection.channel:
            commands.put(command)
            pool.wake()
        connection.end()

    threading.Thread(target=listen, daemon=True).start()
    obeyed, reported, report_due, updates = 0, None, 0.0, list[Update]()
    while True:
        updates += pool.poll(_WAIT_SECONDS)
        while not commands.empty():
            _obey(pool, commands.get(), workspace.path)
            obeyed += 1
        idle = {name: count for name in TRAINERS if (count := pool.idle(name))}
        starting = {name: count for name in TRAINERS if (count := pool.starting(name))}
        state = {"obeyed": obeyed, "idle": idle, "starting": starting}
        is_urgent = state != reported or not all(isinstance(each, Progress) for each in updates)
        if is_urgent or time.monotonic() >= report_due:
            described = [_described(each, workspace) for each in updates]
            connection.channel.send(state | {"updates": described, "free_memory": free_memory()})
            reported, report_due, updates = state, time.monotonic() + _REPORT_SECONDS, []


def _obey(pool: TrainerPool, command: Message, folder: Path) -> None:
    match command["do"], command["with"]:
        case "start", [trial, seconds, memory_limit]:
            here = {"arrays": str(folder / ARRAYS), "deadline": time.time() + seconds}
            pool.start(Trial.model_validate(trial | here), memory_limit)
        case "warm" | "stop" | "set_threads" | "retire" | "abandon" as method, args:
            getattr(pool, method)(*args)


def _described(update: Update, workspace: Workspace) -> Message:
    if isinstance(update, Progress):
        return {"type": "progress", "trial": update.trial_id, "values": update.values}
    if not isinstance(update, Outcome):
        return {"type": "unavailable", "trainer": update.trainer, "failure": update.diagnostic}
    name = os.urandom(8).hex()
    fitted = update.fitted and write_fitted(workspace.folder(RESULTS) / name, update.fitted) | {"file": name}
    ending = {"fitted": fitted, "seconds": update.seconds, "failure": update.failure}
    return {"type": "outcome", "trial": update.trial_id, **ending}

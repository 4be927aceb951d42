"""The workers of a cluster that take part in one run: it checks each one's copy of the app, and opens its pool."""

import os
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from modelbuilder import __version__
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import cluster as codes
from modelbuilder.engine.cluster.fingerprint import code_fingerprint
from modelbuilder.engine.cluster.placing import Machine
from modelbuilder.engine.cluster.relay import relay_call
from modelbuilder.engine.cluster.remote_pool import RemotePool

if TYPE_CHECKING:
    from distributed import Client

SILENT_SECONDS = 15  # A worker that answers nothing for so long is lost.
LOOK_SECONDS = 5.0  # Between looks for workers that have joined.
LEAVE_SECONDS = 0.7
_GREETING_SECONDS = 3
_FILE_SECONDS = 120  # For one part of a file, on a slow line that many workers share.


class Roster:
    def __init__(self, client: "Client", scratch: Path) -> None:
        self.news = threading.Event()  # It is set when any worker has something to tell.
        self.latecomers: queue.SimpleQueue[Machine | Diagnostic] = queue.SimpleQueue()
        self._client, self._scratch = client, scratch
        self._run, self._fingerprint = os.urandom(8).hex(), code_fingerprint()
        self._seen: set[str] = set()  # So a worker that was refused or lost is not tried again.
        self._pools: dict[str, RemotePool] = {}
        self._closed = threading.Event()

    def admit(self) -> list[Machine | Diagnostic]:
        """Return each worker that is new since the last call, or the reason why it cannot take part."""
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        new = sorted(workers.keys() - self._seen, key=lambda address: str(workers[address]["name"]))
        self._seen.update(new)
        with ThreadPoolExecutor(max(1, len(new))) as asking:
            return list(asking.map(lambda address: self._admit_one(address, workers[address]), new))

    def watch_for_latecomers(self) -> None:
        def watch() -> None:
            with suppress(Exception):  # If the scheduler is lost, the pools find out, and say so.
                while not self._closed.wait(LOOK_SECONDS):
                    for each in self.admit():
                        self.latecomers.put(each)

        threading.Thread(target=watch, daemon=True).start()

    def close(self) -> None:
        """Have the workers end the run's processes and delete its files."""
        self._closed.set()
        pools = dict(self._pools)
        for pool in pools.values():
            pool.close()
        with suppress(Exception):  # A worker that does not hear this deletes the data when its lease runs out.
            self._client.run(relay_call, self._run, "close", workers=[*pools], callback_timeout=LEAVE_SECONDS)

    def _admit_one(self, address: str, facts: dict[str, Any]) -> Machine | Diagnostic:
        name, version, fingerprint = str(facts["name"]), None, None
        try:
            with suppress(ImportError, AttributeError):  # It may lack the app, though any Python has `resolve_name`.
                version = self._ask(address, _GREETING_SECONDS, resolve_name, "modelbuilder:__version__")
                fingerprint = version == __version__ and self._ask(address, SILENT_SECONDS, code_fingerprint)
        except Exception:  # Dask passes on whatever went wrong on the way.
            return codes.WORKER_LOST(worker=name)
        if version != __version__:
            theirs = f"version {version}" if version else "no copy"
            return codes.OTHER_VERSION(worker=name, theirs=theirs, ours=__version__)
        if fingerprint != self._fingerprint:
            return codes.OTHER_CODE(worker=name, version=__version__)
        self._pools[address] = RemotePool(partial(self._call_relay, address), self._scratch, self.news)
        return Machine(name, self._pools[address], facts["nthreads"])

    def _call_relay(self, address: str, action: str, *args: object) -> bytes:
        patience = _FILE_SECONDS if action in ("append", "fetch") else SILENT_SECONDS
        answer = self._ask(address, patience, relay_call, self._run, action, *args)
        if answer is None:
            raise ConnectionError(f"the worker could not {action}")
        return bytes(answer)

    def _ask(self, address: str, seconds: float, *call: object) -> Any:
        """Call a function on a worker. That goes through the scheduler, so the app need not be able to reach it."""
        return self._client.run(*call, workers=[address], callback_timeout=seconds)[address]

"""Connects to a Dask scheduler for the length of one run, and finds the workers that can take part."""

import os
import re
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from modelbuilder import __version__
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue import cluster as codes
from modelbuilder.engine.cluster.placing import ClusterExecutor, Machine
from modelbuilder.engine.cluster.relay import relay_call
from modelbuilder.engine.cluster.remote_pool import RemotePool
from modelbuilder.engine.pool import TrainerPool
from modelbuilder.scenarios.registry import TRAINERS
from modelbuilder.worker import logs
from modelbuilder.worker.job import Job

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 3
SILENT_SECONDS = 15  # A worker that answers nothing for so long is lost.
_FILE_SECONDS = 120  # For one part of a file, on a slow line that many workers share.
_LEAVE_SECONDS = 0.7
_VERSION = "modelbuilder:__version__"
_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")


@contextmanager
def cluster_executor(job: Job, address: str, local: TrainerPool) -> Iterator[ClusterExecutor]:
    """Yield an executor for the cluster. Afterwards its workers hold nothing of the run."""
    job.progress(None, "Connecting to the cluster")
    expected = [name for name in TRAINERS if local.idle(name) or local.starting(name)]
    for trainer in expected:  # The front end had these loading here, and they are now wanted on the workers.
        local.retire(trainer)
    client, run, news = _connect(address.strip()), os.urandom(8).hex(), threading.Event()
    pools: dict[str, RemotePool] = {}
    try:
        machines = []
        for worker, (name, cores) in _usable_workers(job, client, address).items():
            pools[worker] = RemotePool(partial(_call, client, worker, run), job.scratch, news)
            machines.append(Machine(name, pools[worker], cores))
        executor = ClusterExecutor(job, local, machines, news)
        for trainer in expected:
            executor.warm_ahead(trainer)
        yield executor
    finally:
        for pool in pools.values():
            pool.close()
        if pools:
            with suppress(Exception):  # A worker that does not hear this deletes the data when its lease runs out.
                client.run(relay_call, run, "close", workers=[*pools], callback_timeout=_LEAVE_SECONDS)
        with suppress(Exception):
            client.close(timeout=_LEAVE_SECONDS)


def _connect(address: str) -> "Client":
    if not _ADDRESS.fullmatch(address):
        raise codes.ADDRESS_MALFORMED.error(address=address)
    try:
        from distributed import Client
    except ImportError as error:
        raise codes.DASK_MISSING.error() from error
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # Dask has no one kind for this, least of all with TLS.
        logs.log_exception(error, "connecting to a cluster")
        entry = codes.TLS_FAILED if address.startswith("tls://") else codes.SCHEDULER_UNREACHABLE
        raise entry.error(address=address) from error


def _usable_workers(job: Job, client: "Client", address: str) -> dict[str, tuple[str, int]]:
    """Return the name and the cores of each worker that has this very version, by its address."""
    try:
        workers = client.scheduler_info(n_workers=-1)["workers"]
    except Exception as error:
        raise codes.SCHEDULER_UNREACHABLE.error(address=address) from error
    if not workers:
        raise codes.NO_WORKERS.error(address=address)
    with ThreadPoolExecutor(len(workers)) as asking:
        versions = dict(zip(workers, asking.map(partial(_version_on, client), workers), strict=True))
    usable, faults = {}, []
    for worker, version in sorted(versions.items(), key=lambda each: str(workers[each[0]]["name"])):
        name = str(workers[worker]["name"])
        if version == __version__:
            usable[worker] = name, workers[worker]["nthreads"]
        elif version is None:
            faults.append(codes.WORKER_LOST(worker=name))
        else:
            theirs = f"version {version}" if version else "no copy"
            faults.append(codes.OTHER_VERSION(worker=name, theirs=theirs, ours=__version__))
    if not usable:
        raise Error(*(each.model_copy(update={"severity": "error"}) for each in faults))
    for fault in faults:
        job.diagnose(fault)
    return usable


def _version_on(client: "Client", worker: str) -> str | None:
    """Return its version of the app, "" if it has none, or None if it is silent. Any Python has the function asked."""
    try:
        answer = client.run(resolve_name, _VERSION, workers=[worker], callback_timeout=CONNECT_SECONDS)
    except (ImportError, AttributeError):
        return ""
    except Exception:
        return None
    return str(answer[worker])


def _call(client: "Client", worker: str, run: str, action: str, *args: object) -> bytes:
    """Call the worker's relay. That goes through the scheduler, so the app need not be able to reach a worker."""
    patience = _FILE_SECONDS if action in ("append", "fetch") else SILENT_SECONDS
    answer = client.run(relay_call, run, action, *args, workers=[worker], callback_timeout=patience)[worker]
    if answer is None:
        raise ConnectionError(f"the worker could not {action}")
    return bytes(answer)

"""Connects to a Dask scheduler for the length of one run."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue import cluster as codes
from modelbuilder.engine.cluster.placing import ClusterExecutor, Machine
from modelbuilder.engine.cluster.roster import LEAVE_SECONDS, Roster
from modelbuilder.engine.pool import TrainerPool
from modelbuilder.worker import logs
from modelbuilder.worker.job import Job

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 3
_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")


@contextmanager
def cluster_executor(job: Job, address: str, local: TrainerPool) -> Iterator[ClusterExecutor]:
    """Yield an executor for the cluster. Afterwards its workers hold nothing of the run."""
    job.progress(None, "Connecting to the cluster")
    client = _connect(address := address.strip())
    try:
        with closing(Roster(client, job.scratch)) as roster:
            workers = _first_workers(job, roster, address)
            roster.watch_for_latecomers()
            yield ClusterExecutor(job, local, workers, roster.latecomers, roster.news)
    finally:
        with suppress(Exception):
            client.close(timeout=LEAVE_SECONDS)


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


def _first_workers(job: Job, roster: Roster, address: str) -> list[Machine]:
    """Return the workers that can take part. If there are none, refuse the run with the reasons."""
    try:
        found = roster.admit()
    except Exception as error:
        raise codes.SCHEDULER_UNREACHABLE.error(address=address) from error
    if not found:
        raise codes.NO_WORKERS.error(address=address)
    faults = [each for each in found if isinstance(each, Diagnostic)]
    if len(faults) == len(found):
        raise Error(*(each.model_copy(update={"severity": "error"}) for each in faults))
    for fault in faults:
        job.diagnose(fault)
    return [each for each in found if isinstance(each, Machine)]

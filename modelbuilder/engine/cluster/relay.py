"""The functions that run inside a Dask worker. They only pass bytes between the app and a station, our own process."""

import asyncio
import json
import logging
import threading
import time
from pathlib import Path

from modelbuilder.trainers.hub.travelling import COPIES_VARIABLE
from modelbuilder.worker.process import ChildProcess
from modelbuilder.worker.protocol import Message
from modelbuilder.worker.workspace import Workspace, sweep_workspaces

ARRAYS, MODELS, RESULTS = "arrays", "models", "results"  # The folders of a station.
CHUNK_BYTES = 4 * 2**20
LEASE_SECONDS = 30.0  # An app that has asked for nothing for so long has died, and its data is deleted.
_LEASE_CHECK_SECONDS = 1.0

# Dask would log a line for each call, several times a second.
logging.getLogger("distributed.worker").addFilter(lambda record: record.args != ("relay_call",))


class _Station:
    """A station's process and folder. Both it and this end delete the folder, so either may be killed."""

    def __init__(self) -> None:
        self.news: asyncio.Queue[Message] = asyncio.Queue()
        self.asked_at, self.ended = time.monotonic(), False
        self._workspace, self._writing = Workspace.new(), threading.Lock()
        variables = {COPIES_VARIABLE: str(self._workspace.folder(MODELS)), "OPENBLAS_NUM_THREADS": "1"}
        self._child = ChildProcess("station", str(self._workspace.path), variables=variables, leader=True)
        self._reader = threading.Thread(target=self._read, args=(asyncio.get_running_loop(),), daemon=True)
        self._reader.start()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            for message in self._child.channel:
                loop.call_soon_threadsafe(self.news.put_nowait, message)
        finally:
            self._child.release()
            with self._writing:
                self.ended = True
                self._workspace.clear()
        loop.call_soon_threadsafe(self.news.put_nowait, {})  # This wakes whoever waits for news.

    def command(self, message: Message) -> bytes:
        self._child.channel.send(message)
        return b""

    def append(self, name: str, chunk: bytes) -> bytes:
        with self._writing:
            if self.ended:
                raise FileNotFoundError(name)
            (path := self._workspace.path / name).parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(chunk)
        return b""

    def fetch(self, name: str, offset: int) -> bytes:
        """Return part of a result. A short part is the last, and the file is then deleted."""
        with (path := Path(self._workspace.path, RESULTS, name)).open("rb") as file:
            file.seek(offset)
            chunk = file.read(CHUNK_BYTES)
        if len(chunk) < CHUNK_BYTES:
            path.unlink()
        return chunk

    def close(self) -> bytes:
        self._child.kill()
        self._reader.join()
        return b""


_stations: dict[str, _Station] = {}
_leases: set[asyncio.Task[None]] = set()  # The event loop alone would not keep a task alive.


async def relay_call(run: str, action: str, *args: object) -> bytes | None:
    """Do something for a run. Return None if that failed: for an exception, Dask would log the user's data."""
    try:
        if action == "open":
            _stations[run] = _Station()
            _leases.add(lease := asyncio.create_task(_close_when_forsaken(run)))
            lease.add_done_callback(_leases.discard)
            return b""
        station = _stations[run]
        station.asked_at = time.monotonic()
        return await (_news(station) if action == "news" else asyncio.to_thread(getattr(station, action), *args))
    except (KeyError, OSError):
        return None


async def _news(station: _Station) -> bytes | None:
    """Wait for the station's messages, and return them as JSON. If it hangs, the app gets no answer, and gives up."""
    messages = [] if station.ended else [await station.news.get()]
    messages += [station.news.get_nowait() for _ in range(station.news.qsize())]
    return None if station.ended else json.dumps(messages).encode()


async def _close_when_forsaken(run: str) -> None:
    station = _stations[run]
    try:
        await asyncio.to_thread(sweep_workspaces)
        while not station.ended and time.monotonic() - station.asked_at < LEASE_SECONDS:
            await asyncio.sleep(_LEASE_CHECK_SECONDS)
    finally:
        await asyncio.to_thread(_stations.pop(run).close)

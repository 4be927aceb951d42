"""A real Dask scheduler and workers on 127.0.0.1. Each worker has its own folders and clock."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

DASK = [sys.executable, "-P", "-m", "dask"]
ROOT = Path(__file__).resolve().parents[2]


def wait_for(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.05)
    return result


class Cluster:
    def __init__(self, folder, other_disks, protocol="tcp", variables=None):
        self.folder, self.workers = folder, {}
        self._variables = os.environ | {"TESTS_OTHER_DISKS": str(other_disks)} | (variables or {})
        self._options = ["--host", "127.0.0.1", "--protocol", protocol, "--no-dashboard"]
        self._options += ["--dashboard-address", "127.0.0.1:0"]
        file = folder / "scheduler.json"
        self._scheduler = self._start("scheduler", ["scheduler", "--port", "0", "--scheduler-file", file], {})
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def have_workers(self, *names, first_on_path=None):
        """Start those that are not running, and wait until they have joined."""
        for name in names:
            if name not in self.workers or self.workers[name].poll() is not None:
                (own := self.folder / name).mkdir(exist_ok=True)
                paths = filter(None, [first_on_path, Path(__file__).with_name("site"), ROOT])
                variables = dict.fromkeys(("TMPDIR", "MODELBUILDER_HOME", "HF_HUB_CACHE"), str(own))
                variables["PYTHONPATH"] = os.pathsep.join(map(str, paths))
                words = ["worker", self.address, "--name", name, "--nthreads", "1", "--no-nanny"]
                self.workers[name] = self._start(name, words, variables)
        wait_for(lambda: all("Registered to" in self.log(name) for name in names))

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def run_folders(self):
        return [path for name in self.workers for path in (self.folder / name).glob("modelbuilder-*")]

    def children(self, *names):
        workers = (self.workers[name] for name in names or self.workers)
        running = (psutil.Process(worker.pid) for worker in workers if worker.poll() is None)
        return [child for worker in running for child in worker.children(recursive=True)]

    def kill(self, name):
        self.workers[name].kill()
        self.workers[name].wait()

    def close(self):
        for process in (*self.workers.values(), self._scheduler):
            with suppress(OSError):
                process.kill()
            process.wait()

    def _start(self, name, words, variables):
        with (self.folder / f"{name}.log").open("w") as log:
            command = [*DASK, *map(str, words), *self._options]
            return subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, env=self._variables | variables)

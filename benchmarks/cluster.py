"""Trials finished by two one-core Dask workers on this machine, over two local cores in the same time."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import Client
from measure import SHARED_DATA, modelbuilder

from modelbuilder.project.store import ProjectStore

WORKERS = 2
_PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def cluster(scratch: Path) -> Iterator[str]:
    """Start a scheduler and its workers, and yield its address."""
    file, dask = scratch / "scheduler.json", [sys.executable, "-m", "dask"]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1"]] * WORKERS]
    shared = ["--scheduler-file", str(file), *_PRIVATE]
    processes = [subprocess.Popen([*dask, *words, *shared], stderr=subprocess.DEVNULL) for words in commands]
    try:
        with Client(scheduler_file=str(file)) as client:
            client.wait_for_workers(WORKERS, timeout=60)
            address = client.scheduler.address
        yield address
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


def report(title: str, project: Path, *words: object) -> float:
    """Train, and return the trials finished for each second. A run may end early, so a count alone would mislead."""
    began = time.perf_counter()
    modelbuilder("train", *words, "--out", project)
    wall = time.perf_counter() - began
    with ProjectStore.open(project) as store:
        run = store.run()
    finished = [trial for trial in run.trials if trial.loss is not None]
    busy, score = sum(trial.seconds for trial in run.trials), run.model().score
    print(
        f"{title}: {len(finished)} trials, {busy:.1f} s in trials, {run.metric} {score:.5g}, {wall:.1f} s", flush=True
    )
    return len(finished) / wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    parser.add_argument("--set", default="california-housing")
    parser.add_argument("--time", type=float, default=60)
    options = parser.parse_args()
    suite = json.loads((options.data / "suite.json").read_bytes())
    label = next(each["label"] for each in suite if each["name"] == options.set)
    words = options.data / options.set / "train.csv", "--label", label, "--time", options.time
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        here = report("local", scratch / "local.mbproj", *words, "--cores", WORKERS)
        with cluster(scratch) as address:
            there = report("cluster", scratch / "cluster.mbproj", *words, "--cluster", address)
    print(f"trials a second, cluster over local: {there / here:.2f}")


if __name__ == "__main__":
    main()

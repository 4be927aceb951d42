"""Trials finished by two one-core Dask workers on this machine, over two local cores in the same time.

Both runs have one seed and one budget, and are counted over the time that both lasted. Dask runs only for its own.
A search chooses by timing, so the two try different trials, and a count is rough. The second ratio is steadier: it
is of the processor time that the trainers got in each second, their loading included.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from distributed import Client
from measure import SHARED_DATA, modelbuilder

from modelbuilder.project.runs import RunRecord
from modelbuilder.project.store import ProjectStore

WORKERS = 2
_SAMPLE_SECONDS = 0.5
_PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
_AS_IN_THE_MANUAL = {
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
}


@contextmanager
def cluster(scratch: Path, defaults: bool) -> Iterator[str]:
    """Start a scheduler and its workers, and yield its address."""
    file, dask = scratch / "scheduler.json", [sys.executable, "-m", "dask"]
    worker = ["worker", "--nthreads", "1", *([] if defaults else ["--memory-limit", "0"])]
    shared, variables = ["--scheduler-file", str(file), *_PRIVATE], os.environ | ({} if defaults else _AS_IN_THE_MANUAL)
    processes = [
        subprocess.Popen([*dask, *words, *shared], stderr=subprocess.DEVNULL, env=variables)
        for words in (["scheduler", "--port", "0"], *[worker] * WORKERS)
    ]
    try:
        with Client(scheduler_file=str(file)) as client:
            client.wait_for_workers(WORKERS, timeout=60)
            address = client.scheduler.address
        yield address
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


def train(project: Path, *words: object) -> tuple[RunRecord, float]:
    """Return the run, and the cores that its trainer processes kept busy on average."""
    seconds: dict[int, float] = {}
    with ThreadPoolExecutor(1) as beside:
        running = beside.submit(modelbuilder, "train", *words, "--out", project)
        while wait([running], _SAMPLE_SECONDS).not_done:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if "trainer" in process.cmdline():
                        seconds[process.pid] = sum(process.cpu_times()[:2])
    for each in running.result().answer["diagnostics"]:
        if each["code"].startswith("cluster-") and each["severity"] != "note":
            raise SystemExit(each["message"])
    with ProjectStore.open(project) as store:
        return store.run(), sum(seconds.values()) / running.result().wall


def report(title: str, run: RunRecord, end: float) -> int:
    """Print how the run went until `end`, and return the trials that it had finished."""
    count = sum(trial.loss is not None and trial.finished_at <= end for trial in run.trials)
    busy = sum(max(0.0, trial.seconds - max(0.0, trial.finished_at - end)) for trial in run.trials)
    first = min(trial.finished_at - trial.seconds for trial in run.trials)
    print(
        f"{title}: {count} trials in {end:.1f} s, the first from {first:.1f} s, "
        f"{busy / (WORKERS * end):.0%} of the cores' time in trials, {run.metric} {run.model().score:.5g}"
    )
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    parser.add_argument("--set", default="california-housing")
    parser.add_argument("--time", type=float, default=60)
    parser.add_argument("--dask-defaults", action="store_true", help="leave out the settings that the manual advises")
    options = parser.parse_args()
    suite = json.loads((options.data / "suite.json").read_bytes())
    label = next(each["label"] for each in suite if each["name"] == options.set)
    words = options.data / options.set / "train.csv", "--label", label, "--time", options.time
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        train(scratch / "first.mbproj", *words, "--max-trials", 1)  # Or else one run alone would find the disk cold.
        here, busy_here = train(scratch / "local.mbproj", *words, "--cores", WORKERS)
        with cluster(scratch, options.dask_defaults) as address:
            there, busy_there = train(scratch / "cluster.mbproj", *words, "--cluster", address)
    ends = [max(trial.finished_at for trial in run.trials) for run in (here, there)]
    end = options.time if min(ends) > 0.9 * options.time else min(ends)  # A run may end early.
    count_here, count_there = report("local", here, end), report("cluster", there, end)
    print(f"trials finished, cluster over local: {count_there / count_here:.2f}")
    print(f"trainers' processor time, cluster over local: {busy_there / busy_here:.2f}")


if __name__ == "__main__":
    main()

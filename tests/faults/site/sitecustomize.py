"""Runs in each new interpreter that has this folder on PYTHONPATH, and plants the faults that `inject.py` planned."""

import ctypes
import functools
import importlib.abc
import importlib.util
import itertools
import json
import os
import resource
import signal
import sys
import time
from pathlib import Path

LIBRARIES = {"sdca": "numba", "boosting": "lightgbm", "network": "torch", "encoder": "torch"}


def make_noise():
    for descriptor in (1, 2, PIPE):
        os.write(descriptor, b'[LightGBM] [Warning] \xff\xfe\n{"type": "finished"}\n\x1e{"job": 1, "type": "fini')
    ctypes.CDLL(None).puts(b"noise from C")


def swell():
    hoard = []
    for _ in range(30):
        hoard.append(b"x" * 50_000_000)
        time.sleep(0.05)
    time.sleep(600)


def spin():
    sum(itertools.repeat(1))  # In C, holding the interpreter's lock: no thread of this process runs again.


def linger():
    """Until the parent is gone, and long enough after for this process to notice."""
    parent = os.getppid()
    while os.getppid() == parent:
        time.sleep(0.01)
    time.sleep(0.4)


def throw(error):
    raise error


STRIKES = {
    "segfault": lambda: ctypes.string_at(0),
    "abort": os.abort,
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "freeze": lambda: os.kill(os.getpid(), signal.SIGSTOP),
    "hang": lambda: time.sleep(600),
    "linger": linger,
    "spin": spin,
    "swell": swell,
    "noise": make_noise,
    "bug": lambda: throw(KeyError("-".join(["secret", "cell"]))),
    "missing-library": lambda: throw(ImportError("undefined symbol: cblas_sgemm")),
    "impatient": lambda: setattr(sys.modules["modelbuilder.project.database"], "BUSY_SECONDS", 1),
    "disk-full": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
}


def is_due(index, fault):
    """Counts this chance, across all processes."""
    for chance in range(fault["after"] + fault["times"]):
        try:
            (FOLDER / f"chance-{index}-{chance}").touch(exist_ok=False)
        except FileExistsError:
            continue
        if chance >= fault["after"]:
            (FOLDER / f"fired-{index}-{chance}").touch()
        return chance >= fault["after"]
    return False


class AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, name, action):
        self.name, self.action = name, action

    def find_spec(self, name, path, target=None):
        if name != self.name:
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), self.action(module))
        return spec


class BeforeImport(AfterImport):
    def find_spec(self, name, path, target=None):
        if name == self.name:
            self.action()


def before(owner, name, action):
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args, **kwargs):
        action(*args, **kwargs)
        return original(*args, **kwargs)

    setattr(owner, name, wrapper)


def note_finished_trials(job, type, run=None, **fields):
    for trial in run.trials if type == "run" else ():
        if trial.status == "done":
            (FOLDER / f"finished-{run.id}-{trial.id}").touch()


def plant(index, fault):
    def after_import(name, action):
        sys.meta_path.insert(0, AfterImport(f"modelbuilder.{name}", action))

    def strike(*args, **kwargs):
        if is_due(index, fault):
            STRIKES[fault["kind"]]()

    def is_meant(trial):
        """The fits of the learning curve have the number 0."""
        return (trial == 0) == (fault["at"] == "curve")

    def first_sign_of_life(control):
        if is_meant(control.trial) and index not in vars(control).setdefault("struck", []):
            control.struck.append(index)
            strike()

    def watch_fits(host):
        before(host._Control, "__init__", lambda control, trial, *_: setattr(control, "trial", trial.id))
        before(host._Control, "should_stop", first_sign_of_life)

    def poison(path, fitted):
        if is_meant(int(path.name.split("-")[1])) and is_due(index, fault):
            fitted.scores = {fold: scores * float("nan") for fold, scores in fitted.scores.items()}

    def half_saved(path, fitted):
        if is_meant(int(path.name.split("-")[1])):
            path.write_bytes(b"\x93NUMPY")
            strike()

    def on_event(job, type, **fields):
        if type == fault["at"]:
            strike()

    def on_weights(sql, run, group, arrays):
        if group.startswith("weights/"):
            strike()

    module, _, job = fault["at"].partition(".")
    if ROLE == "worker" and job:
        after_import(f"jobs.{module}", lambda jobs: before(jobs, job, strike))
    elif fault["at"] == "write":
        after_import("project.blobs", lambda blobs: before(blobs, "put_arrays", on_weights))
    elif ROLE == "worker":
        after_import("worker.job", lambda jobs: before(jobs.Job, "emit", on_event))
    elif fault["kind"] == "nan":
        after_import("trainers.host", lambda host: before(host, "write_fitted", poison))
    elif fault["at"] == "import":
        sys.meta_path.insert(0, BeforeImport(LIBRARIES.get(ROLE, "numpy"), strike))
    elif fault["at"] in ("fit", "curve"):
        after_import("trainers.host", watch_fits)
    else:
        after_import("trainers.host", lambda host: before(host, "write_fitted", half_saved))


if "MODELBUILDER_TEST_FAULTS" in os.environ and "--role" in sys.orig_argv:
    FOLDER = Path(os.environ["MODELBUILDER_TEST_FAULTS"])
    ROLE = "worker" if sys.orig_argv[-2] == "worker" else sys.orig_argv[-1]
    PIPE = os.dup(1)  # To the parent, past the process's own precautions.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    (FOLDER / f"process-{os.getpid()}-{ROLE}").touch()
    EXTRA_JOBS = str(Path(__file__).with_name("jobs"))
    sys.meta_path.insert(0, AfterImport("modelbuilder.jobs", lambda jobs: jobs.__path__.append(EXTRA_JOBS)))
    sys.meta_path.insert(
        0, AfterImport("modelbuilder.worker.job", lambda m: before(m.Job, "emit", note_finished_trials))
    )
    for index, fault in enumerate(json.loads((FOLDER / "plan.json").read_bytes())):
        if fault["where"] == ROLE:
            plant(index, fault)

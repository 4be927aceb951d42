"""Real faults in real processes. The product has no hooks for this: `site/sitecustomize.py` does it from outside.

with Faults(tmp_path, Fault("segfault", "sdca", at="fit")) as faults:
    ...  # Every process started in here is subject to it, and has its own temporary folder.
    assert faults.fired() == 1
# Leaving the block fails the test if a process or a temporary file is left.
"""

import contextlib
import json
import os
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil
import pytest

SITE = Path(__file__).parent / "site"
PLAN_VARIABLE = "MODELBUILDER_TEST_FAULTS"


@dataclass(frozen=True)
class Fault:
    """`kind`: segfault, abort, kill, hang, linger, spin, freeze, swell, nan, noise, bug, missing-library, disk-full.
    Also impatient, which is no fault: it shortens the wait for a locked project.

    `where`: a trainer's name, with `at` one of import, fit (a trial's first sign of life), curve (that of a fit for
    the learning curve) and save; or "worker", with `at` an event's type, a job such as "data.inspect", or "write"
    (halfway through saving a trial). It strikes `times` times in all, once `after` chances are past.
    """

    kind: str
    where: str
    at: str = "fit"
    times: int = 1
    after: int = 0


class Faults:
    def __init__(self, folder, *faults):
        self.folder = Path(tempfile.mkdtemp(prefix="faults-", dir=folder))
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        (self.folder / "plan.json").write_text(json.dumps([asdict(fault) for fault in faults]), encoding="utf-8")
        paths = os.pathsep.join(filter(None, [str(SITE), os.environ.get("PYTHONPATH")]))
        self.variables = {"PYTHONPATH": paths, PLAN_VARIABLE: str(self.folder), "TMPDIR": str(self.temporary)}
        self._patch = pytest.MonkeyPatch()

    def __enter__(self):
        for name, value in self.variables.items():
            self._patch.setenv(name, value)
        self._patch.setattr(tempfile, "tempdir", str(self.temporary))
        return self

    def __exit__(self, kind, error, frames):
        self._patch.undo()
        try:
            if kind is None:
                self.assert_nothing_left()
        finally:
            for process in self.processes():
                with contextlib.suppress(psutil.Error):
                    process.kill()

    def fired(self):
        return len(list(self.folder.glob("fired-*")))

    def finished_trials(self):
        """The (run, trial) of each one that a worker has called done."""
        return {tuple(map(int, note.name.split("-")[1:])) for note in self.folder.glob("finished-*")}

    def processes(self, role=None):
        """The living processes started under this plan, orphans included. `role`: "worker", or a trainer's name."""
        living = []
        for note in self.folder.glob("process-*"):
            _, pid, name = note.name.split("-", 2)
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(int(pid))
                ours = process.environ().get(PLAN_VARIABLE) == str(self.folder)
                if ours and role in (None, name) and process.status() != psutil.STATUS_ZOMBIE:
                    living.append(process)
        return living

    def assert_nothing_left(self, within=3.0):
        wait_until(lambda: not self.processes(), within, "a process was left running")
        assert not (left := list(self.temporary.iterdir())), f"temporary files were left: {left}"


def wait_until(condition, seconds=120.0, complaint="it never happened"):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, complaint
        time.sleep(0.02)
    return result

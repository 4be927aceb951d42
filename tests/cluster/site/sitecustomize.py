"""Runs in a test's Dask worker and its children, to make them as a computer of their own would be."""

import os
import runpy
import sys
import time
from pathlib import Path

OWN, OTHERS = os.environ["TMPDIR"], os.environ["TESTS_OTHER_DISKS"]


def refuse_other_disks(event, args):
    if event == "open" and str(args[0]).startswith(OTHERS) and not str(args[0]).startswith(OWN):
        raise FileNotFoundError(args[0])


sys.addaudithook(refuse_other_disks)
if "--role" in sys.orig_argv:  # Dask has its own ways with clocks, which are not under test.
    true_time = time.time
    time.time = lambda: true_time() + 7200
    if Path(OWN, "faults", "plan.json").exists():
        os.environ["MODELBUILDER_TEST_FAULTS"] = str(Path(OWN, "faults"))
        runpy.run_path(str(Path(__file__).parents[2] / "faults" / "site" / "sitecustomize.py"))

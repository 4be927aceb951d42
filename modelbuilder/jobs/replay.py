"""Run an export's own code, in a worker that was started to do only that."""

import importlib
import runpy
import sys
from pathlib import Path
from typing import Any

from modelbuilder.jobs.results import ReplayResult
from modelbuilder.worker.job import Job


def predict(job: Job, folder: Path, package: str | None, records: list[dict[str, Any]]) -> ReplayResult:
    """With no package, through the Python example of an ONNX export."""
    sys.dont_write_bytecode = True  # A .pyc file holds its path.
    if package is None:
        return ReplayResult(answers=runpy.run_path(str(folder / "example.py"))["predict"](records))
    sys.path.insert(0, str(folder))
    return ReplayResult(answers=importlib.import_module(package).predict(records, probabilities=True))

"""Runs an export's own code, in a worker that was started to do only that."""

import importlib
import runpy
import sys
from pathlib import Path
from typing import Any

from modelbuilder.jobs.results import ReplayResult
from modelbuilder.worker.job import Job


def predict(
    job: Job, folder: Path, package: str | None, records: list[dict[str, Any]], options: dict[str, Any]
) -> ReplayResult:
    """Predict through the package or, with none, through an ONNX export's example. No records only load the model."""
    sys.dont_write_bytecode = True  # A .pyc file holds its path.
    if package is None:
        example = runpy.run_path(str(folder / "example.py"))
        return ReplayResult(answers=example["predict"](records) if records else [])
    sys.path.insert(0, str(folder))
    exported = importlib.import_module(package)
    exported.load()
    return ReplayResult(answers=exported.predict(records, **options) if records else [])

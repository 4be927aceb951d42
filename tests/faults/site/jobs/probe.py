"""Jobs that exist only for testing the worker itself."""

import os
import time
import warnings
from pathlib import Path

from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND, OUTPUT_EXISTS
from modelbuilder.project.settings import Settings


def echo(job, **values):
    return {**values, "pid": os.getpid()}


def typed(job, settings: Settings, path: Path):
    import numpy as np

    return {"label": settings.label, "name": path.name, "numbers": np.array([1.5, np.nan]), "count": np.int64(3)}


def refuse(job):
    job.diagnose(OUTPUT_EXISTS(path="a.csv", severity="warning"))
    raise FILE_NOT_FOUND.error(path="b.csv")


def leak(job, cell):
    warnings.warn(cell, stacklevel=1)
    os.write(2, f"native code says {cell.upper()}\n".encode())
    try:
        float(cell)
    except ValueError as error:
        raise KeyError(cell) from error


def allocate(job):
    return {"size": len(bytes(1 << 60))}


def wait(job, out: Path, heed_stop: bool = True):
    (job.scratch / "arrays").write_bytes(b"1")
    job.staging(out).write_bytes(b"half")
    job.emit("waiting")
    while True:
        time.sleep(0.01)
        if heed_stop:
            job.check_stop()

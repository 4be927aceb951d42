"""Makes the folders in `sketches` appear under `modelbuilder.tasks` for a while, in this process and its children.

A sketch is a small scenario that does not ship. It proves that the contracts leave room for its kind. Delete it, and
keep its sample, once the real scenario is registered.
"""

import os
import runpy
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import pytest

from modelbuilder import tasks
from modelbuilder.diagnostics import unquoted
from modelbuilder.scenarios import registry

SITE = Path(__file__).with_name("site")


@contextmanager
def sketches_registered():
    import_module("modelbuilder.api.project")  # Its docstrings list the options that there are when it is imported.
    before = [(table, dict(table)) for table in (registry.SCENARIOS, registry.METRICS, registry.TRAINERS)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "__path__", list(tasks.__path__))
        patch.setenv("PYTHONPATH", f"{SITE}{os.pathsep}{SITE.parents[2]}", prepend=os.pathsep)
        try:
            runpy.run_path(str(SITE / "sitecustomize.py"))
            yield
        finally:
            unquoted._catalogue.cache_clear()
            for table, entries in before:
                table.clear()
                table.update(entries)


with sketches_registered():
    EVERY_SCENARIO = list(registry.SCENARIOS)
SKETCHED = [name for name in EVERY_SCENARIO if name not in registry.SCENARIOS]

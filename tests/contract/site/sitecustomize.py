"""Runs in each new interpreter that has this folder on PYTHONPATH, and registers the sketches as tasks."""

from pathlib import Path

from modelbuilder import tasks
from modelbuilder.scenarios import registry

SKETCHES = Path(__file__).parents[1] / "sketches"

tasks.__path__.append(str(SKETCHES))
for declaration in sorted(SKETCHES.glob("*/scenarios.py")):
    registry.register(declaration.parent.name)

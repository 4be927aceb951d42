"""The scenarios that the app offers. A folder under `tasks` is registered by one line here."""

from importlib import import_module

from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.metrics import Metric

TASK_FOLDERS = [
    "table",
]

SCENARIOS: dict[str, Scenario] = {}
METRICS: dict[str, Metric] = {}
TRAINERS: dict[str, str] = {}


def register(folder: str) -> None:
    """Offer the scenarios that `tasks/FOLDER/scenarios.py` declares, with their metrics and trainers."""
    for scenario in import_module(f"modelbuilder.tasks.{folder}.scenarios").SCENARIOS:
        SCENARIOS[scenario.name] = scenario
        METRICS.update((metric.name, metric) for metric in scenario.metrics)
        TRAINERS.update(scenario.trainers)


for _folder in TASK_FOLDERS:
    register(_folder)

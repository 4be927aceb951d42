"""The contract for what a scenario does in the worker.

`Task.check` gives `CheckedData`, whose `prepare` gives `PreparedData`, on which the engine trains. Later,
`Task.bundle` assembles any of the run's models from what was stored.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import numpy as np

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.engine.held_out import HeldOutRows
from modelbuilder.project.runs import DataDescription, ModelRecord, RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.schema import Bundle
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.worker.job import Job

if TYPE_CHECKING:
    from modelbuilder.engine.stored_run import StoredRun

ArrayGroups = dict[str, dict[str, np.ndarray]]  # What a run stores: named groups of named arrays.


class Task(ABC):
    def warm_up(self) -> None:  # noqa: B027
        """Import what training will need, while the trainers load. A task's module leaves that out, to check sooner."""

    @abstractmethod
    def check(self, job: Job, settings: Settings, for_training: bool) -> CheckedData:
        """Read the data and check it. Raises `Error` if no model can be trained on it."""

    @abstractmethod
    def bundle(self, run: StoredRun, model: ModelRecord, fold: int | None) -> Bundle:
        """Assemble the model that ships or, given a fold, the same blend of that fold's own models."""


@dataclass
class CheckedData(ABC):
    description: DataDescription

    @abstractmethod
    def prepare(self, settings: Settings, folder: Path) -> PreparedData:
        """Split the data, and write the arrays that trainers read into the folder."""


@dataclass
class PreparedData:
    arrays: TrainingArrays
    held: HeldOutRows  # Each fold's rows, in the order in which its trials give their scores.
    validation: str  # In words: which rows the scores come from.
    usable_rows: int  # If the arrays hold fewer, the user is told that the rows were sampled.
    stored: ArrayGroups = field(default_factory=dict)  # What `Task.bundle` and the views will need.

    def can_continue(self, earlier: StoredRun) -> bool:
        """Whether that run, which has the same data and held-out rows, also gave its trials the same inputs."""
        return all(same_arrays(earlier.arrays(name), group) for name, group in self.stored.items())

    def closing_arrays(self, run: StoredRun) -> ArrayGroups:
        """Return what is still to be stored once the search has named its winner."""
        return {}

    def final_test(self, record: RunRecord) -> FinalTest | None:
        """Return the test that the settings ask for. It is made before training, so a bad test file costs no time."""
        if record.settings.validation.test_share or "test" in record.settings.sources:
            advice = "This kind of model is judged by its validation alone."
            raise SETTING_INVALID.error(value="test rows", setting="part of this scenario", advice=advice)
        return None


class FinalTest(ABC):
    """Rows that the search never sees, scored once through the model that ships."""

    findings: list[Diagnostic]

    @abstractmethod
    def seconds_needed(self, budget_seconds: float) -> float: ...

    @abstractmethod
    def judge(self, run: StoredRun) -> tuple[ArrayGroups, list[Diagnostic]]:
        """Give the model in use its test score. Return the arrays to store with the run, and the findings."""


def task_for(scenario: str | None) -> Task:
    """Return the scenario's task. With none chosen, the first task reads the data and suggests one of its own."""
    if scenario is not None and scenario not in SCENARIOS:
        advice = f"Choose one of: {', '.join(SCENARIOS)}."
        raise SETTING_INVALID.error(value=scenario, setting="a scenario", advice=advice)
    return resolve_name(SCENARIOS[scenario or next(iter(SCENARIOS))].task)()


def stoppable_progress(job: Job) -> Callable[[float | None, str], None]:
    """Return a callback for the readers, which reports their progress and ends them when the job is stopped."""

    def report(fraction: float | None, activity: str) -> None:
        job.check_stop()
        job.progress(fraction, activity)

    return report


def same_arrays(first: Mapping[str, np.ndarray], second: Mapping[str, np.ndarray]) -> bool:
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name], True) for name in first)

"""The contract behind a scenario's own command, such as `forecast`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from modelbuilder.data.writers.columns import Cells
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.commands import OTHER_COMMAND
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.task import task_for
from modelbuilder.project.source import Source


class AnswerTable(NamedTuple):
    columns: dict[str, Cells]
    rows: int
    words: str  # What the table holds, in a sentence.
    findings: list[Diagnostic]
    main_columns: tuple[str, ...] = ()  # Those that a preview shows.


class Answerer(ABC):
    """Holds a run's model in use, loaded. It does not read from the project once it is made."""

    # It takes a fraction and an activity, and raises if the job is stopped. A job that waits for the answer sets it.
    progress: Callable[[float | None, str], None] = staticmethod(lambda fraction, activity: None)

    @abstractmethod
    def answer(self, tables: Mapping[str, Source], options: Mapping[str, Any]) -> AnswerTable:
        """Carry out the command, given some of the tables and checked options that it declares."""


def answerer_for(run: StoredRun, command: str) -> Answerer:
    """Return what carries out the command. Raises if the run's scenario has no such command."""
    own = run.scenario.command
    if own is None or own.name != command:
        raise OTHER_COMMAND.error(scenario=run.scenario.title, given=command, command=own.name if own else "predict")
    return task_for(run.scenario.name).answerer(run)

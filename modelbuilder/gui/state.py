"""What the wizard knows: the settings with their undo history, the runs, and each step's status. It uses no Qt."""

import hashlib
import json
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from modelbuilder.gui.scenario_needs import needs_only_label, still_to_choose
from modelbuilder.gui.undo import SideEffect, UndoStep
from modelbuilder.jobs.results import ProjectState
from modelbuilder.project.column_names import resembling, respelt
from modelbuilder.project.data_links import availability
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.registry import SCENARIOS

# These say how long and where to search, so a change to them leaves a finished model as valid as it was.
_EFFORT = {"training": {"seconds", "max_trials", "cores", "memory_limit_mb", "offline"}}


class Step(StrEnum):
    DATA = "Data"
    SCENARIO = "Scenario"
    CHECK = "Check"
    TRAIN = "Train"
    EVALUATE = "Evaluate"
    USE = "Use"
    EXPORT = "Export"

    def neighbour(self, offset: int) -> "Step | None":
        steps = list(Step)
        position = steps.index(self) + offset
        return steps[position] if 0 <= position < len(steps) else None


class StepStatus(StrEnum):
    LOCKED = "locked"
    READY = "ready"
    DONE = "done"
    STALE = "stale"


def fingerprint(settings: Settings) -> str:
    """Return a hash that is equal for settings that ask for the same model, wherever the data file lies."""
    choices = settings.model_dump(
        mode="json", exclude={**_EFFORT, "source": {"path"}, "labels": True, "drawn": True}, exclude_defaults=True
    )
    # To keep a doubtful label changes nothing that a model learns from.
    given = [(each.row, each.label) for batch in settings.label_batches for each in batch.labels if each.how != "kept"]
    choices |= {"labels": given} if given else {}
    choices["drawn"] = {name: picture.digest for name, picture in settings.drawn.items()}
    return hashlib.sha256(json.dumps(_without_empty(choices), sort_keys=True).encode()).hexdigest()[:16]


def _without_empty(choices: dict[str, Any]) -> dict[str, Any]:
    inner = {key: _without_empty(value) if isinstance(value, dict) else value for key, value in choices.items()}
    return {key: value for key, value in inner.items() if value != {}}


def _place(source: Source | None) -> tuple[str | None, ...]:
    return (source.path, source.database, source.query) if source else ()


def _tables(settings: Settings) -> list[object]:
    """Identify the tables that the settings read, leaving out how they are read."""
    return [(*_place(source), source.sheet, source.table) for source in settings.all_sources]


def _for_columns(settings: Settings, names: set[str]) -> Settings:
    """Return the settings with their columns' names spelt as in `names`, and without the choices about absent ones."""
    named = [name for role in settings.roles for name in settings.columns_for(role)]
    now = respelt([*settings.columns, *named], names)
    roles = {
        role: now.get(held) if isinstance(held, str) else [now[name] for name in held if name in now] or None
        for role, held in settings.roles.items()
    }
    patch: dict[str, Any] = {"roles": roles}
    if settings.label not in (None, *now) and needs_only_label(SCENARIOS.get(settings.scenario or "")):
        patch |= {"scenario": None, "training": {"metric": None, "trainers": None}}
    if settings.split_column is not None and settings.split_column not in now:
        patch["validation"] = {"method": None}
    columns: dict[str, ColumnChoice] = {}
    for saved in sorted(settings.columns, key=names.__contains__):  # What was said under the exact name wins.
        choice, name = settings.columns[saved], now.get(saved, saved)
        # An ignored column that may still be there under another name is kept, for the Check page to ask about.
        if saved in now or (choice.role == "ignore" and resembling(saved, names)):
            columns[name] = columns.get(name, choice).model_copy(update=choice.model_dump(exclude_defaults=True))
    return settings.patched(patch).model_copy(update={"columns": columns})


@dataclass
class WizardState:
    project: Path | None = None
    unnamed: bool = True
    embedded: bool = False
    settings: Settings = field(default_factory=Settings)
    runs: list[RunRecord] = field(default_factory=list)
    current_run: int | None = None
    step: Step | None = None  # None: the start page.
    view: dict[str, Any] = field(default_factory=dict)  # What pages remember. Saved with the project.
    data_hash: str | None = None  # None until the data has been read.
    data_failed: bool = False
    training: bool = False  # A run is being written, so the runs must not be changed.
    unsaved_choices: dict[int, dict[str, Any]] = field(default_factory=dict)  # By run, for `projects.choose`.
    predict_options: dict[str, Any] = field(default_factory=dict)  # For scoring files. They are not saved.
    cluster: str | None = None  # A scheduler's address. It is not saved, so only the user can name one.
    undoable: list[UndoStep] = field(default_factory=list)
    redoable: list[UndoStep] = field(default_factory=list)
    # The steps' tables that came with the project and lie on a server, until the user agrees to read them.
    unconfirmed_tables: list[Source] = field(default_factory=list)
    _trusted: set[tuple[str | None, ...]] = field(default_factory=set)

    @classmethod
    def reopened(cls, file: ProjectState) -> "WizardState":
        """Return the state of a project that was just opened. One made on the command line opens at Evaluate."""
        state = cls(settings=file.settings, view=file.view)
        state.take_file(file)
        tables = (
            table for each in (file.settings, *(run.settings for run in file.runs)) for table in each.step_sources
        )
        state.unconfirmed_tables = [each for each in tables if availability(each, file.project.parent) == "unconfirmed"]
        left_at = next((step for step in Step if step == state.view.get("step")), None)
        state.step = left_at or (Step.EVALUATE if state.run else Step.DATA)
        return state

    def take_file(self, file: ProjectState) -> None:
        """Take up what a `projects` job says of the file. The settings stay, as ours may be newer."""
        self.project, self.unnamed, self.embedded = file.project, file.unnamed, file.embedded
        self.runs, self.current_run = file.runs, file.current

    def trust(self, source: Source | None) -> None:
        """Note that the user chose or confirmed this source. A database that only a project names is not contacted."""
        self._trusted.add(_place(source))

    def confirm_tables(self, tables: list[Source]) -> None:
        self.unconfirmed_tables = [each for each in self.unconfirmed_tables if each not in tables]

    def unconfirmed_table(self, settings: Settings) -> Source | None:
        """Return a table of these settings' steps that may not be read yet, if there is one."""
        return next((table for table in settings.step_sources if table in self.unconfirmed_tables), None)

    def trusts(self, source: Source | None) -> bool:
        return _place(source) in self._trusted

    def edit(self, settings: Settings, title: str, effect: SideEffect | None = None) -> None:
        if effect or settings != self.settings:
            self.undoable.append(UndoStep(title, self.settings, settings, effect))
            self.redoable.clear()
            self.settings = settings

    def keep_choices_for(self, names: set[str]) -> bool:
        """As part of the last edit, move each choice to its column among `names`. Say whether any moved or went."""
        before = self.settings
        self.settings = _for_columns(before, names | before.derived_names)
        if self.undoable:
            self.undoable[-1] = self.undoable[-1]._replace(after=self.settings)
        return self.settings != before

    def undo(self) -> None:
        self.redoable.append(edit := self.undoable.pop())
        if edit.effect:
            edit.effect.use(edit.effect.old)
        self.settings = edit.before

    def redo(self) -> None:
        self.undoable.append(edit := self.redoable.pop())
        if edit.effect:
            edit.effect.use(edit.effect.new)
        self.settings = edit.after

    def choose(self, run_id: int, **choices: Any) -> None:
        """Ask for a run's model, or its rule of decision. It is saved as the settings are."""
        self.unsaved_choices[run_id] = self.unsaved_choices.get(run_id, {}) | choices

    def may_read(self, run: RunRecord) -> bool:
        """Return whether the user has agreed to contact any server that the run's data lies on."""
        return self.trusts(run.settings.source) and not self.unconfirmed_table(run.settings)

    def run_by_id(self, run_id: int | None) -> RunRecord | None:
        return next((run for run in self.runs if run.id == run_id), None)

    @property
    def run(self) -> RunRecord | None:
        """The run whose results are shown, if it has a model."""
        return next((run for run in self.runs if run.id == self.current_run and run.model()), None)

    @property
    def scenario(self) -> Scenario | None:
        """The scenario that the settings name, if they name one."""
        return SCENARIOS.get(self.settings.scenario or "")

    def still_to_choose(self) -> list[str]:
        return still_to_choose(self.scenario, self.settings, self.settings.label)

    @property
    def data_changed(self) -> bool:
        return self.run is not None and self.data_hash not in (None, self.run.data_hash)

    @property
    def stale(self) -> bool:
        """Whether the run was trained on other data or other settings than today's."""
        if self.run is None:
            return False
        return self.data_changed or fingerprint(self.run.settings) != fingerprint(self.settings)

    @property
    def own_files(self) -> list[Path | str | None]:
        """The project and the data that it links to, which no output may replace."""
        every = (self.settings, *(run.settings for run in self.runs))
        return [self.project, *(source.path for each in every for source in each.all_sources)]

    def has_data_of(self, settings: Settings) -> bool:
        """Say whether findings made with these settings are still about the project's data and label."""
        return _tables(settings) == _tables(self.settings) and settings.label == self.settings.label

    def mark_done(self, step: Step) -> None:
        self.view["done"] = {**self.view.get("done", {}), step.value: self._done_token(step)}

    def status(self, step: Step) -> StepStatus:
        if self.lock_reason(step):
            return StepStatus.LOCKED
        if step is Step.DATA:
            return StepStatus.DONE if self.settings.source and not self.data_failed else StepStatus.READY
        if step is Step.SCENARIO:
            return StepStatus.READY if self.still_to_choose() else StepStatus.DONE
        token = self.view.get("done", {}).get(step.value)
        if step is Step.CHECK and token == self._done_token(step) and not self.data_changed:
            return StepStatus.DONE
        if self.stale or (step is Step.CHECK and token and not self.run):
            return StepStatus.STALE
        if step in (Step.CHECK, Step.TRAIN):
            return StepStatus.DONE if self.run else StepStatus.READY
        return StepStatus.DONE if token == self._done_token(step) else StepStatus.READY

    def lock_reason(self, step: Step) -> str | None:
        """Say what must be done before this step opens. Return None if it is open."""
        if step is Step.DATA:
            return None
        if step in (Step.EVALUATE, Step.USE, Step.EXPORT):
            return None if self.run else "Train a model first"
        if step is Step.TRAIN and self.run:
            return None
        if self.settings.source is None:
            return "Choose your data first"
        if step is not Step.SCENARIO and (missing := self.still_to_choose()):
            return f"Choose {missing[0]} first"
        return None

    def nearest_open(self, step: Step) -> Step:
        """Return this step, or else the last one before it that is not locked."""
        while self.lock_reason(step):
            step = step.neighbour(-1) or Step.DATA
        return step

    def _done_token(self, step: Step) -> str:
        return fingerprint(self.settings) if step is Step.CHECK else f"run {self.current_run}"

"""Everything that the user chooses before a run."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, JsonValue, model_validator

from modelbuilder.project.drawn_boxes import DrawnPicture
from modelbuilder.project.labels import LabelBatch
from modelbuilder.project.source import Cleaning, ColumnChoice, Source
from modelbuilder.project.steps import Append, DataStep, Join, RenameClasses
from modelbuilder.scenarios.options import SPLIT_ROLES
from modelbuilder.scenarios.simple import SIMPLE_TRAINER


class ValidationSettings(BaseModel, frozen=True, extra="forbid"):
    method: Literal["auto", "cross-validation", "holdout", "group", "time"] = "auto"
    folds: int = Field(default=5, ge=2, le=20)
    holdout_share: float = Field(default=0.2, gt=0, lt=1)
    test_share: float = Field(default=0.0, ge=0, lt=1)


PRETRAINED_MODELS = ("encoder", "forecaster", "backbone")  # The training settings that may name a folder.


class TrainingSettings(BaseModel, frozen=True, extra="forbid"):
    seconds: float | None = Field(default=None, gt=0, allow_inf_nan=False)  # None: the scenario's default.
    metric: str | None = None
    trainers: list[str] | None = None
    seed: int = Field(default=0, ge=0)
    max_trials: int | None = Field(default=None, ge=1)
    cores: int | None = Field(default=None, ge=1)
    memory_limit_mb: int | None = Field(default=None, ge=1)
    balance_classes: bool = False
    encoder: str | None = None  # A hub name or a folder. None: chosen by the language of the text.
    forecaster: str | None = None  # Likewise. None: the best that the time affords.
    backbone: str | None = None  # Likewise.
    offline: bool = False
    simple: bool = Field(default=False, exclude_if=lambda simple: not simple)  # Only models that fit on a page.

    @property
    def named_trainers(self) -> list[str]:
        """The trainers that must take part, and then alone do. With none, each does if it earns its time."""
        return [SIMPLE_TRAINER] if self.simple else self.trainers or []


class Settings(BaseModel, frozen=True, extra="forbid"):
    source: Source | None = None
    sources: dict[str, Source] = {}  # Further tables, by what they are for, such as "test".
    steps: list[DataStep] = []  # They prepare the data. Their tables are among `sources`.
    labels: list[LabelBatch] = []  # Those that the user gave in the project, oldest first.
    drawn: dict[str, DrawnPicture] = Field(default={}, exclude_if=lambda drawn: not drawn)  # By the picture's name.
    roles: dict[str, str | list[str]] = {}  # The column or columns that play each of the scenario's roles.
    scenario: str | None = None  # None: the suggested one.
    options: dict[str, JsonValue] = {}  # The values given to the scenario's own options.
    columns: dict[str, ColumnChoice] = {}
    cleaning: Cleaning = Cleaning()
    validation: ValidationSettings = ValidationSettings()
    training: TrainingSettings = TrainingSettings()

    @model_validator(mode="after")
    def _require_step_tables(self) -> "Settings":
        if not self.sources.keys() >= set(self.step_tables):
            raise ValueError("a step's table is not among the sources")
        return self

    def columns_for(self, role: str) -> list[str]:
        named = self.roles.get(role, [])
        return [named] if isinstance(named, str) else named

    def column_for(self, role: str) -> str | None:
        return next(iter(self.columns_for(role)), None)

    @property
    def label(self) -> str | None:
        return self.column_for("label")

    @property
    def split_column(self) -> str | None:
        """The column that validation goes by. By time with no column, it follows the order of the rows."""
        return self.column_for(SPLIT_ROLES.get(self.validation.method, ""))

    @property
    def all_sources(self) -> list[Source]:
        return [source for source in (self.source, *self.sources.values()) if source]

    @property
    def step_tables(self) -> list[str]:
        """The keys in `sources` of the tables that steps read."""
        return [key for step in self.steps for key in step.tables]

    @property
    def step_sources(self) -> list[Source]:
        return [self.sources[key] for key in self.step_tables]

    @property
    def joins(self) -> list[Join]:
        return [step for step in self.steps if isinstance(step, Join)]

    @property
    def appends(self) -> list[Append]:
        return [step for step in self.steps if isinstance(step, Append)]

    def is_derived(self, column: str) -> bool:
        return any(step.makes(column) for step in self.steps)

    @property
    def derived_names(self) -> set[str]:
        """The columns that steps make, among those that have a role or a choice."""
        named = [*self.columns, *(name for role in self.roles for name in self.columns_for(role))]
        return set(filter(self.is_derived, named))

    def with_steps(self, steps: Sequence[DataStep], tables: Mapping[str, Source] | None = None) -> "Settings":
        """Return a copy with these steps and any new `tables` of theirs, and without what belonged to removed steps."""
        joined = [step.name for step in steps if isinstance(step, Join)]
        steps = [step.for_joins(joined) if isinstance(step, Append) else step for step in steps]
        unused = set(self.step_tables).difference(*(step.tables for step in steps))
        sources = {key: source for key, source in self.sources.items() if key not in unused}
        changed = self.model_copy(update={"steps": list(steps), "sources": sources | dict(tables or {})})
        if not (gone := self.derived_names - changed.derived_names):
            return changed
        roles = {role: None for role in self.roles if gone.intersection(self.columns_for(role))}
        validation = {"method": None} if self.split_column in gone else {}
        return changed.patched({"columns": dict.fromkeys(gone), "roles": roles, "validation": validation})

    def with_step(self, step: DataStep, place: int | None, tables: Mapping[str, Source] | None = None) -> "Settings":
        """Return a copy with this step instead of the one at `place`, or else after the last."""
        place = len(self.steps) if place is None else place
        return self.with_steps([*self.steps[:place], step, *self.steps[place + 1 :]], tables)

    def _is_label(self, column: str) -> bool:
        """With no label named, the task finds its own, which is then the only one that can have been labelled."""
        return self.label is None or column.casefold().split() == self.label.casefold().split()

    @property
    def label_batches(self) -> list[LabelBatch]:
        return [batch for batch in self.labels if self._is_label(batch.column)]

    @property
    def renamings(self) -> list[RenameClasses]:
        return [step for step in self.steps if isinstance(step, RenameClasses) and self._is_label(step.column)]

    def with_labels(self, batch: LabelBatch) -> "Settings":
        """Return a copy with more labels. They are renamed later, so each is stored by its name before that."""
        labels = batch.labels
        for step in reversed(self.renamings):
            back = {new: old for old, new in step.names.items() if new in step.names}
            labels = [each.model_copy(update={"label": back.get(each.label, each.label)}) for each in labels]
        return self.model_copy(update={"labels": [*self.labels, batch.model_copy(update={"labels": labels})]})

    def new_table_key(self, kind: str) -> str:
        """Return a key that `sources` does not have yet, such as "join 2"."""
        return next(key for n in range(1, len(self.sources) + 2) if (key := f"{kind} {n}") not in self.sources)

    def patched(self, patch: dict[str, Any]) -> "Settings":
        """Return a copy with the patch merged in, as in RFC 7396: None puts a field back to its default."""
        # The labels may be many, and the window patches often.
        untouched = {name: getattr(self, name) for name in ("labels", "drawn") if name not in patch}
        return Settings.model_validate(_merged(self.model_dump(exclude=set(untouched)), patch) | untouched)


def _merged(base: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = dict(base) if isinstance(base, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = _merged(merged.get(key), value)
    return merged

"""What the jobs return. A front end gets a result back from its JSON with `model_validate`.

The results that hold figures are in `results.analysis`, so that other commands need not load those.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from modelbuilder.presentation.figures import Table
from modelbuilder.presentation.trust import TrustLine
from modelbuilder.project.data_links import Availability
from modelbuilder.project.dependence import Dependence, Question
from modelbuilder.project.joins import JoinOutcome
from modelbuilder.project.learning_curve import LearningCurve
from modelbuilder.project.review import ClassWorkload
from modelbuilder.project.runs import ModelRecord, RunRecord, TrialRecord
from modelbuilder.project.settings import Settings

_TRIAL_FIELDS_SHOWN = {"id", "trainer", "name", "status", "seconds", "score"}


class JobResult(BaseModel, defer_build=True):
    """The result of a job, or a part of one. A field that was never set is left out of its JSON."""

    def to_json(self) -> dict[str, Any]:
        given, values = self.model_fields_set, vars(self) | (self.model_extra or {})
        return {name: value for name, value in values.items() if name in given}

    def for_scripts(self) -> dict[str, Any]:
        """Return the fields that `--json` prints, which leave out those that are only for the front ends."""
        return {name: value for name, value in self.to_json().items() if name not in ("facts", "phrase", "data_hash")}


class DescribedResult(JobResult, extra="allow"):
    """A result to which the scenario adds its `Description`. The details are given as further fields."""

    facts: list[tuple[str, str]] = []
    phrase: str = ""


class RowsResult(JobResult):
    names: list[str]
    cells: list[list[str]]
    row_numbers: list[int]
    format: dict[str, Any] = {}  # Only a preview has it.
    has_layout: bool = False  # The table had to be found among the source's rows.


class LayoutResult(RowsResult):
    parts: list[str]  # How each row is read: "header", "data" or "other".
    table_columns: str = ""  # Such as "A:D", if other columns are not read.


class PartsResult(JobResult):
    parts: list[str]


class ColumnSummary(JobResult):
    name: str
    kind: str
    role: str
    missing: int
    distinct: int
    histogram: list[int]
    top: Sequence[str] = ()  # A list as the default would be copied for each of thousands of columns.
    min: float | str | None = None  # A date is ISO text.
    max: float | str | None = None
    mean: float | None = None


class InspectResult(JobResult):
    rows: int
    hash: str | None
    format: dict[str, Any]
    columns: list[ColumnSummary]


class ScenarioOffer(JobResult):
    """A scenario that fits the data."""

    why: str
    goal: str = ""  # What it would let the user do. It follows "to".
    roles: dict[str, str | list[str]] = {}


class SuggestResult(JobResult):
    label: str | None
    scenario: str
    why: str
    offers: dict[str, ScenarioOffer] = {}  # By the scenarios' names, with the suggested one first.


class CheckResult(DescribedResult):
    scenario: str
    label: str | None
    rows_used: int
    inputs: list[str]
    data_hash: str
    positive: str | None = Field(default=None, exclude_if=lambda name: name is None)  # Unless the user names another.
    joins: list[JoinOutcome] = []
    dependence: list[Dependence] = []
    questions: list[Question] = []


class DownloadNeeded(JobResult):
    name: str | None  # None if there is nothing to download, or nothing that could be had.
    bytes: int | None
    others: list[str] = []  # Further models, which the bytes include.
    trainer: str = ""
    question: str = ""  # What to ask the user, and why.
    reason: str = ""


class TrainResult(JobResult):
    run: RunRecord


class ProjectState(JobResult):
    """All that the window keeps of an open project."""

    project: Path
    unnamed: bool
    bytes: int
    settings: Settings
    runs: list[RunRecord]
    current: int | None
    data: Availability | None
    embedded: bool
    view: dict[str, Any]
    imported: dict[str, Any] | None
    bytes_before: int = 0  # Only set when weights were dropped.


class RunOutline(JobResult):
    id: int
    name: str
    started: str
    status: str
    metric: str
    label: str | None
    seconds: float
    model: str | None
    score: float | None


class Breakdown(JobResult):
    """A model's figures for each class."""

    words: str
    note: str
    table: Table | None

    def for_scripts(self) -> dict[str, Any]:
        names = (
            [re.sub(r"\W+", "_", each.title.lower()).strip("_") for each in self.table.headings] if self.table else []
        )
        rows = [dict(zip(names, row, strict=True)) for row in (self.table.rows if self.table else ())]
        return {"words": self.words, "note": self.note, "classes": rows}


class ProjectSummary(DescribedResult):
    """A project's settings and runs. The fields from `run` on describe the current run, if one has a model."""

    settings: Settings
    runs: list[RunOutline]
    model: ModelRecord | None
    trials: list[TrialRecord]
    run: int | None = None
    run_name: str = ""
    scenario: str = ""
    metric: str = ""
    label: str | None = None
    rows_used: int = 0
    validation: str = ""
    dependence: list[Dependence] = []
    models: list[ModelRecord] = []
    trust: list[TrustLine] = []
    learning_curve: LearningCurve | None = None
    workload: list[ClassWorkload] = []  # If the run has a rule of review.
    breakdown: Breakdown | None = Field(default=None, exclude_if=lambda figures: figures is None)

    def for_scripts(self) -> dict[str, Any]:
        fields = super().for_scripts() | ({"breakdown": self.breakdown.for_scripts()} if self.breakdown else {})
        if self.model:
            hidden = {"crossfit", "test_score_at_half", "test_lacks_gains", "automatic_rule", "automation"}
            fields["model"] = self.model.model_dump(
                exclude=hidden if self.model.parts else {*hidden, "headline", "parts"}
            )
            fields["models"] = [model.model_dump(include={"id", "name", "score"}) for model in self.models]
            fields["trials"] = [trial.model_dump(include=_TRIAL_FIELDS_SHOWN) for trial in self.trials]
        return fields


class AbandonedProject(JobResult):
    project: Path
    data: str | None
    modified: str
    runs: int


class RecoverableResult(JobResult):
    projects: list[AbandonedProject]


class ImportResult(JobResult):
    settings: Settings
    imported: dict[str, Any] | None  # The best trial that ML.NET had found.


class WrittenFile(JobResult):
    out: Path
    rows: int = 0  # Only set for a table.


class AnswerResult(WrittenFile):
    model: str
    run: int
    words: str


class ExportVerification(JobResult):
    rows: int
    source: str
    largest_difference: float
    tolerance: float
    summary: str


class ExportResult(WrittenFile):
    format: str
    files: list[str]
    verification: ExportVerification


class ReplayResult(JobResult):
    answers: list[dict[str, Any]]


class DoctorCheck(JobResult):
    name: str
    ok: bool
    detail: str


class DoctorResult(JobResult):
    checks: list[DoctorCheck]
    versions: dict[str, str]

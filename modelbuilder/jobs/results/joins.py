"""The result of trying a join."""

from pydantic import BaseModel, Field

from modelbuilder.jobs.results import JobResult
from modelbuilder.project.joins import JoinOutcome


class TableColumns(BaseModel):
    names: list[str] = []
    dates: list[str] = []


class JoinPreview(JobResult):
    data: TableColumns = TableColumns()
    related: TableColumns = TableColumns()
    outcome: JoinOutcome | None = None  # None if the join fails.
    examples: list[list[str]] = Field(default_factory=list)  # Some values of each column that it brings.

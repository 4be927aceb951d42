"""What the jobs behind "Find matches" return."""

from modelbuilder.jobs.results import AnswerResult, JobResult
from modelbuilder.presentation.figures import Table


class TableOutline(JobResult):
    parts: list[str]  # The file's sheets or tables.
    columns: list[str]


class MatchesResult(AnswerResult):
    preview: Table

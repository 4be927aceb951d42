"""What the jobs that update a project's data, and compare its runs, return."""

from pathlib import Path
from typing import Any

from modelbuilder.jobs.results import JobResult
from modelbuilder.presentation.figures import Table


class DataChanges(JobResult):
    """What the newly added files change in the data."""

    added: int
    replaced: int
    repeated: int
    new_classes: list[str]
    label: str  # In words: the label in the new rows, against the earlier ones.
    new_categories: dict[str, list[str]]  # The commonest, by column.
    shifted: dict[str, str]  # In words, by column.
    words: list[str]


class KeysResult(JobResult):
    columns: list[str]  # Those that best identify a row come first.


class UnmatchedColumns(JobResult):
    absent: list[str]  # The data's, which the added file seems to lack.
    extra: list[str]  # The added file's.


class RunScore(JobResult):
    """A figure that is not finite arrives as None."""

    run: int
    name: str
    score: float | None
    interval: list[float | None]


class Comparison(JobResult):
    better: int | None  # None if the difference could be chance.
    suggested: int | None  # The better run, or else the one that has learnt from newer rows.
    rows: int
    metric: str
    scores: list[RunScore]  # In the order in which the runs were named.
    difference: list[float | None]  # Where the later run's score minus the earlier's would fall on 95% of such samples.
    verdict: str
    detail: str
    basis: str
    differing: int  # The rows where the answers differ.
    table: Table  # The first of them.
    out: Path | None = None

    def for_scripts(self) -> dict[str, Any]:
        return {name: value for name, value in super().for_scripts().items() if name != "table"}

"""What the jobs that label rows return."""

from pathlib import Path

from modelbuilder.jobs.results import JobResult
from modelbuilder.project.labels import LabelBatch


class OfferedRow(JobResult):
    key: str
    number: int
    cells: list[tuple[str, str]]  # Each with its column's name.
    likeliest: list[str]  # The first is the suggestion, if there is one.
    label: str = ""  # The one in doubt.
    hard: bool = False
    picture: str | None = None  # Its path, if rows are pictures.
    text: str | None = None  # The whole of it, if its label is made of marks in it.


class OfferedRows(JobResult):
    rows: list[OfferedRow]
    batch: LabelBatch  # It has no labels yet.
    choices: list[str]  # The labels to choose from, unless they are numbers.
    decimal: str
    labelled: int
    unlabelled: int


class LabellingResult(JobResult):
    label: str
    labelled: int  # How many rows of the data have a label, and how many have none.
    unlabelled: int
    out: Path | None = None
    rows: int = 0  # Written to `out`.
    applied: int = 0
    undone: int = 0

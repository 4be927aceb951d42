"""What the jobs behind the formula editor return."""

from collections.abc import Sequence

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.formulas.conditions import KnownColumn
from modelbuilder.jobs.results import JobResult


class FormulaColumns(JobResult):
    columns: list[KnownColumn]


class FormulaPreview(JobResult):
    mistake: Diagnostic | None = None
    span: tuple[int, int] = (0, 0)  # Where the mistake is in the formula.
    kind: str = ""
    reads: Sequence[str] = ()
    lines: Sequence[list[str]] = ()  # For the first rows: the row's number, the result, and the cells that were read.
    uses_label: bool = False  # However indirectly.
    rows: int = 0
    kept: int = 0  # By a filter.
    failed: int = 0
    blank_as_zero: int = 0

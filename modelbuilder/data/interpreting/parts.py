"""The files whose rows were added to a project's data, and how findings name them.

An added row's number is its own in its file plus the file's offset, as if the file had been pasted below the others.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from modelbuilder.data.reading.cells import Cells
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.record import FileRows, in_file


@dataclass(frozen=True)
class ReplacedRows:
    """Rows as they were before a file replaced them. The project's labels know them only by these cells."""

    cells: dict[str, Cells]
    numbers: np.ndarray
    successors: np.ndarray  # The number of the row that took each one's place.


@dataclass(frozen=True)
class Part:
    name: str
    table: str  # Its key in `Settings.sources`.
    offset: int
    added: int
    replaced: int
    repeated: int
    revised: np.ndarray  # The numbers of its rows that took the place of a labelled row.
    earlier: ReplacedRows | None = None  # Only a project with labels of its own needs them.


def in_added_file(finding: Diagnostic, name: str, table: str, offset: int | None = None) -> Diagnostic:
    """Say which file is meant, and point the fixes for reading it at that file."""
    fixes = [
        Fix(label=fix.label, patch={"sources": {table: fix.patch["source"]}})
        for fix in finding.fixes
        if fix.patch and fix.patch.keys() == {"source"}
    ]
    files = [FileRows(file=name, rows=finding.rows or [], offset=offset)]
    return finding.model_copy(update={"message": in_file(name) + finding.message, "fixes": fixes, "files": files})


def with_files_named(findings: Iterable[Diagnostic], parts: Sequence[Part]) -> list[Diagnostic]:
    """Return the findings with each added row's own number, and with the names of the files."""
    return [_named(each, parts) if parts and each.rows and not each.files else each for each in findings]


def _named(finding: Diagnostic, parts: Sequence[Part]) -> Diagnostic:
    def part_of(number: int) -> tuple[int, str]:
        return next(((part.offset, part.name) for part in reversed(parts) if number > part.offset), (0, ""))

    files = [
        FileRows(file=name, rows=[number - offset for number in numbers], offset=offset)
        for (offset, name), numbers in groupby(sorted(finding.rows or [], key=part_of), part_of)
    ]
    if not files[-1].file:
        return finding
    # Rows that are not listed may lie in a later file, and rows with no count are only examples.
    all_listed = finding.count is not None and finding.count == len(finding.rows or [])
    in_one = len(files) == 1 and (all_listed or (finding.count and files[0].offset == parts[-1].offset))
    message = in_file(files[0].file) + finding.message if in_one else finding.message
    rows = [number for each in files for number in each.rows]
    return finding.model_copy(update={"message": message, "rows": rows, "files": files})

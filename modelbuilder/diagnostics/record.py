"""A diagnostic says what happened, where, and what to do. `Error` is the exception that carries it."""

import re
from typing import Any, Literal

from pydantic import BaseModel

Severity = Literal["error", "warning", "note"]
MAX_ROWS_LISTED = 100
IN_TEST_DATA = "In the test data: "  # Starts the message of a finding whose rows are not those of the training data.
# Starts the message of a finding that is about the test data, or about one added file.
LEAD = re.compile(rf'{IN_TEST_DATA}|In ".*?": ', re.DOTALL)


def in_file(name: str) -> str:
    return f'In "{name}": '


class FileRows(BaseModel, frozen=True):
    """Those of a finding's rows that lie in one of the files that make up the data."""

    file: str  # Empty for the project's own.
    rows: list[int]
    offset: int | None = None  # What the rows' numbers gain in the data as a whole, if they are part of it.


class Fix(BaseModel, frozen=True):
    """A remedy on offer: either a patch for `Settings.patched`, or an action that the window knows by name."""

    label: str
    patch: dict[str, Any] | None = None
    action: str | None = None


class Diagnostic(BaseModel, frozen=True):
    code: str
    severity: Severity
    title: str
    message: str
    help: str
    column: str | None = None
    rows: list[int] | None = None
    count: int | None = None
    fixes: list[Fix] = []
    log: str | None = None
    files: list[FileRows] = []  # Only where some of it is about a file whose rows were added.

    @property
    def rows_in_data(self) -> list[int]:
        """The numbers that its rows have in the data as a whole."""
        in_files = [row + each.offset for each in self.files if each.offset is not None for row in each.rows]
        return in_files if self.files else self.rows or []

    def rows_in_words(self, most: int) -> str:
        """List the first rows of each file."""
        return "; ".join(
            ", ".join(map(str, each.rows[:most]))
            + ", …" * (len(each.rows) > most)
            + f' of "{each.file}"' * bool(each.file)
            for each in self.files or [FileRows(file="", rows=self.rows or [])]
            if each.rows
        )

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class Error(Exception):
    """Work could not go on. `diagnostics` holds the cause, and whatever else was found on the way."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        causes = [each for each in self.diagnostics if each.severity == "error"] or self.diagnostics
        return "\n".join(f"{each.code}: {each.message} {each.help}" for each in causes)

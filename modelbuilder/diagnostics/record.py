"""A diagnostic says what happened, where, and what to do. `Error` is the exception that carries it."""

from typing import Any, Literal

from pydantic import BaseModel

Severity = Literal["error", "warning", "note"]
MAX_ROWS_LISTED = 100
IN_TEST_DATA = "In the test data: "  # Starts the message of a finding whose rows are not those of the training data.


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

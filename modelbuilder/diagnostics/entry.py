"""An entry is one wording of a code. It is declared in the catalogue, and filled in where the problem is found."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from string import Formatter
from typing import Any

from modelbuilder.diagnostics.record import MAX_ROWS_LISTED, Diagnostic, Error, Fix, Severity

MAX_QUOTED_LENGTH = 80
MAX_QUOTED_VALUES = 5


def _quoted(value: object) -> str:
    text = " ".join(str(value).splitlines())
    return f'"{text[:MAX_QUOTED_LENGTH]}…"' if len(text) > MAX_QUOTED_LENGTH else f'"{text}"'


class _MessageFormatter(Formatter):
    """Adds `{n:# row has|# rows have}` for plurals, and `{value:quoted}` for a value or a list of them."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if "|" in format_spec:
            one, many = format_spec.split("|")
            return (one if value == 1 else many).replace("#", f"{value:,}")
        if format_spec != "quoted":
            return format(value, format_spec)
        if not isinstance(value, list | tuple):
            return _quoted(value)
        more = len(value) - MAX_QUOTED_VALUES
        return ", ".join(map(_quoted, value[:MAX_QUOTED_VALUES])) + (f" and {more:,} more" if more > 0 else "")


@dataclass(frozen=True)
class Entry:
    code: str
    severity: Severity
    title: str
    message: str
    help: str
    explanation: str  # What `modelbuilder explain` and the manual say about the code.
    example: Mapping[str, Any] = field(default_factory=dict)  # The values with which they fill in the wording.

    def __call__(
        self,
        *,
        rows: Iterable[int] | None = None,
        fixes: Sequence[Fix] = (),
        log: str | None = None,
        severity: Severity | None = None,
        **values: Any,
    ) -> Diagnostic:
        """Fill in the wording. The values `column` and `count` also become fields of the record."""
        return Diagnostic(
            code=self.code,
            severity=severity or self.severity,
            title=self.title,
            message=_MessageFormatter().format(self.message, **values),
            help=_MessageFormatter().format(self.help, **values),
            column=values.get("column"),
            rows=None if rows is None else [int(row) for row in islice(rows, MAX_ROWS_LISTED)],
            count=None if values.get("count") is None else int(values["count"]),
            fixes=list(fixes),
            log=log,
        )

    def error(self, **values: Any) -> Error:
        return Error(self(**{**values, "severity": "error"}))

    def variant(self, **changes: Any) -> "Entry":
        """Return another wording of the same code."""
        return replace(self, **changes)


def _declare(severity: Severity, code: str, *wording: Any) -> Entry:
    return Entry(code, severity, *wording)


# Each declares a code of that usual severity. It takes the other fields of `Entry`, in order.
error, warning, note = partial(_declare, "error"), partial(_declare, "warning"), partial(_declare, "note")

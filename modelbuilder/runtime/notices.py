"""What an export tells its caller about the rows that it was given. The app has diagnostics with the same codes."""

from collections.abc import Iterator, Sequence

MOST_ROWS_KEPT = 10_000
_ROWS_SHOWN = 10
_EXAMPLE_LENGTH = 40


class ReadingWarning(UserWarning):
    """Some cells or rows could not be read, or were open to two readings. `rows` holds the first of `count`."""

    def __init__(self, code: str, what: str, column: str | None = None) -> None:
        super().__init__(code, what, column)
        self.code, self.what, self.column = code, what, column
        self.rows: list[int] = []
        self.count = 0
        self.example: str | None = None

    def __str__(self) -> str:
        listed = ", ".join(map(str, self.rows[:_ROWS_SHOWN]))
        more = f" and {self.count - _ROWS_SHOWN:,} more" if self.count > _ROWS_SHOWN else ""
        column = "" if self.column is None else f" of {self.column!r}, such as {self.example!r}"
        return f"row{'s' * (self.count > 1)} {listed}{more}{column}: {self.what}"


class Notices:
    """Gathers one warning for each kind of problem in each column."""

    def __init__(self) -> None:
        self._warnings: dict[tuple[str, str, str | None], ReadingWarning] = {}

    def __iter__(self) -> Iterator[ReadingWarning]:
        return iter(self._warnings.values())

    def add(self, code: str, what: str, rows: Sequence[int], column: str | None = None, example: str = "") -> None:
        if rows:
            warning = self._warnings.setdefault((code, what, column), ReadingWarning(code, what, column))
            warning.rows += rows[: MOST_ROWS_KEPT - len(warning.rows)]
            warning.count += len(rows)
            warning.example = warning.example or example[:_EXAMPLE_LENGTH]

"""The columns of a file of predictions, and how their cells are written."""

import csv
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from .schema import Schema

ENCODING = "utf-8-sig"  # Without the mark, Excel reads UTF-8 as a Windows code page.

_MOST_EXTRA_COLUMNS = 20
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_CURRENCY = r"(?:[A-Z]{0,2}[$¢£¤¥\u20a0-\u20c0])"
_DIGITS = r"[0-9.,][0-9.,'’ \u00a0\u202f]*(?:[eE][+-]?[0-9]+)?"
_SIGNED_NUMBER = re.compile(rf" *[+-] *(?:{_CURRENCY} ?)?(?:{_DIGITS}(?:%|{_CURRENCY}|[^\W\d_]{{1,3}})?)?")


def guarded(cell: str) -> str:
    """Add an apostrophe if a spreadsheet would run the cell as a formula. Signed numbers stay numbers."""
    return f"'{cell}" if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def prediction_names(schema: Schema, every_column: bool = False) -> list[str]:
    return [name for output in schema.outputs for name in output.written_columns(every_column)]


def header_names(input_names: Sequence[str], predicted_names: Sequence[str], extra: int = 0) -> list[str]:
    """Return the input's names, changed where they clash, then the predictions', then those of any `extra_columns`."""
    added = [*predicted_names, *(f"extra cell {number}" for number in range(1, min(extra, _MOST_EXTRA_COLUMNS) + 1))]
    taken = {*input_names, *added}
    names = []
    for name in input_names:
        if name in added:
            while name in taken:
                name += " (input)"
            taken.add(name)
        names.append(name)
    return names + added


def output_columns(
    outputs: Mapping[str, np.ndarray], schema: Schema, every_column: bool = False, scored: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Return a graph's outputs as one array for each of `prediction_names`. Rows not `scored` get NaN or None."""
    columns: dict[str, np.ndarray] = {}
    for output in schema.outputs:
        values, places = outputs[output.name], {name: place for place, name in enumerate(output.columns)}
        for name in output.written_columns(every_column):
            columns[name] = values[:, places[name]] if places else values
    if scored is None or scored.all():
        return columns
    blanks: dict[str, Any] = {name: np.nan if each.dtype.kind == "f" else None for name, each in columns.items()}
    blanks |= {output.name: output.if_unscored for output in schema.outputs if output.if_unscored}
    return {name: np.where(scored, column, blanks[name]) for name, column in columns.items()}


def as_records(columns: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    """Return a dictionary for each row, with None for a blank."""
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [{name: cell if cell == cell else None for name, cell in zip(columns, row, strict=True)} for row in rows]


def extra_columns(extra_cells: Sequence[Sequence[str]], extra: int, delimiter: str) -> list[list[str]]:
    """Lay out each row's cells beyond the header, of which there are up to `extra`. The last column takes the rest."""
    if not extra:
        return []
    last = min(extra, _MOST_EXTRA_COLUMNS) - 1
    columns = [[cells[place] if place < len(cells) else "" for cells in extra_cells] for place in range(last)]
    return [*columns, [delimiter.join(cells[last:]) for cells in extra_cells]]


class CsvWriter:
    """Writes comma-separated text, whatever the input was. Open the file with `ENCODING` and `newline=""`."""

    def __init__(self, file: TextIO, names: Sequence[str]) -> None:
        self._writer = csv.writer(file)
        self._writer.writerow(map(guarded, names))

    def write(self, columns: Sequence[Sequence[str] | np.ndarray]) -> None:
        self._writer.writerows(zip(*map(_cells, columns), strict=True))


def _cells(column: Sequence[str] | np.ndarray) -> Sequence[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "fiu":
        pattern = "%.7g" if column.dtype == np.float32 else "%.15g"  # These are the digits that the type holds.
        return [pattern % number if number == number else "" for number in column.tolist()]
    if isinstance(column, np.ndarray):
        column = ["" if cell is None else str(cell) for cell in column.tolist()]
    risky = {cell: guarded(cell) for cell in filter(_FORMULA.match, set(column))}
    return [risky.get(cell, cell) for cell in column] if risky else list(column)


@contextmanager
def guarded_output(data: Path, out: Path) -> Iterator[TextIO]:
    """Yield a file that becomes `out` if the block ends well and the data stays the same. This is for exports."""
    if out.exists() and out.samefile(data):
        raise ValueError("the output would replace the data")
    if _is_database(out):
        raise ValueError("the output would replace a project or a database")
    stamp, draft = _stamp(data), out.with_name(f".{out.name[:40]}.{os.urandom(4).hex()}.partial")
    try:
        with draft.open("w", encoding=ENCODING, newline="") as file:
            if out.exists():
                shutil.copymode(out, draft)  # A private file stays private.
            yield file
        if _stamp(data) != stamp:
            raise ValueError(f'"{data}" changed while it was being read: try again once it is complete')
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def _is_database(path: Path) -> bool:
    """Judge by the name as well as the content: a project that is being trained has no file until it has a model."""
    if ".mbproj" in path.resolve().suffix.lower():
        return True
    with suppress(OSError), path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
    return False


def _stamp(path: Path) -> tuple[int, ...]:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns

"""The columns of a file of predictions, and how their cells are written."""

import csv
import re
from collections.abc import Mapping, Sequence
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
    """An apostrophe keeps a spreadsheet from running the cell as a formula. Signed numbers stay numbers."""
    return f"'{cell}" if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def prediction_names(schema: Schema, probabilities: bool = False) -> list[str]:
    if schema.classes is None:
        return ["prediction", "lower", "upper"]
    return ["prediction", "confidence", *_probability_columns(schema, probabilities)]


def _probability_columns(schema: Schema, every_class: bool) -> dict[str, int]:
    """The name of each column of probabilities, and the place of its class."""
    classes = enumerate(schema.classes or ())
    return {f"probability:{name}": place for place, name in classes if every_class or name == schema.positive}


def output_names(input_names: Sequence[str], schema: Schema, probabilities: bool = False, extra: int = 0) -> list[str]:
    """The whole header: the input's columns, renamed where they clash, the predictions', then any `extra_columns`."""
    added = prediction_names(schema, probabilities)
    added += [f"extra cell {number}" for number in range(1, min(extra, _MOST_EXTRA_COLUMNS) + 1)]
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
    outputs: Mapping[str, np.ndarray], schema: Schema, probabilities: bool = False, scored: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """What `Model.run` gave, as one array for each of `prediction_names`. Rows not `scored` get NaN or None."""
    places = _probability_columns(schema, probabilities)
    names = prediction_names(schema, probabilities)
    columns = {name: outputs["probabilities"][:, places[name]] if name in places else outputs[name] for name in names}
    if scored is None or scored.all():
        return columns
    blanks: dict[str, Any] = {name: np.nan if each.dtype.kind == "f" else None for name, each in columns.items()}
    return {name: np.where(scored, column, blanks[name]) for name, column in columns.items()}


def output_rows(outputs: Mapping[str, np.ndarray], schema: Schema, probabilities: bool = False) -> list[dict[str, Any]]:
    columns = output_columns(outputs, schema, probabilities)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def extra_columns(extra_cells: Sequence[Sequence[str]], extra: int, delimiter: str) -> list[list[str]]:
    """Lay out each row's cells beyond the header, of which there are up to `extra`. The last column takes the rest."""
    if not extra:
        return []
    last = min(extra, _MOST_EXTRA_COLUMNS) - 1
    columns = [[cells[place] if place < len(cells) else "" for cells in extra_cells] for place in range(last)]
    return [*columns, [delimiter.join(cells[last:]) for cells in extra_cells]]


def format_numbers(numbers: np.ndarray) -> list[str]:
    """With a decimal point, and the digits that the type holds."""
    pattern = "%.7g" if numbers.dtype == np.float32 else "%.15g"
    return [pattern % number if number == number else "" for number in numbers.tolist()]


class CsvWriter:
    """Comma-separated, whatever the input was. Open the file with `ENCODING` and `newline=""`."""

    def __init__(self, file: TextIO, names: Sequence[str]) -> None:
        self._writer = csv.writer(file)
        self._writer.writerow(map(guarded, names))

    def write(self, columns: Sequence[Sequence[str] | np.ndarray]) -> None:
        self._writer.writerows(zip(*map(_cells, columns), strict=True))


def _cells(column: Sequence[str] | np.ndarray) -> Sequence[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "fiu":
        return format_numbers(column)
    if isinstance(column, np.ndarray):
        column = [cell or "" for cell in column.tolist()]
    risky = {cell: guarded(cell) for cell in filter(_FORMULA.match, set(column))}
    return [risky.get(cell, cell) for cell in column] if risky else list(column)

"""Score a delimited file without the app. Where the app detects a dialect, this looks for the model's column names."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from .cells import PADDING, ColumnRule, folded, parse_cells
from .model import ROWS_IN_BATCH, Model
from .names import column_names, fit_header, match_columns, repeated_header
from .output import ENCODING, CsvWriter, output_columns, output_names
from .records import Dialect, marked_encoding
from .schema import Schema
from .settling import proofs, settle_by_proofs

_BLOCK = 1 << 20
_HEAD_ROWS = 100
_DELIMITERS = (",", ";", "\t", "|")


def score_file(model: Model, data: Path, out: Path, probabilities: bool = False) -> None:
    """Writes `out` whole or not at all. Raises ValueError for a file that does not fit the model."""
    if out.exists() and out.samefile(data):
        raise ValueError("the output would replace the data")
    table = DelimitedFile(data, model.schema)
    rules, shown = _survey(table, model.rules)
    draft = out.with_name(f".{out.name[:40]}.{os.urandom(4).hex()}.partial")
    try:
        with draft.open("w", encoding=ENCODING, newline="") as file:
            writer = CsvWriter(file, output_names([table.names[place] for place in shown], model.schema, probabilities))
            for columns in table.batches():
                values = {rule.name: parse_cells(rule, columns[table.places[rule.name]]) for rule in rules}
                predictions = output_columns(model.run(values, len(columns[0])), model.schema, probabilities)
                writer.write([*(columns[place] for place in shown), *predictions.values()])
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def _survey(table: "DelimitedFile", rules: Sequence[ColumnRule]) -> tuple[list[ColumnRule], list[int]]:
    """The rules as the whole file settles them, and the columns that have a name or a value."""
    proven: dict[str, Counter[str]] = {rule.name: Counter() for rule in rules}
    empty = {place for place, cell in enumerate(table.header) if not cell.strip(PADDING)} - set(table.places.values())
    rows = 0
    for columns in table.batches():
        rows += len(columns[0])
        empty = {place for place in empty if not "".join(columns[place]).strip(PADDING)}
        for rule in rules:
            proven[rule.name] += proofs(rule, columns[table.places[rule.name]])
    if not rows:
        raise ValueError(f'"{table.path}" has no rows')
    return settle_by_proofs(rules, proven), [place for place in range(len(table.names)) if place not in empty]


class DelimitedFile:
    def __init__(self, path: Path, schema: Schema) -> None:
        self.path = path
        self._wanted = [column["name"] for column in schema.columns]
        self._encoding = _encoding(path, schema.dialect.get("encoding"))
        start = next(self._blocks(), "")
        marks = dict.fromkeys((schema.dialect.get("delimiter") or ",", *_DELIMITERS))
        if len(self._wanted) == 1 and folded(re.split("[\r\n]", start)[0]).strip('"') == folded(self._wanted[0]):
            marks = {"": None}
        quote, backslash = schema.dialect.get("quote", '"'), schema.dialect.get("backslash", False)
        dialects = [each for mark in marks for each in (Dialect(mark, quote, backslash), Dialect(mark))]
        heads = {dialect: dialect.split(start, most_rows=_HEAD_ROWS).rows or [[""]] for dialect in dialects}
        matches = {dialect: list(map(self._names_in, head)) for dialect, head in heads.items()}
        self._dialect = max(dialects, key=lambda dialect: max(matches[dialect]))
        found = max(matches[self._dialect])
        if not found and schema.dialect.get("header_row") == 0:
            self._dialect = max(dialects, key=lambda dialect: _usual_width(heads[dialect]))
            self._header_row, self.header = 0, [""] * _usual_width(heads[self._dialect])
        else:
            self._header_row = matches[self._dialect].index(found) + 1
            header, *below = heads[self._dialect][self._header_row - 1 :]
            self.header = fit_header(header, below)[0]
        self.names = column_names(self.header)
        self.places = match_columns(self._wanted, self.names)
        if absent := [name for name in self._wanted if name not in self.places]:
            raise ValueError(f'"{self.path}" lacks these columns: {", ".join(map(repr, absent))}')

    def batches(self) -> Iterator[list[Sequence[str]]]:
        """Each as columns. Title rows, repeated headers and trailing blank lines are not rows."""
        rows = self._rows()
        while batch := list(islice(rows, ROWS_IN_BATCH)):
            yield list(zip(*batch, strict=True))

    def _names_in(self, row: list[str]) -> int:
        return len(set(map(folded, self._wanted)).intersection(map(folded, row)))

    def _rows(self) -> Iterator[list[str]]:
        width = len(self.header)
        header = [cell.strip(PADDING).lower() for cell in self.header]
        names, order = set(header) if self._header_row else set(), list(range(width))
        for row in islice(self._split(), self._header_row, None):
            cells = (row + [""] * width)[:width] if len(row) != width else row
            like_header = cells[0].strip(PADDING).lower() in names
            if like_header and (again := repeated_header([cell.strip(PADDING).lower() for cell in cells], header)):
                order = again
            else:
                yield [cells[place] for place in order]

    def _split(self) -> Iterator[list[str]]:
        carried = ""
        for block in self._blocks():
            text = carried + block
            filled = len(text.rstrip("\r\n \x1a\0"))
            end = max(text.rfind("\n", 0, filled), text.rfind("\r", 0, filled)) + 1
            split = self._dialect.split(text[:end], final=False)
            yield from split.rows
            carried = text[split.end :]
        yield from self._dialect.split(re.sub(r"[\r\n][\r\n \x1a\0]*\Z", "", carried).rstrip("\x1a\0")).rows

    def _blocks(self) -> Iterator[str]:
        with self.path.open(encoding=self._encoding, errors="replace", newline="") as file:
            for block in iter(partial(file.read, _BLOCK), ""):
                yield block.replace("\n\ufeff", "\n")


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _encoding(path: Path, trained_on: str | None) -> str:
    with path.open("rb") as file:
        start = file.read(_BLOCK)
    if (marked := marked_encoding(start)) and marked != "utf-8-sig":
        return marked
    if trained_on in ("utf-16-le", "utf-16-be") and b"\0" in start:
        return trained_on
    try:
        with path.open(encoding="utf-8") as text:
            while text.read(_BLOCK):
                pass
    except UnicodeDecodeError:
        if trained_on is None or trained_on.startswith("utf"):
            raise ValueError(f'"{path}" is not UTF-8 text: save it as "CSV UTF-8"') from None
        return trained_on
    return "utf-8-sig"

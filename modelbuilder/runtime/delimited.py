"""Score a delimited file without the app. Where the app detects a dialect, this looks for the model's column names."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from .cells import PADDING, folded
from .clues import ROWS_OF_OTHER_COLUMNS, Clues
from .model import ROWS_IN_BATCH, Model
from .names import column_names, fit_header, match_columns, repeated_header
from .notices import Notices
from .output import ENCODING, CsvWriter, extra_columns, output_columns, output_names
from .parsing import parse_columns
from .records import Dialect, Split, cells_beyond, marked_encoding
from .schema import Schema
from .settling import Origin, Settled, settle_by_clues
from .slips import SlipFinder, expected_columns

_BLOCK = 1 << 20
_HEAD_ROWS = 100
_DELIMITERS = (",", ";", "\t", "|")
_SLIPPED = "no prediction, because cells are missing or extra, and the rest stand under the wrong names"
_STRAY = "a stray quote opens a cell, and was kept as part of its text"
_DOUBTFUL = "a quoted cell runs over lines that might be rows of their own, and was kept as one cell"


def score_file(
    model: Model,
    data: Path,
    out: Path,
    probabilities: bool = False,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Notices:
    """Write `out` whole or not at all. Raise ValueError for a file that does not fit the model, or that changes."""
    if out.exists() and out.samefile(data):
        raise ValueError("the output would replace the data")
    if _is_database(out):
        raise ValueError("the output would replace a project or a database")
    stamp, schema, notices = _stamp(data), model.schema, Notices()
    table = DelimitedFile(data, schema)
    origin = Origin(decimal, date_order, table.delimiter, schema.dialect.get("delimiter"))
    settled, shown, extra = _survey(table, model, origin)
    slips = table.slip_finder(settled)
    draft = out.with_name(f".{out.name[:40]}.{os.urandom(4).hex()}.partial")
    try:
        with draft.open("w", encoding=ENCODING, newline="") as file:
            if out.exists():
                shutil.copymode(out, draft)  # A private file stays private.
            writer = CsvWriter(file, output_names([table.names[at] for at in shown], schema, probabilities, extra))
            for batch in table.batches(notices):
                cells = {name: batch.columns[place] for name, place in table.places.items()}
                values, scored = parse_columns(settled, cells, batch.row_numbers, notices)
                slipped = slips.find(batch.widths, values, batch.cells_at) | [bool(each) for each in batch.extra_cells]
                notices.add("row-ragged", _SLIPPED, batch.row_numbers[slipped].tolist())
                predictions = output_columns(model.run(values, len(scored)), schema, probabilities, scored & ~slipped)
                beyond = extra_columns(batch.extra_cells, extra, table.delimiter)
                writer.write([*(batch.columns[place] for place in shown), *predictions.values(), *beyond])
        if _stamp(data) != stamp:
            raise ValueError(f'"{data}" changed while it was being read: try again once it is complete')
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)
    return notices


def _is_database(path: Path) -> bool:
    """The name counts as well as the content: a project that is being trained has no file until it has a model."""
    if ".mbproj" in path.resolve().suffix.lower():
        return True
    with suppress(OSError), path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
    return False


def _stamp(path: Path) -> tuple[int, ...]:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _survey(table: "DelimitedFile", model: Model, origin: Origin) -> tuple[list[Settled], list[int], int]:
    """Return the rules as the whole file settles them, the columns with a name or a value, and the most extra cells."""
    clues = {rule.name: Clues() for rule in model.rules if rule.convention}
    used = set(table.places.values())
    empty = {place for place, cell in enumerate(table.header) if not cell.strip(PADDING)} - used
    unused: list[Sequence[str]] | None = None
    extra = 0
    for batch in table.batches(Notices()):
        if unused is None:
            unused = [cells[:ROWS_OF_OTHER_COLUMNS] for place, cells in enumerate(batch.columns) if place not in used]
        empty = {place for place in empty if not "".join(batch.columns[place]).strip(PADDING)}
        extra = max(extra, *map(len, batch.extra_cells))
        for rule in (rule for rule in model.rules if rule.convention):
            clues[rule.name].add(Clues.of(rule, batch.columns[table.places[rule.name]]))
    if unused is None:
        raise ValueError(f'"{table.path}" has no rows')
    shown = [place for place in range(len(table.names)) if place not in empty]
    return settle_by_clues(model.rules, clues, origin, unused), shown, extra


@dataclass
class Rows:
    columns: list[Sequence[str]]
    row_numbers: np.ndarray  # As a spreadsheet shows them.
    widths: np.ndarray  # How many cells each row had.
    extra_cells: Sequence[Sequence[str]]  # Each row's cells beyond the table's width, unless they are all blank.

    def cells_at(self, place: int, rows: np.ndarray) -> list[str]:
        return [self.columns[place][row] for row in rows.tolist()]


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
        dialects = [
            each.fitted_to(start) for mark in marks for each in (Dialect(mark, quote, backslash), Dialect(mark))
        ]
        heads = {dialect: dialect.split(start, most_rows=_HEAD_ROWS).rows or [[""]] for dialect in dialects}
        matches = {dialect: list(map(self._names_in, head)) for dialect, head in heads.items()}
        self._dialect = max(dialects, key=lambda dialect: max(matches[dialect]))
        found = max(matches[self._dialect])
        self._lacking, self._row_names = 0, False
        if not found and schema.dialect.get("header_row") == 0:
            self._dialect = max(dialects, key=lambda dialect: _usual_width(heads[dialect]))
            self._header_row, self.header = 0, [""] * _usual_width(heads[self._dialect])
        else:
            self._header_row = matches[self._dialect].index(found) + 1
            header, *below = heads[self._dialect][self._header_row - 1 :]
            self.header, self._row_names = fit_header(header, below)
            self._lacking = 0 if self._row_names else len(self.header) - len(header)
        self.delimiter = self._dialect.delimiter or ","
        self.names = column_names(self.header)
        self.places = match_columns(self._wanted, self.names)
        self._expected = expected_columns(
            self.header, match_columns([*self._wanted, schema.label], self.names).values()
        )
        if absent := [name for name in self._wanted if name not in self.places]:
            raise ValueError(f'"{self.path}" lacks these columns: {", ".join(map(repr, absent))}')

    def batches(self, notices: Notices) -> Iterator[Rows]:
        """Title rows, repeated headers and trailing blank lines are not rows."""
        rows = self._rows(notices)
        while batch := list(islice(rows, ROWS_IN_BATCH)):
            numbers, cells, widths, extra_cells = zip(*batch, strict=True)
            yield Rows(list(zip(*cells, strict=True)), np.array(numbers), np.array(widths), extra_cells)

    def slip_finder(self, settled: Sequence[Settled]) -> SlipFinder:
        rules = {self.places[each.rule.name]: each.rule for each in settled}
        return SlipFinder(rules, len(self.header), self._expected, self._lacking, self._row_names)

    def _names_in(self, row: list[str]) -> int:
        return len(set(map(folded, self._wanted)).intersection(map(folded, row)))

    def _rows(self, notices: Notices) -> Iterator[tuple[int, list[str], int, list[str]]]:
        """Yield each row's number, its cells in the header's order, how many it had, and those beyond the header."""
        width = len(self.header)
        header = [cell.strip(PADDING).lower() for cell in self.header]
        names, order = set(header) if self._header_row else set(), list(range(width))
        for number, row in islice(enumerate(self._split(notices), start=1), self._header_row, None):
            cells = (row + [""] * width)[:width] if len(row) != width else row
            like_header = cells[0].strip(PADDING).lower() in names
            if like_header and (again := repeated_header([cell.strip(PADDING).lower() for cell in cells], header)):
                order = again
            else:
                yield number, [cells[place] for place in order], len(row), cells_beyond(row, width)

    def _split(self, notices: Notices) -> Iterator[list[str]]:
        first_row = 1
        for split in self._splits():
            for what, rows in ((_STRAY, split.stray_quotes + split.swallowing), (_DOUBTFUL, split.doubtful)):
                notices.add("quote-unclosed", what, [first_row + row for row in sorted(rows)])
            yield from split.rows
            first_row += len(split.rows)

    def _splits(self) -> Iterator[Split]:
        carried, split_rows = "", partial(self._dialect.split, width=len(self.header))
        for block in self._blocks():
            text = carried + block
            filled = len(text.rstrip("\r\n \x1a\0"))
            end = max(text.rfind("\n", 0, filled), text.rfind("\r", 0, filled)) + 1
            yield (split := split_rows(text[:end], final=False))
            carried = text[split.end :]
        yield split_rows(re.sub(r"[\r\n][\r\n \x1a\0]*\Z", "", carried).rstrip("\x1a\0"))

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

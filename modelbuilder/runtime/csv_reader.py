"""The exports' reader of delimited text. Where the app detects a layout, this looks for the model's column names."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np

from .header_names import Header, column_names, match_columns, repeated_header
from .headerless import names_by_place
from .layout.fixed_width import fixed_width_dialect
from .layout.row_names import quotes_row_names
from .layout.table import Marks, find_layout
from .notices import Notices
from .parsing.cells import PADDING, ColumnRule
from .parsing.folding import folded
from .schema import Schema
from .slips import SlipFinder
from .splitting import Dialect, SplitRows, cells_beyond
from .unicode import lines_not_utf8, marked_encoding

_BLOCK, _LONGEST_ROW = 1 << 20, 64_000_000
_HEAD_ROWS = 400
_CHARACTERS_IN_BATCH = 16_000_000
_Row = tuple[int, list[str], int, list[str]]
_BY_PLACE = "no column names, so the columns were taken to be in the training file's order"
_STRAY = "a stray quote opens a cell, and was kept as part of its text"
_DOUBTFUL = "a quoted cell runs over lines that might be rows of their own, and was kept as one cell"


class CsvBatch(NamedTuple):
    """Some rows of a file, with their columns in the header's order."""

    columns: list[Sequence[str]]
    row_numbers: np.ndarray  # As a spreadsheet shows them.
    widths: np.ndarray  # How many cells each row had.
    extra_cells: Sequence[Sequence[str]]  # Each row's cells beyond the table's width, unless they are all blank.

    def cells_at(self, place: int, rows: np.ndarray) -> list[str]:
        return [self.columns[place][row] for row in rows.tolist()]


class CsvReader:
    """Reads a file that holds a model's columns. Raises ValueError, with the cause, for one that it cannot read."""

    def __init__(self, path: Path, schema: Schema) -> None:
        self.path, self._label = path, schema.label
        self._encoding = _encoding(path, schema.dialect.get("encoding") or "utf-8")
        wanted = [column["name"] for column in schema.source_columns]
        start = "".join(islice(self._text(line_by_line=True), _HEAD_ROWS))
        delimiters = dict.fromkeys((schema.dialect.get("delimiter") or ",", *",;\t|"))
        if [folded(re.split("[\r\n]", start)[0]).strip('"')] == list(map(folded, wanted)):
            delimiters = {"": None}
        dialects = [Dialect.of(start, delimiter).fitted_to(start) for delimiter in delimiters]
        if " " in delimiters and (fixed := fixed_width_dialect(start)):
            dialects.insert(0 if schema.dialect.get("fixed_width") else len(dialects), fixed)
        heads = {dialect: dialect.split(start).rows or [[""]] for dialect in dialects}
        names = set(map(folded, wanted))
        matches = {each: [len(names.intersection(map(folded, row))) for row in heads[each][:100]] for each in dialects}
        self._dialect = max(dialects, key=lambda dialect: max(matches[dialect]))
        marks = Marks(row_names=quotes_row_names(start) or None)
        if not max(matches[self._dialect]) and schema.dialect.get("header_row") == 0:  # As it was in training.
            marks, self._dialect = Marks(header_row=0), _dialect_without_header(path, heads)
        kinds = {column["name"]: column.get("kind", "") for column in schema.source_columns}
        self.header = find_layout(heads[self._dialect], marks, kinds).header
        self.delimiter, self.names = self._dialect.delimiter or ",", column_names(self.header.cells)
        self._is_named_by_place = False
        if not self.header.row or not match_columns(wanted, self.names):
            self._name_by_place({self._dialect: heads[self._dialect]} | heads, schema)
        self.places = match_columns(wanted, self.names)
        if absent := [name for name in wanted if name not in self.places]:
            raise ValueError(f'"{path}" lacks these columns: {", ".join(map(repr, absent))}')

    def _name_by_place(self, heads: dict[Dialect, list[list[str]]], schema: Schema) -> None:
        """Take the first dialect, if any, in which the rows fit the model without a header."""
        rules = list(map(ColumnRule.from_dict, schema.source_columns))
        for dialect, head in heads.items():
            width = mode([len(row) for row in head if "".join(row).strip()] or [0])
            if names := names_by_place(head, width, rules, schema.dialect):
                self._is_named_by_place = names != self.names
                if self._is_named_by_place:
                    self._dialect, self.delimiter = dialect, dialect.delimiter or ","
                    self.header, self.names = Header([""] * width, 0, 1), names
                return

    def batches(self, size: int, notices: Notices) -> Iterator[CsvBatch]:
        """Yield every row but titles, repeated headers and the blank lines at the end."""
        notices.add("header-absent", _BY_PLACE, [1] * self._is_named_by_place)
        rows = self._rows(notices)
        while batch := _up_to_a_size(islice(rows, size)):
            numbers, cells, widths, extra_cells = zip(*batch, strict=True)
            yield CsvBatch(list(zip(*cells, strict=True)), np.array(numbers), np.array(widths), extra_cells)

    def slip_finder(self, rules: Sequence[ColumnRule]) -> SlipFinder:
        wanted = match_columns([*self.places, self._label], self.names).values()
        return SlipFinder({self.places[rule.name]: rule for rule in rules}, self.header, wanted)

    def _rows(self, notices: Notices) -> Iterator[_Row]:
        """Yield each row's number, its cells in the header's order, how many it had, and those beyond the header."""
        width, number = len(self.names), 0
        header = [cell.strip(PADDING).lower() for cell in self.header.cells]
        names, order = set(header) if self.header.row else set(), list(range(width))
        for split in self._splits():
            for position, fault in split.faults.items():
                notices.add("quote-unclosed", _DOUBTFUL if fault == "doubtful" else _STRAY, [number + position + 1])
            for row in split.rows:
                if (number := number + 1) < self.header.first_data_row:
                    continue
                cells = (row + [""] * width)[:width] if len(row) != width else row
                like_header = cells[0].strip(PADDING).lower() in names
                if like_header and (again := repeated_header([cell.strip(PADDING).lower() for cell in cells], header)):
                    order = again
                else:
                    yield number, [cells[place] for place in order], len(row), cells_beyond(row, width)

    def _splits(self) -> Iterator[SplitRows]:
        """Split block after block. The last line that is not blank waits, since it may be the file's last."""
        text, split_rows = "", partial(self._dialect.split, width=len(self.names))
        for block in self._text():
            text += block
            filled = len(text.rstrip("\r\n \x1a\0"))
            end = max(text.rfind("\n", 0, filled), text.rfind("\r", 0, filled)) + 1
            yield (split := split_rows(text[:end], final=end > _LONGEST_ROW))
            text = text[split.end :]
        yield split_rows(re.sub(r"[\r\n][\r\n \x1a\0]*\Z", "", text).rstrip("\x1a\0"))

    def _text(self, line_by_line: bool = False) -> Iterator[str]:
        """Yield whole lines, without byte order marks, also where files were joined."""
        try:
            with self.path.open(encoding=self._encoding, newline="") as file:
                while lines := file.read(0 if line_by_line else _BLOCK) + file.readline():
                    yield lines.lstrip("\ufeff").replace("\n\ufeff", "\n")
        except UnicodeError:
            name = self._encoding.removesuffix("-sig").upper()
            raise ValueError(f'"{self.path}" is not {name} text throughout: save it as "CSV UTF-8"') from None


def _up_to_a_size(rows: Iterator[_Row]) -> list[_Row]:
    """Take rows until they hold as much text as a batch may."""
    taken, characters = [], 0
    for row in rows:
        taken.append(row)
        if (characters := characters + sum(map(len, row[1]))) > _CHARACTERS_IN_BATCH:
            break
    return taken


def _dialect_without_header(path: Path, heads: dict[Dialect, list[list[str]]]) -> Dialect:
    """Choose the first delimiter that splits the usual row. The training file's comes first."""
    first, *others = [each for each, rows in heads.items() if mode(map(len, rows)) > 1] or list(heads)[:1]
    if first.delimiter == "," and any(each.delimiter in ";\t" for each in others):  # The commas may be decimal marks.
        raise ValueError(f'"{path}" has no header, and more than one delimiter fits it: add a row of column names')
    return first


def _encoding(path: Path, trained_on: str) -> str:
    """Choose between Unicode and the training file's encoding."""
    with path.open("rb") as file:
        if marked := marked_encoding(start := file.peek(4)):
            return marked
        if trained_on.startswith("utf"):
            return trained_on if b"\0" in start else "utf-8"
        sample, among_utf8 = lines_not_utf8(iter(partial(file.read, _BLOCK), b""))
    return trained_on if sample and not among_utf8 else "utf-8"

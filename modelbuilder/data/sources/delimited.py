"""Delimited text, a block at a time: by Arrow where the block is well formed, else by the forgiving splitter."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from modelbuilder.data import arrow, limits
from modelbuilder.data.sources import files
from modelbuilder.data.sources.dialect import detect_dialect
from modelbuilder.data.sources.encoding import Encoding, utf8_blocks
from modelbuilder.data.sources.grid import CHUNK_CELLS, HEAD_ROWS, Chunk, Grid, chunk_of
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue.reading import (
    FILE_EMPTY,
    QUOTE_MAY_SWALLOW_ROWS,
    QUOTE_STRAY,
    QUOTES_AROUND_ROWS,
)
from modelbuilder.project.source import Source
from modelbuilder.runtime.records import Dialect

_HEAD_LINES = 20
_MOST_MARKS_COUNTED = 100
_BLOCK_BYTES_PER_COLUMN = 8_000
_LEAST_BYTES_PER_COLUMN = 200


def open_delimited(path: Path, source: Source, encoding: Encoding, expected: Collection[str], quick: bool) -> Grid:
    text = _first_lines(path, encoding, _HEAD_LINES + (source.header_row or 0))
    if not text.strip():
        raise FILE_EMPTY.error(name=path.name)
    dialect = detect_dialect(text, source.delimiter, source.quote, expected)
    dialect = replace(dialect, trusted=source.quote is not None).fitted_to(text)
    line_end = re.search(r"\r\n|\r|\n", text)
    format = {
        "type": "text",
        "encoding": encoding.name,
        # A single column is shown as the plain CSV that it is.
        "delimiter": dialect.delimiter or ",",
        "quote": dialect.quote,
        "backslash": dialect.backslash,
        "line_end": line_end[0] if line_end else "\n",
    }
    reader = _Reader(path, encoding, dialect, quick, list(encoding.diagnostics))
    head = dialect.split(text, most_rows=HEAD_ROWS + (source.header_row or 0)).rows
    return Grid(path.name, format, reader.chunks, head=head, diagnostics=reader.diagnostics)


def _first_lines(path: Path, encoding: Encoding, fewest: int) -> str:
    lines: list[bytes] = []
    size = 0
    for block, _, _ in _line_blocks(path, encoding, files.BLOCK_BYTES):
        for line in block.splitlines(keepends=True):
            lines.append(line)
            size += len(line)
            if len(lines) > fewest and size > files.FIRST_BLOCK_BYTES / 2:
                return b"".join(lines).decode("utf-8")
    return b"".join(lines).decode("utf-8")


def _line_blocks(path: Path, encoding: Encoding, size: int, least: int = 0) -> Iterator[tuple[bytes, float, bool]]:
    """Whole lines, the share read, and whether they are the last. Blank lines at the file's end are left off."""
    carried = b""
    for block, fraction in utf8_blocks(path, encoding, size):
        carried, held = carried + block, len(carried)
        if len(carried) < least or (fraction == 1 and held < size):  # A few lines are worth no chunk of their own.
            continue
        end = _last_line(carried)
        block, carried = carried[:end], carried[end:]
        limits.LINE_BYTES.check(len(carried))
        if end:
            yield block, fraction, False
    end = _last_line(carried)
    limits.LINE_BYTES.check(len(carried) - end)
    yield carried[:end] + re.split(rb"[\r\n]", carried[end:], maxsplit=1)[0].rstrip(b"\x1a\0") + b"\n", 1.0, True


def _last_line(content: bytes) -> int:
    """Where the last line that is not blank starts."""
    filled = len(content.rstrip(b"\r\n \x1a\0"))
    newline = content.rfind(b"\n", 0, filled)
    return max(newline, content.rfind(b"\r", newline + 1, filled)) + 1


def _line_pattern(mark: str, marks: int) -> str:
    """Match a line with so many delimiters. Arrow's patterns cannot count far, so a wide line may have any number."""
    mark, count = f"\\x{ord(mark):02x}", f"{{{marks}}}" if marks <= _MOST_MARKS_COUNTED else "*"
    return rf"[^{mark}\r\n]*(?:{mark}[^{mark}\r\n]*){count}"


@dataclass
class _Reader:
    path: Path
    encoding: Encoding
    dialect: Dialect
    quick: bool
    diagnostics: list[Diagnostic]
    stray_quotes: list[int] = field(default_factory=list)
    swallowing: list[int] = field(default_factory=list)
    doubtful: list[int] = field(default_factory=list)

    def chunks(self, width: int) -> Iterator[Chunk]:
        self.stray_quotes, self.swallowing, self.doubtful = [], [], []
        next_row, carried = 1, b""
        size = min(max(files.BLOCK_BYTES, width * _BLOCK_BYTES_PER_COLUMN), limits.LINE_BYTES.most // 2)
        least = 0 if self.quick else width * _LEAST_BYTES_PER_COLUMN
        for block, fraction, final in _line_blocks(self.path, self.encoding, size, least):
            block = carried + block
            end = self._well_formed_part(block)
            columns = self._by_arrow(block[:end], width) if end == len(block) or (end and not final) else None
            if columns and not self._may_hide_rows(block, columns):
                chunks = [Chunk(columns, np.arange(next_row, next_row + len(columns[0])), fraction)]
                carried = block[end:]
            else:
                chunks, carried = self._forgivingly(block, width, next_row, fraction, final)
            for chunk in chunks:
                next_row += len(chunk)
                yield chunk
        self._report()

    def _well_formed_part(self, block: bytes) -> int:
        """How much of the block is whole rows that Arrow reads just as the forgiving splitter would."""
        mark, quote = self.dialect.delimiter, self.dialect.quote
        if len(mark.encode()) != 1 or mark == " " or self.dialect.backslash or self.dialect.wrapped:
            return 0
        if not quote or quote.encode() not in block:
            return len(block)
        end = len(block)
        if block.count(quote.encode()) % 2:  # The last row goes on in the next block.
            inside = True
            while inside and end > len(block) // 2:
                start = block.rfind(b"\n", 0, end - 1) + 1
                inside ^= block.count(quote.encode(), start, end) % 2 == 1
                end = start
        mark = f"\\x{ord(mark):02x}"
        cell = rf"(?:{quote}(?:[^{quote}]|{quote}{quote})*{quote}| *(?:[^ {quote}{mark}\r\n][^{mark}\r\n]*)?)"
        text = arrow.from_bytes(np.array([0, end], np.int32), np.frombuffer(block, np.uint8)).view(pa.binary())
        return end if arrow.matches(text, rf"\A(?:{cell}[{mark}\r\n])*\z")[0] else 0

    def _by_arrow(self, block: bytes, width: int) -> list[pa.StringArray] | None:
        names = [str(place) for place in range(width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                pyarrow.csv.ParseOptions(
                    delimiter=self.dialect.delimiter,
                    quote_char=self.dialect.quote or False,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except ValueError:  # Some row has another number of cells.
            return None
        return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]

    def _forgivingly(
        self, block: bytes, width: int, first_row: int, fraction: float, final: bool
    ) -> tuple[list[Chunk], bytes]:
        text = block.decode("utf-8")
        split = self.dialect.split(text, final or len(block) > limits.LINE_BYTES.most, width=width)
        self.stray_quotes += [first_row + position for position in split.stray_quotes]
        self.swallowing += [first_row + position for position in split.swallowing]
        self.doubtful += [first_row + position for position in split.doubtful]
        step = max(CHUNK_CELLS // width, 500)
        chunks = [
            chunk_of(split.rows[start : start + step], width, first_row + start, fraction)
            for start in range(0, len(split.rows), step)
        ]
        return chunks, text[split.end :].encode("utf-8")

    def _may_hide_rows(self, block: bytes, columns: list[pa.StringArray]) -> bool:
        """Arrow takes all the rows between two stray quotes for one valid cell, so such a block goes the slow way."""
        mark, quote, width = self.dialect.delimiter, self.dialect.quote, len(columns)
        for place, column in enumerate(columns if quote and quote.encode() in block else ()):
            data = arrow.to_bytes(column)[1]
            if not ((data == ord("\n")) | (data == ord("\r"))).any():
                continue
            first, last = (_line_pattern(mark, marks) for marks in (width - 1 - place, place))
            positions = np.flatnonzero(arrow.matches(column, rf"\A{first}[\r\n](?s:.*[\r\n])?{last}\z"))
            rows = zip(*(arrow.take(each, positions).to_pylist() for each in columns if len(positions)), strict=True)
            if any(self.dialect.likeness_to_rows(list(row), place, width) > 0 for row in rows):
                return True
        return False

    def _report(self) -> None:
        literal = Fix(label="Treat quotes as ordinary characters", patch={"source": {"quote": ""}})
        trust = Fix(
            label="Read what is between the quotes as one cell", patch={"source": {"quote": self.dialect.quote}}
        )
        for entry, rows, fix in (
            (QUOTE_STRAY, self.stray_quotes, literal),
            (QUOTES_AROUND_ROWS, self.swallowing, trust),
            (QUOTE_MAY_SWALLOW_ROWS, self.doubtful, literal),
        ):
            if rows and (finding := entry(count=len(rows), rows=rows, fixes=[fix])) not in self.diagnostics:
                self.diagnostics.append(finding)

"""Reads delimited text a block at a time: by Arrow where it is well formed, else by the forgiving splitter."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from modelbuilder.data import arrow, limits
from modelbuilder.data.reading.sources import files
from modelbuilder.data.reading.sources.dialect import WrappedDialect, detect_dialect
from modelbuilder.data.reading.sources.encoding import TextEncoding, utf8_blocks
from modelbuilder.data.reading.sources.grid import HEAD_ROWS, Chunk, Grid, chunks_of
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue import reading
from modelbuilder.project.source import Source
from modelbuilder.runtime.layout.row_names import quotes_row_names
from modelbuilder.runtime.splitting import Dialect, QuoteFault

_Lines = tuple[bytes, float, bool]  # Whole lines, the share of the file read so far, and whether they are the last.

_HEAD_LINES = 20
_MOST_MARKS_COUNTED = 100
_BLOCK_BYTES_PER_COLUMN = 8_000
_LEAST_BYTES_PER_COLUMN = 200


def open_delimited(path: Path, source: Source, encoding: TextEncoding, expected: Collection[str], quick: bool) -> Grid:
    text = _first_lines(path, encoding, _HEAD_LINES + (source.header_row or 0) + (source.header_rows or 0))
    if not text.strip():
        raise reading.FILE_EMPTY.error(name=path.name)
    dialect = detect_dialect(text, source.delimiter, source.quote, expected)
    dialect = replace(dialect, trusted=source.quote is not None).fitted_to(text)
    line_end = re.search(r"\r\n|\r|\n", text)
    format = {
        "type": "text",
        "encoding": encoding.name,
        "delimiter": dialect.delimiter or ",",  # A single column is shown as the plain CSV that it is.
        "quote": dialect.quote,
        "backslash": dialect.backslash,
        "line_end": line_end[0] if line_end else "\n",
    }
    if dialect.cuts:
        format["fixed_width"] = True
    diagnostics = list(encoding.diagnostics)

    def chunks(width: int) -> Iterator[Chunk]:
        size = min(max(files.BLOCK_BYTES, width * _BLOCK_BYTES_PER_COLUMN), limits.LINE_BYTES.most // 2)
        blocks = _line_blocks(path, encoding, size, 0 if quick else width * _LEAST_BYTES_PER_COLUMN)
        faults: dict[int, QuoteFault] = {}
        yield from _parse(blocks, dialect, width, faults)
        diagnostics.extend([each for each in _quote_findings(faults, dialect.quote) if each not in diagnostics])

    head = dialect.split(text, most_rows=HEAD_ROWS + (source.header_row or 0)).rows
    return Grid(path.name, format, chunks, head=head, diagnostics=diagnostics, row_names=quotes_row_names(text) or None)


def _first_lines(path: Path, encoding: TextEncoding, fewest: int) -> str:
    text, blocks = bytearray(), _line_blocks(path, encoding, files.BLOCK_BYTES)
    for number, line in enumerate(line for block, _, _ in blocks for line in block.splitlines(keepends=True)):
        text += line
        if number >= fewest and len(text) > files.FIRST_BLOCK_BYTES / 2:
            break
    return text.decode("utf-8")


def _line_blocks(path: Path, encoding: TextEncoding, size: int, least: int = 0) -> Iterator[_Lines]:
    """Yield blocks of at least `least` bytes, without the blank lines at the file's end."""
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
    """Return where the last line that is not blank starts."""
    filled = len(content.rstrip(b"\r\n \x1a\0"))
    newline = content.rfind(b"\n", 0, filled)
    return max(newline, content.rfind(b"\r", newline + 1, filled)) + 1


def _parse(blocks: Iterator[_Lines], dialect: Dialect, width: int, faults: dict[int, QuoteFault]) -> Iterator[Chunk]:
    """Yield the rows in the blocks, and note in `faults` the numbers of those with odd quotes."""
    next_row, carried = 1, b""
    for block, fraction, final in blocks:
        block = carried + block
        end = _well_formed_part(block, dialect)
        columns = _by_arrow(block[:end], dialect, width) if end == len(block) or (end and not final) else None
        if columns and not _may_hide_rows(block, columns, dialect):
            count, carried = len(columns[0]), block[end:]
            yield Chunk(columns, np.arange(next_row, next_row + count), fraction)
        else:
            text = block.decode("utf-8")
            split = dialect.split(text, final or len(block) > limits.LINE_BYTES.most, width=width)
            count, carried = len(split.rows), text[split.end :].encode("utf-8")
            faults |= {next_row + position: fault for position, fault in split.faults.items()}
            yield from (replace(chunk, fraction=fraction) for chunk in chunks_of(split.rows, width, next_row))
        next_row += count


def _well_formed_part(block: bytes, dialect: Dialect) -> int:
    """Return how much of the block is whole rows that Arrow reads just as the forgiving splitter would."""
    mark, quote = dialect.delimiter, dialect.quote
    if len(mark.encode()) != 1 or mark == " " or dialect.backslash or isinstance(dialect, WrappedDialect):
        return 0
    if not quote or quote.encode() not in block:
        return len(block)
    end, in_quotes = len(block), block.count(quote.encode()) % 2 == 1
    while in_quotes and end > len(block) // 2:  # The last row goes on in the next block.
        start = block.rfind(b"\n", 0, end - 1) + 1
        in_quotes ^= block.count(quote.encode(), start, end) % 2 == 1
        end = start
    mark = f"\\x{ord(mark):02x}"
    cell = rf"(?:{quote}(?:[^{quote}]|{quote}{quote})*{quote}| *(?:[^ {quote}{mark}\r\n][^{mark}\r\n]*)?)"
    text = arrow.from_bytes(np.array([0, end], np.int32), np.frombuffer(block, np.uint8)).view(pa.binary())
    return end if arrow.matches(text, rf"\A(?:{cell}[{mark}\r\n])*\z")[0] else 0


def _by_arrow(block: bytes, dialect: Dialect, width: int) -> list[pa.StringArray] | None:
    names = [str(place) for place in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except ValueError:  # Some row has another number of cells.
        return None
    return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]


def _may_hide_rows(block: bytes, columns: list[pa.StringArray], dialect: Dialect) -> bool:
    """Return whether Arrow may have taken all the rows between two stray quotes for one valid cell."""
    mark, quote, width = dialect.delimiter, dialect.quote, len(columns)
    for place, column in enumerate(columns if quote and quote.encode() in block else ()):
        data = arrow.to_bytes(column)[1]
        if not ((data == ord("\n")) | (data == ord("\r"))).any():
            continue
        first, last = (_line_pattern(mark, marks) for marks in (width - 1 - place, place))
        positions = np.flatnonzero(arrow.matches(column, rf"\A{first}[\r\n](?s:.*[\r\n])?{last}\z"))
        rows = zip(*(arrow.take(each, positions).to_pylist() for each in columns if len(positions)), strict=True)
        if any(dialect.likeness_to_rows(list(row), place, width) > 0 for row in rows):
            return True
    return False


def _line_pattern(mark: str, marks: int) -> str:
    """Match a line with so many delimiters. Arrow's patterns cannot count far, so a wide line may have any number."""
    mark, count = f"\\x{ord(mark):02x}", f"{{{marks}}}" if marks <= _MOST_MARKS_COUNTED else "*"
    return rf"[^{mark}\r\n]*(?:{mark}[^{mark}\r\n]*){count}"


def _quote_findings(faults: dict[int, QuoteFault], quote: str) -> Iterator[Diagnostic]:
    literal = Fix(label="Treat quotes as ordinary characters", patch={"source": {"quote": ""}})
    trust = Fix(label="Read what is between the quotes as one cell", patch={"source": {"quote": quote}})
    for kind, entry, fix in (
        ("stray", reading.QUOTE_STRAY, literal),
        ("swallowing", reading.QUOTES_AROUND_ROWS, trust),
        ("doubtful", reading.QUOTE_MAY_SWALLOW_ROWS, literal),
    ):
        if rows := [row for row, fault in faults.items() if fault == kind]:
            yield entry(count=len(rows), rows=rows, fixes=[fix])

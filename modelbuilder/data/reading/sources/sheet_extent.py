"""Refuses a sheet with a stray cell far from its table, since the reader takes memory for every cell in between."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from modelbuilder.data import limits
from modelbuilder.data.reading.sources import files
from modelbuilder.data.reading.sources.percent_formats import column_letters, column_number, sheet_path
from modelbuilder.diagnostics.catalogue.table_layout import SHEET_MOSTLY_EMPTY

_AFFORDABLE_CELLS = 5_000_000  # Each takes 32 bytes.
_EMPTIEST = 4  # Beyond that, the area between the corners may be so many times that of the rows and columns in use.
_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_FAR_COLUMN = re.compile(rb' r="([A-Z]{3}|[D-Z][A-Z])\d+"[^>]*(?<!/)>')
_SAMPLE_BYTES = 1 << 18
_ROW_START = re.compile(rb"<table:table-row(?=[ >/])")
_SHEET_START = re.compile(rb'<table:table [^>]*?table:name="([^"]*)"')
_ROWS_REPEATED = re.compile(rb'[^>]*?number-rows-repeated="(\d+)"')
_COLUMNS_REPEATED = re.compile(rb'table-cell [^>]*?number-columns-repeated="(\d+)"')


def check_xlsx_sheet(archive: zipfile.ZipFile, name: str) -> None:
    columns: set[bytes] = set()
    height = rows = 0
    with archive.open(sheet_path(archive, name)) as sheet:
        for block in row_blocks(sheet, b"row>"):
            end = max(block.rfind(b"v>"), block.rfind(b"is>"))  # Formatted cells without a value may follow.
            cells = _CELL.findall(block, 0, min(end, _SAMPLE_BYTES)) if not rows else []
            cells += _CELL.findall(block, max(end - _SAMPLE_BYTES // 4, 0), max(end, 0))
            columns.update((letters for letters, _ in cells), _FAR_COLUMN.findall(block))
            height, rows = max([height, *(int(number) for _, number in cells)]), rows + block.count(b"row>", 0, end) + 1
    _check(name, height, max(map(column_number, columns), default=0), rows * len(columns))


def check_ods_sheets(archive: zipfile.ZipFile) -> None:
    """Check every sheet, since all are loaded together."""
    sheet = _OdsExtent("")
    with archive.open("content.xml") as content:
        for block in row_blocks(content, b"</table:table-row>"):
            for place, part in enumerate(_ROW_START.split(block)):
                if place:
                    sheet.add(part)
                if named := _SHEET_START.findall(part):
                    sheet.check()
                    sheet = _OdsExtent(named[-1].decode("utf-8", "replace"))
    sheet.check()


@dataclass
class _OdsExtent:
    """An ods file writes a run of empty rows or cells once, with its length."""

    name: str
    rows: int = 0
    height: int = 0
    width: int = 0
    rows_used: int = 0
    columns_used: int = 0

    def add(self, row: bytes) -> None:
        count = int(repeated[1]) if (repeated := _ROWS_REPEATED.match(row)) else 1
        self.rows += count
        if (last := row.rfind(b"office:value-type=")) >= 0:
            last = row.find(b">", last)
            cells = row.count(b"<table:table-cell", 0, last) + row.count(b"<table:covered-table-cell", 0, last)
            self.width = max(self.width, cells + sum(int(each) - 1 for each in _COLUMNS_REPEATED.findall(row, 0, last)))
            self.height, self.columns_used = self.rows, max(self.columns_used, cells)
            self.rows_used += count

    def check(self) -> None:
        _check(self.name, self.height, self.width, self.rows_used * self.columns_used)


def row_blocks(file: IO[bytes], ending: bytes) -> Iterator[bytes]:
    """Yield the content in blocks of whole rows."""
    carried = b""
    while block := file.read(files.BLOCK_BYTES):
        whole, mark, carried = (carried + block).rpartition(ending)
        limits.LINE_BYTES.check(len(carried))
        yield whole + mark
    yield carried


def _check(name: str, height: int, width: int, used: int) -> None:
    if height * width > max(_AFFORDABLE_CELLS, used * _EMPTIEST):
        raise SHEET_MOSTLY_EMPTY.error(sheet=name, row=height, letters=column_letters(width))
    limits.SHEET_CELLS.check(height * width)

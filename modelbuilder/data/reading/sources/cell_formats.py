"""Reads what calamine leaves out of an xlsx sheet: each cell's number format, and errors such as #N/A."""

import io
import zipfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from modelbuilder.data.reading.sources.grid import StoredRow
from modelbuilder.data.reading.sources.percent_formats import column_number, sheet_path

NumberFormat = str | int  # A code, or the number of one of Excel's own, which follow the reader's country.
_BLOCK_BYTES = 1 << 16


@dataclass(slots=True)
class Formatted:
    value: Any
    number_format: NumberFormat
    serial: float | None = None  # The number that the sheet holds, from which a date or a time was rounded.


@dataclass(slots=True)
class _Cell:
    column: int
    number_format: NumberFormat
    kind: str
    content: str = ""


def with_formats(
    rows: Iterable[StoredRow], content: bytes, sheet: str, first_column: int
) -> Generator[StoredRow, None, None]:
    """Wrap the values that have a format. The rows of a workbook that is not xlsx stay as they are."""
    marked = _marked_rows(content, sheet)
    number, cells = 0, list[_Cell]()
    for row in rows:
        while number < row.number:
            number, cells = next(marked, (row.number, []))
        values = list(row.values)
        for cell in cells if number == row.number else ():
            if 0 <= (place := cell.column - first_column) < len(values):
                values[place] = _formatted(values[place], cell)
        yield row._replace(values=values)


def _formatted(value: Any, cell: _Cell) -> Any:
    if cell.kind == "e":
        return cell.content
    if cell.kind == "n" and cell.content and not isinstance(value, str):
        return Formatted(value, cell.number_format, float(cell.content))
    return Formatted(value, cell.number_format)


def _marked_rows(content: bytes, sheet: str) -> Iterator[tuple[int, list[_Cell]]]:
    """Yield each row's number, with its cells that have a format or an error."""
    unreadable = zipfile.BadZipFile, KeyError, ValueError, ElementTree.ParseError, expat.ExpatError
    with suppress(*unreadable), zipfile.ZipFile(io.BytesIO(content)) as archive:
        formats = _formats_by_style(ElementTree.fromstring(archive.read("xl/styles.xml")))
        settings = ElementTree.fromstring(archive.read("xl/workbook.xml")).find("{*}workbookPr[@date1904]")
        reader = _SheetReader(formats, from_1900=settings is None or settings.get("date1904") in ("0", "false"))
        with archive.open(sheet_path(archive, sheet)) as file:
            while block := file.read(_BLOCK_BYTES):
                reader.parser.Parse(block)
                yield from reader.rows[:-1]  # The last may go on in the next block.
                del reader.rows[:-1]
        yield from reader.rows


def _formats_by_style(styles: ElementTree.Element) -> dict[str, NumberFormat]:
    own = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    numbers = [each.get("numFmtId", "0") for each in styles.iterfind("{*}cellXfs/*")]
    formats = {str(style): own.get(number) or int(number) for style, number in enumerate(numbers)}
    return {style: each for style, each in formats.items() if each and str(each).lower() != "general"}


class _SheetReader:
    """Gathers `rows` from the XML that its `parser` is fed. A row or a cell that states no place follows the last."""

    def __init__(self, formats: dict[str, NumberFormat], from_1900: bool) -> None:
        self.rows: list[tuple[int, list[_Cell]]] = [(0, [])]
        self._formats, self._from_1900 = formats, from_1900
        self._named, self._unnamed = "", 0  # The last cell that stated its place, and how many have followed.
        self._cell: _Cell | None = None
        self._in_value = False
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler, self.parser.CharacterDataHandler = self._start, self._text

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        self._in_value = name == "v"
        if name == "row":
            self.rows.append((int(attributes.get("r") or self.rows[-1][0] + 1), []))
            self._named, self._unnamed = "", 0
        elif name == "c":
            place, kind = attributes.get("r"), attributes.get("t", "n")
            self._named, self._unnamed = (place, 0) if place else (self._named, self._unnamed + 1)
            number_format, self._cell = self._formats.get(attributes.get("s", "0"), ""), None
            if number_format or kind == "e":
                column = column_number(self._named.rstrip("0123456789").encode()) + self._unnamed - 1
                self._cell = _Cell(column, number_format, kind)
                self.rows[-1][1].append(self._cell)

    def _text(self, text: str) -> None:
        # The serial numbers of a workbook that counts from 1904 would be other dates in ours.
        if self._in_value and self._cell and (self._from_1900 or self._cell.kind == "e"):
            self._cell.content += text.strip()

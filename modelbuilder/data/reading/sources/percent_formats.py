"""Finds the columns that an xlsx sheet shows as percents. It stores 12% as 0.12, and calamine gives no formats."""

import io
import re
import zipfile
from collections import Counter
from contextlib import suppress
from itertools import islice
from xml.etree import ElementTree

_BUILT_IN_PERCENTS = {"9", "10"}
_LITERAL = re.compile(r'"[^"]*"|\\.')  # A sign in quotes is only shown, and multiplies nothing.
_NUMBER_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})\d+"(?: s="(\d+)")?(?: t="n")?>')
_START_BYTES, _MOST_CELLS = 1 << 20, 20_000


def percent_columns(content: bytes, sheet: str) -> list[int]:
    """Return the places, from 0 for column A, in which most of the first numbers are formatted as percents."""
    unreadable = zipfile.BadZipFile, KeyError, ElementTree.ParseError
    with suppress(*unreadable), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if styles := _percent_styles(ElementTree.fromstring(archive.read("xl/styles.xml"))):
            with archive.open(sheet_path(archive, sheet)) as file:
                cells = islice(_NUMBER_CELL.finditer(file.read(_START_BYTES)), _MOST_CELLS)
            votes: Counter[bytes] = Counter()
            for cell in cells:
                votes[cell[1]] += 1 if int(cell[2] or 0) in styles else -1
            return sorted(column_number(letters) - 1 for letters in +votes)
    return []


def column_number(letters: bytes) -> int:
    return sum((each - 64) * 26**place for place, each in enumerate(reversed(letters)))


def column_letters(number: int) -> str:
    return column_letters((number - 1) // 26) + chr(65 + (number - 1) % 26) if number > 0 else ""


def _percent_styles(styles: ElementTree.Element) -> set[int]:
    own = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    percents = {number for number, code in own.items() if "%" in _LITERAL.sub("", code)} | _BUILT_IN_PERCENTS
    return {place for place, each in enumerate(styles.iterfind("{*}cellXfs/*")) if each.get("numFmtId") in percents}


def sheet_path(archive: zipfile.ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {each.get("Id", ""): each.get("Target", "") for each in links}
    attributes = {each.get("name"): each.attrib for each in book.iterfind("{*}sheets/*")}[sheet]
    target = targets[next((value for key, value in attributes.items() if key.endswith("}id")), "")]
    return target[1:] if target.startswith("/") else f"xl/{target}"

"""Gives the sheets of Excel 2003's XML, which many systems still export under the name .xls."""

import datetime
from collections.abc import Iterable, Iterator
from contextlib import suppress

from lxml import etree

from modelbuilder.data.reading.sources.spanned_rows import SpannedRows
from modelbuilder.runtime.parsing.cells import cell_text

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_DAY_OF_BARE_TIMES = datetime.date(1899, 12, 31)


def tables(blocks: Iterable[bytes]) -> dict[str, list[list[str]]]:
    """Return the rows of each sheet, by its name."""
    sheets, rows = dict[str, list[list[str]]](), SpannedRows()
    for element in _ended(blocks):
        if element.tag == f"{_SS}Row":
            rows.start_row(_index(element))
            for cell in element.iterchildren(f"{_SS}Cell"):
                width, height = (1 + _count(cell, name) for name in ("MergeAcross", "MergeDown"))
                rows.add(_text(cell.find(f"{_SS}Data")), width, height, _index(cell))
        else:
            if any(rows.rows):
                sheets[_attribute(element, "Name") or f"Sheet{len(sheets) + 1}"] = rows.rows
            rows = SpannedRows()
        element.clear()
    return sheets


def _ended(blocks: Iterable[bytes]) -> Iterator[etree._Element]:
    options = {"encoding": "utf-8", "resolve_entities": False, "no_network": True}
    parser = etree.XMLPullParser(tag=(f"{_SS}Row", f"{_SS}Worksheet"), **options)
    for number, block in enumerate(blocks):
        parser.feed(block if number else block.lstrip())
        yield from (element for _, element in parser.read_events())
    parser.close()


def _attribute(element: etree._Element, name: str) -> str:
    return element.get(_SS + name) or element.get(name, "")


def _count(element: etree._Element, name: str) -> int:
    return max(int(_attribute(element, name) or 0), 0)


def _index(element: etree._Element) -> int | None:
    """Return the position of a row or cell that does not follow on from the last, counted from 0."""
    return number - 1 if (number := _count(element, "Index")) else None


def _text(data: etree._Element | None) -> str:
    if data is None:
        return ""
    text, kind = "".join(data.itertext()), _attribute(data, "Type")
    with suppress(ValueError):
        if kind == "Number":
            return text if text.isdigit() else cell_text(float(text))
        if kind == "Boolean":
            return cell_text(bool(int(text)))
        if kind == "DateTime":
            moment = datetime.datetime.fromisoformat(text)
            return cell_text(moment.time() if moment.date() == _DAY_OF_BARE_TIMES else moment)
    return text

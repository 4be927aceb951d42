"""Gives the tables in a page of HTML, as many systems export them under the name .xls. Nothing is fetched."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lxml import etree

from modelbuilder.data.reading.sources.spanned_rows import SpannedRows

_UNSEEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_NOT_TEXT = {"script", "style", "select"}
_BREAKS = {"br", "p", "div", "li"}
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")


@dataclass
class _OpenTable:
    rows: SpannedRows = field(default_factory=SpannedRows)
    footer: SpannedRows = field(default_factory=SpannedRows)  # It may be written before the body.
    caption: str = ""


def tables(blocks: Iterable[bytes]) -> dict[str, list[list[str]]]:
    """Return the rows of each table with some text in it, by its caption or else its number."""
    opened: list[_OpenTable] = []
    every: list[_OpenTable] = []
    for event, element in _events(blocks):
        if event == "start":
            if element.tag == "table":
                opened.append(_OpenTable())
                every.append(opened[-1])
        elif opened:
            if element.tag == "tr":
                _add_row(element, opened[-1].footer if element.getparent().tag == "tfoot" else opened[-1].rows)
            elif element.tag == "caption":
                opened[-1].caption = " ".join(_text(element).split())[:60]
            else:
                opened.pop()
            element.clear(keep_tail=True)
    named: dict[str, list[list[str]]] = {}
    for table in every:
        if any(rows := table.rows.rows + table.footer.rows):
            numbered = f"Table {len(named) + 1}"
            named[table.caption if table.caption and table.caption not in named else numbered] = rows
    return named


def _events(blocks: Iterable[bytes]) -> Iterator[tuple[str, etree._Element]]:
    options = {"encoding": "utf-8", "remove_comments": True, "remove_pis": True, "huge_tree": True}
    parser = etree.HTMLPullParser(("start", "end"), tag=("table", "caption", "tr"), **options)
    for block in blocks:
        parser.feed(block)
        yield from parser.read_events()
    parser.close()
    yield from parser.read_events()


def _add_row(row: etree._Element, rows: SpannedRows) -> None:
    rows.start_row()
    for cell in row.iter("td", "th"):  # Those of a table inside it have been cleared.
        rows.add(_text(cell), _span(cell.get("colspan")), _span(cell.get("rowspan")))


def _span(written: str | None) -> int:
    digits = written and re.match(r"\s*(\d{1,9})", written)
    return max(int(digits[1]), 1) if digits else 1


def _text(cell: etree._Element) -> str:
    """Return the text that a browser shows, without the marks of references that an encyclopaedia adds."""
    if len(cell) == 0:
        return _SPACES.sub(" ", cell.text or "").strip()
    for inner in list(cell.iterdescendants()):
        is_reference = inner.tag == "sup" and "reference" in inner.get("class", "")
        if inner.tag in _NOT_TEXT or is_reference or _UNSEEN.search(inner.get("style", "")):
            inner.clear(keep_tail=True)
        elif inner.tag in _BREAKS:
            inner.text, inner.tail = f" {inner.text or ''}", f" {inner.tail or ''}"
    return _SPACES.sub(" ", "".join(cell.itertext())).strip()

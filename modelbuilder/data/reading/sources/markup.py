"""Reads the tables of HTML and of Excel 2003's XML as the sheets of a workbook."""

import codecs
import email
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lxml import etree

from modelbuilder.data import limits
from modelbuilder.data.reading.sources import excel_xml, files, html_tables
from modelbuilder.data.reading.sources.encoding import TextEncoding, detect_encoding, utf8_blocks
from modelbuilder.data.reading.sources.grid import HEAD_ROWS, Chunk, Grid, chunks_of
from modelbuilder.data.reading.sources.parts import choice_notes, require_part
from modelbuilder.data.reading.sources.sheet_choice import Sheet, likeliest_sheet
from modelbuilder.diagnostics.catalogue.reading import FILE_DAMAGED, NOT_A_TABLE
from modelbuilder.project.source import Source

Tables = dict[str, list[list[str]]]

_DECLARED = re.compile(rb"<(?:meta\b[^>]*?\bcharset|\?xml\b[^>]*?\bencoding)\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_EXCEL_XML = re.compile(rb"<(?:\w+:)?Workbook\b[^>]*urn:schemas-microsoft-com:office:spreadsheet")
_MAIL_HEADER = re.compile(rb"[\w-]+:")
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
# Browsers take each of these for the larger code page that has grown out of it, and so pages rely on that.
_AS_BROWSERS_DO = {"ascii": "cp1252", "iso8859-1": "cp1252", "iso8859-9": "cp1254", "gb2312": "gb18030"}
_AS_BROWSERS_DO |= {"shift_jis": "cp932", "euc_kr": "cp949"}


def list_parts(source: Source) -> list[str]:
    path = Path(source.path or "")
    return list(_tables(path, _encoding(path, source.encoding)))


def open_grid(source: Source, expected: Collection[str]) -> Grid:
    path = Path(source.path or "")
    encoding = _encoding(path, source.encoding)
    tables = _tables(path, encoding)
    name = _likeliest(tables, expected) if source.sheet is None else require_part(source.sheet, list(tables))
    rows, notes = tables[name], choice_notes(name, list(tables)) if source.sheet is None else []

    def chunks(width: int) -> Iterator[Chunk]:
        return (replace(chunk, widths=None) for chunk in chunks_of(rows, width, 1, len(rows)))

    head = _head(rows, source.header_row or 0)
    format = {"type": "markup", "encoding": encoding.name, "sheet": name}
    return Grid(path.name, format, chunks, head=head, diagnostics=[*notes, *encoding.diagnostics])


def _encoding(path: Path, chosen: str | None) -> TextEncoding:
    """Go by what the file declares, unless it is Unicode anyway: a template's declaration is often out of date."""
    detected = detect_encoding(path, chosen)
    if detected.diagnostics and (declared := _DECLARED.search(files.first_block(path))):
        with suppress(LookupError, ValueError):
            name = codecs.lookup(declared[1].decode()).name
            if b"<td>".decode(name) == "<td>" and not name.startswith("utf"):
                return TextEncoding(_AS_BROWSERS_DO.get(name, name), "replace")
    return detected


def _tables(path: Path, encoding: TextEncoding) -> Tables:
    is_excel = _EXCEL_XML.search(next(utf8_blocks(path, encoding))[0])
    blocks = _pages(path) if _MAIL_HEADER.match(files.first_block(path)) else _blocks(path, encoding)
    try:
        tables = (excel_xml if is_excel else html_tables).tables(blocks)
    except (etree.LxmlError, LookupError, ValueError):
        raise FILE_DAMAGED.error(name=path.name, kind="a workbook" if is_excel else "a web page") from None
    if not tables:
        raise NOT_A_TABLE.error(name=path.name, what="a web page or XML")
    return tables


def _pages(path: Path) -> Iterator[bytes]:
    """Yield the pages in a "single file web page", which is packed like an e-mail and has one for each sheet."""
    for part in email.message_from_bytes(files.all_bytes(path)).walk():
        if part.get_content_type() == "text/html" and isinstance(page := part.get_payload(decode=True), bytes):
            name = codecs.lookup(part.get_content_charset("utf-8")).name
            yield _PAGE_END.sub("", page.decode(_AS_BROWSERS_DO.get(name, name), "replace")).encode()


def _blocks(path: Path, encoding: TextEncoding) -> Iterator[bytes]:
    size = 0
    for block, _ in utf8_blocks(path, encoding, files.FIRST_BLOCK_BYTES):  # A parsed block takes far more memory.
        size += len(block)
        limits.DOCUMENT_BYTES.check(size)
        yield block


def _likeliest(tables: Tables, expected: Collection[str]) -> str:
    if len(tables) == 1:
        return next(iter(tables))
    return likeliest_sheet({name: Sheet(_head(rows), len(rows)) for name, rows in tables.items()}, expected)


def _head(rows: list[list[str]], above: int = 0) -> list[list[str]]:
    """Return the first rows, as wide as a sheet's would be."""
    widest = max(map(len, rows))
    return [row + [""] * (widest - len(row)) for row in rows[: above + HEAD_ROWS]]

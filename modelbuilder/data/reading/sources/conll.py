"""Reads CoNLL: a line for each token, whose cells lie apart by tabs or spaces and are never quoted."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from modelbuilder.data import limits
from modelbuilder.data.reading.sources.encoding import TextEncoding, utf8_blocks
from modelbuilder.data.reading.sources.grid import Chunk, Grid, chunks_of
from modelbuilder.data.reading.tokens.columns import (
    DOCUMENT_START,
    find_token_columns,
    has_named_tags,
    has_outside_tags,
)
from modelbuilder.data.reading.tokens.tags import read_tag

_LINES_JUDGED = 2_000
_LINE_END = re.compile(r"\r\n|\r|\n")
_NEW_DOCUMENT = re.compile(rf"{DOCUMENT_START}|#\s*(?:newdoc|begin document)\b")
_SETTING = re.compile(r"#\s*[\w. -]+\s=\s")  # Such as "# text = ...".


def open_conll(path: Path, encoding: TextEncoding, start: str, is_expected: bool) -> Grid | None:
    """Return the file's lines as rows, or None unless its `start` is CoNLL. A file with a header is not.

    Unless tagged words are expected, tags that could be grades or codes leave the file an ordinary table.
    """
    lines = _LINE_END.split(start, _LINES_JUDGED)[:-1]
    mark = "\t" if 2 * sum("\t" in line for line in lines) > sum(map(bool, lines)) else " "
    plain = [_cells(line, mark) for line in lines if not line.startswith(("#", DOCUMENT_START))]
    has_commas = all(row[0].endswith((",", ";")) for row in plain if row)  # It is CSV with spaces after them.
    if has_commas or not has_outside_tags(plain) or not (is_expected or has_named_tags(plain)):
        return None
    width = Counter(len(row) for row in plain if row).most_common(1)[0][0]
    head = [_row(line, mark, width) for line in lines]
    columns = find_token_columns([], head)
    if not columns or _is_header(next(row for row in head if row[1:]), columns.tag, head):
        return None

    def chunks(width_wanted: int) -> Iterator[Chunk]:
        return chunks_of((_row(line, mark, width) for line in _lines(path, encoding)), width_wanted, 1)

    format = {"type": "text", "encoding": encoding.name, "delimiter": mark, "quote": "", "conll": True}
    return Grid(path.name, format, chunks, head=head, diagnostics=list(encoding.diagnostics))


def _is_header(row: list[str], tag: int, rows: Iterable[list[str]]) -> bool:
    read = read_tag(row[tag])
    return not (read and read.position) and sum(each[tag : tag + 1] == [row[tag]] for each in rows) == 1


def _lines(path: Path, encoding: TextEncoding) -> Iterator[str]:
    carried = ""
    for block, _ in utf8_blocks(path, encoding):
        text = carried + block.decode("utf-8")
        whole = len(text) - text.endswith("\r")  # Its line feed may be in the next block.
        *lines, carried = _LINE_END.split(text[:whole])
        carried += text[whole:]
        limits.LINE_BYTES.check(len(carried))
        yield from lines
    yield carried.rstrip("\r\x1a")


def _cells(line: str, mark: str) -> list[str]:
    if mark == "\t" and "\t" in line:
        return [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")] if line.strip() else []
    return [cell for cell in line.replace("\t", " ").split(" ") if cell]


def _row(line: str, mark: str, width: int) -> list[str]:
    """Return a line's cells. A comment gives none, but a line whose token is "#" or a hashtag does."""
    if line[:1] in "#-" and _NEW_DOCUMENT.match(line):
        return [DOCUMENT_START]
    cells = _cells(line, mark)
    if not cells or (len(cells) == width and line[0] != "#"):
        return cells
    tags = [tag for tag in map(read_tag, cells) if tag]
    if line[0] == "#" and (_SETTING.match(line) or not _is_tagged_line(cells, width)):
        return []
    if len(cells) > width:  # Its token has spaces in it.
        return [" ".join(cells[: len(cells) - width + 1]), *cells[len(cells) - width + 1 :]]
    is_blank_token = line[0].isspace() and len(cells) == width - 1 and tags and tags[-1].position
    return ["", *cells] if is_blank_token else cells + [""] * (width - len(cells))


def _is_tagged_line(cells: list[str], width: int) -> bool:
    """Of the comments, only a single word after "#" could be a tag that is just a kind. Those are in lower case."""
    tags = [read_tag(cell) for cell in cells[1:]]
    return len(cells) == width and any(tag and (tag.position or tag.kind.isupper() or cells[0] != "#") for tag in tags)

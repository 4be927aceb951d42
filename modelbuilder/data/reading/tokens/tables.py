"""Gives a grid of tagged tokens a row for each text, and a column that holds the text."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.reading.sources.grid import HEAD_ROWS, Chunk, Grid
from modelbuilder.data.reading.tokens import columns as token_columns
from modelbuilder.data.reading.tokens.lists import literal, strings_in
from modelbuilder.data.reading.tokens.sentences import NumberedRow, sentences
from modelbuilder.data.reading.tokens.tags import are_tags, joined, places_in, read_tag
from modelbuilder.diagnostics.catalogue.table_layout import TOKENS_APART, TOKENS_JOINED
from modelbuilder.project.source import Source
from modelbuilder.runtime.header_names import column_names, match_columns

TEXT, ENTITIES, DOCUMENT = "text", "entities", "document"
TOKENS_NAME = re.compile(r"(?i)tokens?|words?|tokenized_text")
TAGS_NAME = re.compile(r"(?i)(?:.*[\W_])?(?:tags?|labels?|ner|ne|bio|iob2?|entity|entities)")
_SPACY_PAIR = re.compile(r"""\{\s*["']entities["']\s*:\s*\[""")
_TITLE_ROWS, _ROWS_IN_CHUNK, _LISTS_JUDGED, _LONGEST_TAG = 10, 5_000, 50, 60


def as_texts(grid: Grid, source: Source, expected: Collection[str]) -> Grid:
    """Return any other grid as it is. Unless the source asks for sentences, tagged words only gain a note."""
    if expected and not source.as_sentences:
        return grid
    if grid.names is None:
        if grid.head and all(len(row) == 2 and _SPACY_PAIR.match(row[1]) for row in grid.head[:_TITLE_ROWS]):
            return _named(grid, [TEXT, ENTITIES], lambda: _rows(grid, 2, 0), {})
        names, header_row = ([], 0) if grid.format.get("conll") else _header(grid.head, source.header_row)
        head: Sequence[Sequence[str]] = grid.head[header_row:]
    elif any(map(token_columns.TOKEN_NAME.fullmatch, grid.names)) and _may_have_tags(grid.names, expected):
        names, header_row = grid.names, 0
        head = [row for _, row in islice(_rows(grid, len(names), 0), HEAD_ROWS)]
    else:
        return grid
    table = grid, names, header_row, head
    texts = _from_token_rows(*table) or _from_lists(*table, expected)
    if source.as_sentences:
        return texts or grid
    if texts and token_columns.has_named_tags(head):
        grid.diagnostics.append(TOKENS_APART())
    return grid


def _may_have_tags(names: Sequence[str], expected: Collection[str]) -> bool:
    """Reading ahead costs time, so a source that names its columns is only looked into if the names suggest it."""
    return any(map(TOKENS_NAME.fullmatch, names)) and (bool(expected) or any(map(TAGS_NAME.fullmatch, names)))


def _header(head: Sequence[Sequence[str]], marked: int | None) -> tuple[list[str], int]:
    """Return the column names and their row's number: the first row that names tokens, or the last above any tag."""
    if marked is not None:
        return column_names(list(head[marked - 1])) if 0 < marked <= len(head) else [], marked
    found: tuple[list[str], int] = [], 0
    for number, row in enumerate(head[:_TITLE_ROWS], start=1):
        if any(len(cell) < _LONGEST_TAG and (tag := read_tag(cell)) and tag.position for cell in row):
            break
        if sum(map(bool, row)) > 1:
            found = column_names(list(row)), number
            if any(map(TOKENS_NAME.fullmatch, found[0])):
                break
    return found


def _from_token_rows(grid: Grid, names: list[str], header_row: int, head: Sequence[Sequence[str]]) -> Grid | None:
    found = token_columns.has_outside_tags(head) and token_columns.find_token_columns(names, head)
    if not found:
        return None
    width, filled = max(len(names), *map(len, head)), [not token_columns.is_remark(row) for row in head]
    has_breaks = found.sentence is not None or not all(filled[filled.index(True) : -1])
    has_documents = found.document is not None or any(token_columns.DOCUMENT_START in row for row in head)
    shown = [TEXT, ENTITIES, *[DOCUMENT] * has_documents]
    kept = [] if found.sentence is None else [found.sentence]

    def rows() -> Iterator[NumberedRow]:
        for each in sentences(_rows(grid, width, header_row), found, ends_at_stops=not has_breaks):
            yield (
                each.row_number,
                [*each.cells(), *[each.document] * has_documents, *(each.first_row[at] for at in kept)],
            )

    changed = zip((found.token, found.tag, found.document), shown, strict=False)
    was = {names[at]: now for at, now in changed if at is not None and at < len(names)}
    table = _named(grid, [*shown, *(names[at] for at in kept)], rows, was)
    table.diagnostics.append(TOKENS_JOINED())
    return table


def _from_lists(
    grid: Grid, names: list[str], header_row: int, head: Sequence[Sequence[str]], expected: Collection[str]
) -> Grid | None:
    """Add the text that each list of tokens makes, unless a column has it already."""
    place = next((at for at, name in enumerate(names) if TOKENS_NAME.fullmatch(name)), None)
    head = [row for row in head if len(row) >= len(names)][:_LISTS_JUDGED]
    if place is None or match_columns([TEXT], names):
        return None
    lists = [(row, tokens) for row in head if (tokens := strings_in(row[place]))]
    if 2 * len(lists) <= len(head):
        return None
    others = [at for at in range(len(names)) if at != place]
    has_text = any(all(places_in(row[at], tokens) for row, tokens in lists) for at in others)
    has_tags = any(_are_lists_of_tags(names[at], [row[at] for row, _ in lists]) for at in others)
    if has_text or not (has_tags or (len(expected) == 1 and not match_columns(expected, names))):
        return None

    def rows() -> Iterator[NumberedRow]:
        for number, row in _rows(grid, len(names), header_row):
            yield number, [joined(strings_in(row[place]) or [])[0], *row]

    return _named(grid, [TEXT, *names], rows, {names[place]: TEXT})


def _are_lists_of_tags(name: str, cells: Sequence[str]) -> bool:
    tags = [tag for value in map(literal, cells) if isinstance(value, list) for tag in value]
    if all(isinstance(tag, str) for tag in tags):
        return are_tags(tags, plain_too=True)
    return name.lower().startswith("ner") or (bool(TAGS_NAME.fullmatch(name)) and 2 * tags.count(0) > len(tags))


def _rows(grid: Grid, width: int, header_row: int) -> Iterator[NumberedRow]:
    for chunk in grid.chunks(width):
        rows = zip(chunk.row_numbers.tolist(), zip(*map(arrow.as_shown, chunk.columns), strict=True), strict=True)
        yield from (each for each in rows if each[0] > header_row)


def _named(grid: Grid, names: list[str], rows: Callable[[], Iterable[NumberedRow]], was: dict[str, str]) -> Grid:
    """`was` gives the new name of each column that has changed, so that either name can be chosen."""

    def chunks(width: int) -> Iterator[Chunk]:
        remaining = iter(rows())
        while some := list(islice(remaining, _ROWS_IN_CHUNK)):
            numbers, cells = zip(*some, strict=True)
            yield Chunk([arrow.strings(column) for column in zip(*cells, strict=True)], np.array(numbers))
        table.diagnostics += [each for each in grid.diagnostics if each not in table.diagnostics]

    format = {key: grid.format[key] for key in ("encoding", "member", "sheet", "table") if key in grid.format}
    table = Grid(grid.title, format | {"type": "tokens", "renamed": was}, chunks, names, [], list(grid.diagnostics))
    return table

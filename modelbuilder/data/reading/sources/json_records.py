"""Reads JSON and JSON Lines. Nested objects become columns named like "address.city"."""

import json
import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from modelbuilder.data import limits
from modelbuilder.data.reading.sources.encoding import TextEncoding, utf8_blocks
from modelbuilder.data.reading.sources.geometry import coordinates
from modelbuilder.data.reading.sources.grid import HEAD_ROWS, Chunk, Grid, chunks_of
from modelbuilder.data.reading.sources.squad import is_passage, with_questions_as_rows
from modelbuilder.diagnostics.catalogue.reading import FILE_EMPTY, JSON_INVALID, NOT_A_TABLE
from modelbuilder.runtime.parsing.cells import cell_text

_BETWEEN = r"(?>[\s,\x1e]++|(?://|```)[^\r\n]*+)*+"
_SKIP = re.compile(_BETWEEN)
_OPENING = re.compile(
    _BETWEEN + r'(?:\{\s*(?:"(?>[^"\\]|\\.)*+"\s*:|\})|\[\s*(?:[\[{\]]|["\d-].*\][ \t]*(?:[\r\n]|$)))'
)
_DECODER = json.JSONDecoder(strict=False)
_CUT_OFF = 12  # A fault this near the end of a block may only be a value that goes on in the next.


def looks_like_json(text: str) -> bool:
    return _OPENING.match(text) is not None


def open_json(path: Path, encoding: TextEncoding, expected: Collection[str], quick: bool) -> Grid:
    records = partial(_records, path, encoding, expected)
    format, found = {"type": "json", "encoding": encoding.name}, list(encoding.diagnostics)
    head = list(islice(records(), HEAD_ROWS))
    if not head:
        raise FILE_EMPTY.error(name=path.name)
    if all(isinstance(record, list) for record in head):
        rows = [_cells(record) for record in head]
        return Grid(path.name, format, lambda width: chunks_of(map(_cells, records()), width, 1), None, rows, found)
    names: dict[str, bool] = {}  # Whether any record has a value there.
    flattened, count, given = partial(_flattened, expected=frozenset(expected)), 0, 0
    for flat in map(flattened, head if quick else records()):
        count, given = count + 1, given + len(flat)
        for name, value in flat.items():
            names[name] = value is not None or names.get(name, False)
        limits.COLUMNS.check(len(names))
        limits.check_sparseness(count * len(names), given)
    # A null in place of an object is no column of its own.
    parents = {name.rpartition(".")[0] for name in names}
    columns = [name for name, filled in names.items() if filled or name not in parents]

    places = {name: place for place, name in enumerate(columns)}

    def row(record: Any) -> list[str]:
        cells = [""] * len(columns)
        for name, value in flattened(record).items():
            if name in places:
                cells[places[name]] = cell_text(value)
        return cells

    def chunks(width: int) -> Iterator[Chunk]:
        return chunks_of(map(row, records()), width, 2, None if quick else count)

    return Grid(path.name, format, chunks, names=columns, diagnostics=found)


def _cells(record: Any) -> list[str]:
    limits.JSON_DEPTH.check(_depth(record))
    return [cell_text(cell) for cell in record] if isinstance(record, list) else [cell_text(record)]


def _flattened(record: Any, expected: Collection[str], prefix: str = "", depth: int = 1) -> dict[str, Any]:
    if not isinstance(record, dict):
        record = {"value": record}
    if not prefix and not any(isinstance(value, dict | list) for value in record.values()):
        return record
    limits.JSON_DEPTH.check(depth)
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            # A model may have been trained on a geometry's list of coordinates.
            if f"{prefix}{key}.coordinates" not in expected and (point := coordinates(value)) is not None:
                within = prefix if key == "geometry" else f"{prefix}{key}."
                flat |= {within + name: number for name, number in point.items()}
                value = {"type": value["type"]}
            flat |= _flattened(value, expected, f"{prefix}{key}.", depth + 1)
        else:
            limits.JSON_DEPTH.check(depth + _depth(value))
            flat[prefix + key] = value
    return flat


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while nested := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [inner for each in nested for inner in (each.values() if isinstance(each, dict) else each)]
    return depth


def _values(path: Path, encoding: TextEncoding) -> Iterator[Any]:
    """Yield each top-level value, or each item of a top-level list, without holding more than one of them."""
    blocks = (block.decode("utf-8") for block, _ in utf8_blocks(path, encoding))
    text, position, line, ended = "", 0, 1, False
    in_list: bool | None = None
    while True:
        start = _SKIP.match(text, position).end()  # type: ignore[union-attr]
        if len(text) - start > _CUT_OFF or (ended and start < len(text)):
            if in_list is None:
                rows_on_lines = re.match(r"\[[^\r\n]*\]\s*[\r\n]\s*\[", text[start:])
                in_list = text[start] == "[" and not rows_on_lines
                position = start + in_list
                continue
            if in_list and text[start] == "]":
                in_list, position = None, start + 1
                continue
            try:
                value, end = _DECODER.raw_decode(text, start)
            except RecursionError:
                raise limits.JSON_DEPTH.error() from None
            except ValueError as problem:
                where = getattr(problem, "pos", start)
                if ended or not (where > len(text) - _CUT_OFF or "Unterminated" in str(problem)):
                    raise JSON_INVALID.error(name=path.name, line=line + text.count("\n", 0, where)) from None
            else:
                if ended or end < len(text) - _CUT_OFF:
                    position = end
                    yield value
                    continue
        elif ended:
            if in_list:
                raise JSON_INVALID.error(name=path.name, line=line + text.count("\n"))
            return
        line += text.count("\n", 0, position)
        # Doubling what is held keeps the retries on one huge value linear.
        more = list(islice(blocks, 1 + (len(text) - position) // 4_000_000))
        text, position, ended = "".join([text[position:], *more]), 0, not more
        limits.DOCUMENT_BYTES.check(len(text))


def _records(path: Path, encoding: TextEncoding, expected: Collection[str]) -> Iterator[Any]:
    return chain.from_iterable(with_questions_as_rows(each, expected) for each in _stored_records(path, encoding))


def _stored_records(path: Path, encoding: TextEncoding) -> Iterator[Any]:
    """Return the top-level values, or the records of the longest table if the file is a single object."""
    first = list(islice(values := _values(path, encoding), 2))
    if len(first) == 1 and isinstance(first[0], dict) and _has_spacy_pairs(first[0]):
        return filter(None, first[0]["annotations"])  # spaCy's pairs, with null for each text that was skipped.
    if len(first) == 1 and isinstance(first[0], dict) and not is_passage(first[0]) and not _is_one_text(first[0]):
        limits.JSON_DEPTH.check(_depth(first[0]))
        if not first[0]:
            raise NOT_A_TABLE.error(name=path.name, what="JSON without records")
        longest = max(_tables_in(first[0]), key=len, default=first)
        return iter(longest)
    return chain(first, values)


def _has_spacy_pairs(document: dict[str, Any]) -> bool:
    return "classes" in document and _is_list_of(document.get("annotations"), list | None)


def _is_one_text(document: dict[str, Any]) -> bool:
    """Say whether this is a file's only text, whose list of entities is no table."""
    return isinstance(document.get("text"), str) and not document.keys().isdisjoint(("entities", "spans", "label"))


def _tables_in(document: dict[str, Any], outermost: bool = True) -> Iterator[list[Any]]:
    """Yield the records of each table in a single object, in the layouts that web services and data frames write."""
    parts, names = list(document.values()), document.get("columns")
    lists = [part for part in parts if part and part is not names and _is_list_of(part, dict | list)]
    rows = max((part for part in lists if _is_list_of(part, list)), key=len, default=None)
    if isinstance(names, list) and rows:
        yield [[name.get("name") if isinstance(name, dict) else name for name in names], *rows]
    elif _is_list_of(parts, list) and all(_depth(part) == 1 for part in parts) and len(set(map(len, parts))) == 1:
        if outermost or len(parts) > 1:  # One list deep inside is more likely tags or warnings than a column.
            yield [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    elif _is_list_of(parts, dict) and _are_alike(parts) and (outermost or len(parts) > 2):
        keys = list(dict.fromkeys(chain(*parts)))
        by_column = all(key.isdigit() for key in keys) or (len(keys) > len(parts) and _depth(parts) == 2)
        if by_column and not all(key.isdigit() for key in document):
            yield [{name: part.get(key) for name, part in document.items()} for key in keys]
        else:
            yield parts
    yield from lists
    for part in parts:
        yield from _tables_in(part, outermost=False) if isinstance(part, dict) else ()


def _is_list_of(values: Any, kind: Any) -> bool:
    return isinstance(values, list) and all(isinstance(each, kind) for each in values)


def _are_alike(objects: list[dict[str, Any]]) -> bool:
    """Return whether these are a table's rows or columns under their keys, and not different parts of a document."""
    keys = set(chain(*objects))
    return sum(map(len, objects)) > 0.5 * len(keys) * len(objects)

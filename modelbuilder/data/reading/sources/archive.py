"""Reads a table in a zip archive, where it lies. Its tables are chosen among as a workbook's sheets are."""

import mimetypes
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from modelbuilder.data.reading import sources
from modelbuilder.data.reading.sources import files
from modelbuilder.data.reading.sources.encoding import detect_encoding
from modelbuilder.data.reading.sources.grid import Chunk, Grid
from modelbuilder.data.reading.sources.parts import choice_notes, find_part, require_part
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.reading import FILE_EMPTY, NOT_A_TABLE, PACKED_INSIDE, SHEET_CHOSEN
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.folding import folded

_NEVER_A_TABLE = re.compile(
    r"thumbs\.db|desktop\.ini|~\$.*|.*\.(?:md|rst|pdf|docx?|pptx?|rtf|odt|names|py|ipynb|r|do|sas|sps|sas7bcat|css|js)"
)
# These may be tables too, but they describe the data and are not it.
_ABOUT_THE_DATA = re.compile(
    r"(?<![a-z])(?:read[ _-]?me|licen[cs]e|copying|citation|change[ _-]?log|code[ _-]?book|dictionary|description|"
    r"documentation|metadata|datapackage|manifest)(?![a-z])|^index$"
)
_ONLY_UNPACKED = {"archive": "another archive", "database": "a database"}
_MOST_TABLES = 200
_MOST_TEXTS = 10


def list_parts(source: Source) -> list[str]:
    """Return the archive's tables. A workbook with several sheets has a name for each, as in "book.xlsx/Sales"."""
    parts = []
    for name in _tables(source):
        sheets = []
        with suppress(Error):  # Choosing it will say what is wrong.
            sheets = sources.list_parts(_member(source, name))
        parts += [f"{name}/{sheet}" for sheet in sheets] if len(sheets) > 1 else [name]
    return parts


def open_grid(source: Source, expected: Collection[str], quick: bool, trained_on: str | None) -> Grid:
    names = _tables(source)
    name, sheet = _chosen(source.sheet, names) if source.sheet else (_likeliest(source, names, expected), None)
    inner = sources.open_grid(_member(source, name, sheet), expected, quick, trained_on)
    has_sheets = "sheet" in inner.format and len(sources.list_parts(_member(source, name))) > 1
    part, notes = f"{name}/{inner.format['sheet']}" if has_sheets else name, []
    if not source.sheet or (has_sheets and sheet is None):
        notes = choice_notes(part, list_parts(source) if has_sheets else names)

    def findings() -> list[Diagnostic]:
        # A workbook's own note names its sheets without the file's name.
        return [*notes, *(each for each in inner.diagnostics if each.code != SHEET_CHOSEN.code)]

    def chunks(width: int) -> Iterator[Chunk]:
        yield from inner.chunks(width)
        grid.diagnostics[:] = findings()

    grid = replace(inner, format=inner.format | {"member": name, "sheet": part}, chunks=chunks, diagnostics=findings())
    return grid


def _member(source: Source, name: str, sheet: str | None = None) -> Source:
    return source.model_copy(update={"path": f"{source.path}/{name}", "sheet": sheet})


def _tables(source: Source) -> list[str]:
    """Return the names of the files that are tables, the likeliest first: the largest of those that are no notes."""
    path = Path(source.path or "")
    with files.reading(path), zipfile.ZipFile(path) as archive:
        sizes = {name: entry.file_size for name, entry in files.entries(archive).items() if _may_be_table(name)}
    texts = {name for name in sizes if PurePosixPath(name).suffix.lower() in (".txt", "")}
    # So many are the examples of a folder of texts, of which none is the table.
    if len(sizes) > _MOST_TABLES or len(texts) > max(_MOST_TEXTS, 0.8 * len(sizes)):
        raise PACKED_INSIDE.error(name=path.name, what="many files")
    kinds = {name: _kind(_member(source, name)) for name in sizes}
    tables = [name for name, kind in kinds.items() if kind not in (None, *_ONLY_UNPACKED)]
    if all(map(_is_about_the_data, tables)):
        for kind in _ONLY_UNPACKED.keys() & kinds.values():
            raise PACKED_INSIDE.error(name=path.name, what=_ONLY_UNPACKED[kind])
        raise NOT_A_TABLE.error(name=path.name, what="an archive of other files")
    tables = [name for name in tables if not (name in texts and _is_about_the_data(name))]
    return sorted(tables, key=lambda name: (_is_about_the_data(name), -sizes[name], name))


def _kind(member: Source) -> str | None:
    """Return None for a file that is plainly no table. One that cannot be read may be the data, and so counts."""
    try:
        kind, path = sources.source_type(member), Path(member.path or "")
        if kind == "text" and b"\0" in files.first_block(path):
            detect_encoding(path, None, quick=True)  # It refuses what is binary.
    except Error as problem:
        return None if problem.diagnostics[0].title in (NOT_A_TABLE.title, FILE_EMPTY.title) else "unreadable"
    return kind


def _may_be_table(name: str) -> bool:
    kind = mimetypes.types_map.get(PurePosixPath(name).suffix.lower(), "")
    is_media = kind.startswith(("image/", "audio/", "video/"))
    return not is_media and not _NEVER_A_TABLE.fullmatch(PurePosixPath(name).name.lower())


def _is_about_the_data(name: str) -> bool:
    return bool(_ABOUT_THE_DATA.search(PurePosixPath(name).stem.lower()))


def _chosen(chosen: str, names: list[str]) -> tuple[str, str | None]:
    """Return the file that the user means, and the sheet in it if one is named."""
    if name := find_part(chosen, names):
        return name, None
    for name in names:
        if chosen.startswith(f"{name}/"):
            return name, chosen.removeprefix(f"{name}/")
    if len(names) == 1 and not names[0].lower().endswith((".csv", ".tsv", ".txt")):
        return names[0], chosen
    return require_part(chosen, names), None


def _likeliest(source: Source, names: list[str], expected: Collection[str]) -> str:
    """Choose the first of the tables that have most of the expected columns."""
    wanted, found = set(map(folded, expected)), dict.fromkeys(names, 0)
    for name in names if wanted and len(names) > 1 else ():
        with suppress(Error):
            grid = sources.open_grid(_member(source, name), expected, quick=True)
            found[name] = max(len(wanted.intersection(map(folded, row))) for row in [grid.names or [], *grid.head])
        if found[name] == len(wanted):
            break
    return max(names, key=found.__getitem__)

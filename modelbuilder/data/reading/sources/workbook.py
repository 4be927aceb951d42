"""Reads the sheets of xlsx, xls, xlsb and ods workbooks."""

import io
import zipfile
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import python_calamine as calamine
from python_calamine import CalamineSheet, CalamineWorkbook

from modelbuilder.data import limits
from modelbuilder.data.reading.sources import files
from modelbuilder.data.reading.sources.cell_formats import with_formats
from modelbuilder.data.reading.sources.clock_formats import Durations, clock_text, durations_shown_as_times
from modelbuilder.data.reading.sources.grid import HEAD_ROWS, Chunk, Grid, StoredRow, chunks_of
from modelbuilder.data.reading.sources.percent_formats import percent_columns
from modelbuilder.data.reading.sources.sheet_choice import Sheet, likeliest_sheet
from modelbuilder.data.reading.sources.sheet_extent import check_ods_sheets, check_xlsx_sheet
from modelbuilder.diagnostics import Error, Fix
from modelbuilder.diagnostics.catalogue import reading
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import cell_text
from modelbuilder.runtime.parsing.folding import folded


def list_parts(source: Source) -> list[str]:
    with _explaining_failures(path := Path(source.path or "")):
        return _sheets(_open(path, files.all_bytes(path)))


def open_grid(source: Source, expected: Collection[str]) -> Grid:
    path, chosen = Path(source.path or ""), source.sheet
    with _explaining_failures(path):
        content = files.all_bytes(path)
        workbook = _open(path, content)
        names = _sheets(workbook)
        load = lru_cache(maxsize=1)(partial(_load, workbook, content))
        related = set(map(folded, source.related_sheets))
        names = [each for each in names if folded(each) not in related] or names
        name = _likeliest(load, names, expected) if chosen is None else _named(chosen, workbook.sheet_names)
        sheet = load(name)
        durations = durations_shown_as_times(content, name)
        head = list(islice(_rows(sheet, durations), HEAD_ROWS + (source.header_row or 0)))
        percents = [place - sheet.start[1] for place in percent_columns(content, name)] if sheet.start else []

    def chunks(width: int) -> Iterator[Chunk]:
        with _explaining_failures(path):
            for chunk in chunks_of(_rows(sheet, durations), width, 1, sheet.end[0] + 1 if sheet.end else 0):
                yield replace(chunk, widths=None)

    def stored_rows() -> Generator[StoredRow, None, None]:
        rows = map(StoredRow, count(1), _rows(sheet, durations), _values(sheet, durations))
        return with_formats(rows, content, name, sheet.start[1] if sheet.start else 0)

    grid = Grid(path.name, {"type": "workbook", "sheet": name}, chunks, head=head, stored_rows=stored_rows)
    if sheet.start and sheet.start[1]:
        grid.format["first_column"] = sheet.start[1] + 1
    if percents:
        grid.format["percent_columns"] = percents
    if chosen is None and (others := [each for each in names if each != name]):
        fixes = [Fix(label=f'Read "{each}"', patch={"source": {"sheet": each}}) for each in others[:3]]
        grid.diagnostics.append(reading.SHEET_CHOSEN(sheet=name, others=others, fixes=fixes))
    return grid


@contextmanager
def _explaining_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except (Error, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except calamine.PasswordError:
        raise reading.FILE_PROTECTED.error(name=path.name) from None
    except BaseException as problem:  # A panic of the Rust reader is no Exception.
        if "limit" in str(problem).lower():  # It counts the cells of an ods file itself.
            raise limits.SHEET_CELLS.error() from None
        raise reading.FILE_DAMAGED.error(name=path.name, kind="a workbook") from None


def _open(path: Path, content: bytes) -> CalamineWorkbook:
    """Open a workbook by its content and not by its name, which may have any extension."""
    if content.startswith(b"PK"):
        _check_archive(path, content)
    elif "EncryptedPackage".encode("utf-16-le") in content:
        raise reading.FILE_PROTECTED.error(name=path.name)
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(content))
    except calamine.CalamineError:
        return CalamineWorkbook.from_path(path)  # Only by name does it say what is wrong.


def _check_archive(path: Path, content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        if "content.xml" not in names and not any(name.lower().startswith("xl") for name in names):
            raise reading.NOT_A_TABLE.error(name=path.name, what="a zip archive or a document")
        unpacked = sum(entry.file_size for entry in archive.infolist())
        limits.DOCUMENT_BYTES.check(unpacked)
        limits.check_unpacking(unpacked, len(content))
        if "content.xml" in names:
            check_ods_sheets(archive)


def _load(workbook: CalamineWorkbook, content: bytes, name: str) -> CalamineSheet:
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "xl/workbook.xml" in archive.namelist():
                check_xlsx_sheet(archive, name)
    return workbook.get_sheet_by_name(name)


def _sheets(workbook: CalamineWorkbook) -> list[str]:
    sheets = [each for each in workbook.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    visible = [each for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible]
    return [each.name for each in visible or sheets]


def _named(chosen: str, names: list[str]) -> str:
    numbered = [name for number, name in enumerate(names, start=1) if str(number) == chosen]
    for name in chain([chosen], (name for name in names if folded(name) == folded(chosen)), numbered):
        if name in names:
            return name
    raise reading.SHEET_NOT_FOUND.error(sheet=chosen, sheets=names)


def _likeliest(load: Callable[[str], CalamineSheet], names: list[str], expected: Collection[str]) -> str:
    if len(names) == 1:
        return names[0]
    sheets = {name: Sheet(list(islice(_rows(load(name), {}), HEAD_ROWS)), load(name).height) for name in names}
    return likeliest_sheet(sheets, expected)


def _values(sheet: CalamineSheet, durations: Durations) -> Iterator[list[Any]]:
    for number, row in enumerate(sheet.iter_rows()):
        if sheet.start and (own := durations.get(number)):
            row = [own.get(column, cell) for column, cell in enumerate(row, sheet.start[1])]
        yield row


def _rows(sheet: CalamineSheet, durations: Durations) -> Iterator[list[str]]:
    """Yield a sheet's rows. A cell that is merged downwards is stored once, and fills all of its rows here."""
    if sheet.start is None:
        return
    merged_from: dict[int, list[tuple[int, int]]] = {}  # By first row: the place and the last row.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and 0 <= (place := left - sheet.start[1]) < sheet.width:
            merged_from.setdefault(top, []).append((place, bottom))
    running: list[tuple[int, int, str]] = []
    for number, row in enumerate(sheet.iter_rows()):
        cells = [cell_text(cell) for cell in row]
        for column, duration in durations[number].items() if number in durations else ():
            cells[column - sheet.start[1]] = clock_text(duration)
        running = [each for each in running if each[1] >= number]
        for place, _, text in running if any(cells) else ():
            cells[place] = cells[place] or text
        running += [(place, bottom, cells[place]) for place, bottom in merged_from.get(number, ())]
        yield cells

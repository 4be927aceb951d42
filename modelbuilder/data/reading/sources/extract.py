"""Writes and reads single sheets, tables or query results, which a project keeps in place of a whole file.

They lie in a folder that has the name of the original file. Each is two files: `KEY.HASH.parquet` has the cells as they
were read, and `KEY.HASH.mbpart` the rest of the grid. HASH is the original's, so a run takes the extract for its data.
Delimited text from an archive is kept as it is, in `KEY.HASH.member`, since its rows may be ragged.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from modelbuilder.data import arrow
from modelbuilder.data.reading import sources
from modelbuilder.data.reading.sources import files, parquet
from modelbuilder.data.reading.sources.grid import Chunk, Grid, RowsHash
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.projects import NOT_IN_COPY
from modelbuilder.diagnostics.catalogue.reading import FILE_DAMAGED, FILE_EMPTY, SHEET_CHOSEN
from modelbuilder.project.embedded import EXTRACT_SUFFIX, extract_key
from modelbuilder.project.source import Source


class _Outline(BaseModel):
    """All of a grid but its cells."""

    title: str
    format: dict[str, Any]
    names: list[str] | None
    head: list[list[str]]
    diagnostics: list[Diagnostic]

    @property
    def name(self) -> str | None:
        return self.format.get("sheet") or self.format.get("table")


def write_extract(grid: Grid, source: Source, file_hash: str | None, folder: Path) -> list[Path]:
    """Write the two files into the folder. Without a `file_hash`, the source is known by the hash of its rows."""
    width = len(grid.names or max(grid.head, key=len, default=[]))
    if not width:
        raise FILE_EMPTY.error(name=grid.title)
    cells, rows_hash = folder / "cells", RowsHash(grid)
    if grid.format["type"] == "text":
        with cells.open("wb") as file:
            file.writelines(block for block, _ in files.blocks(Path(f"{source.path}/{grid.format['member']}")))
    else:
        schema = pa.schema([(str(place), pa.string()) for place in range(width)])
        with pq.ParquetWriter(cells, schema, compression="none", write_statistics=False) as writer:
            for chunk in grid.chunks(width):
                rows_hash.add(chunk)
                writer.write_batch(pa.RecordBatch.from_arrays(chunk.columns, schema=schema))
    found = [each for each in grid.diagnostics if each.code != SHEET_CHOSEN.code]  # That one names the other sheets.
    outline = _Outline(title=grid.title, format=grid.format, names=grid.names, head=grid.head, diagnostics=found)
    path = folder / f"{extract_key(source)}.{file_hash or rows_hash}{EXTRACT_SUFFIX}"
    path.write_text(outline.model_dump_json(), encoding="utf-8")
    return [path, cells.replace(_cells_path(path, outline))]


def open_grid(source: Source, expected: Collection[str], quick: bool, trained_on: str | None) -> Grid:
    outline = _outline(path := _find(source))
    cells = source.model_copy(update={"path": str(_cells_path(path, outline))})
    if outline.format["type"] == "text":
        grid = sources.open_grid(cells, expected, quick, trained_on)
        return replace(grid, title=outline.title, format=outline.format | grid.format)
    stored = parquet.open_grid(cells)

    def chunks(width: int) -> Iterator[Chunk]:
        for chunk in stored.chunks(width):
            columns = (chunk.columns + [arrow.strings([""] * len(chunk))] * width)[:width]
            # Parquet numbers its rows from 2, below their names. A sheet's header is one of its rows.
            yield Chunk(columns, chunk.row_numbers - int(outline.names is None), chunk.fraction)

    return Grid(outline.title, outline.format, chunks, outline.names, outline.head, outline.diagnostics)


def original_hash(source: Source) -> str:
    return _find(source).stem.partition(".")[2]


def list_parts(source: Source) -> list[str]:
    return sorted({name for path in _extracts(source) if (name := _outline(path).name)})


def _cells_path(outline_path: Path, outline: _Outline) -> Path:
    return outline_path.with_suffix(".member" if outline.format["type"] == "text" else ".parquet")


def _extracts(source: Source) -> list[Path]:
    return sorted(Path(source.path or "").glob(f"*{EXTRACT_SUFFIX}"))


def _find(source: Source) -> Path:
    """Return the source's outline file. A sheet or table that was chosen for the user also goes by its name."""
    paths, wanted = _extracts(source), source.table or source.sheet
    fitting = [path for path in paths if path.name.startswith(extract_key(source))]
    if not fitting and not source.query:
        fitting = [path for path in paths if (name := _outline(path).name) and wanted in (name, None)]
    if not fitting:
        raise NOT_IN_COPY.error(name=Path(source.path or "").name)
    return fitting[0]


def _outline(path: Path) -> _Outline:
    try:
        return _Outline.model_validate_json(files.all_bytes(path))
    except ValidationError:
        raise FILE_DAMAGED.error(name=path.parent.name, kind="a copy of the data") from None

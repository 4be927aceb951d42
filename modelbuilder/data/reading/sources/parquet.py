"""Reads Parquet files, a batch of rows at a time."""

from collections.abc import Collection, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from modelbuilder.data import limits
from modelbuilder.data.reading.sources import files
from modelbuilder.data.reading.sources.grid import CHUNK_CELLS, Chunk, Grid
from modelbuilder.data.reading.sources.typed_columns import as_text
from modelbuilder.diagnostics.catalogue.reading import FILE_DAMAGED
from modelbuilder.project.source import Source

_BATCH_BYTES = 64_000_000


def open_grid(source: Source, expected: Collection[str] = ()) -> Grid:
    path = Path(source.path or "")
    with _opened(path) as file:
        names, count = file.schema_arrow.names, file.metadata.num_rows
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.UNPACKED_BYTES.check(size := sum(group.total_byte_size for group in groups))
    limits.ROWS.check(count)
    most_rows = max(1, _BATCH_BYTES * count // max(size, 1))  # Long texts come a few at a time.
    kept = [place for place, name in enumerate(names) if not name.startswith("__index_level_")]

    def chunks(width: int) -> Iterator[Chunk]:
        done = 0
        with _opened(path) as file:
            for batch in file.iter_batches(min(max(CHUNK_CELLS // max(width, 1), 2_000), most_rows), use_threads=False):
                numbers = np.arange(done, done + len(batch)) + 2
                done += len(batch)
                columns = [as_text(batch.column(place), batch.field(place)) for place in kept]
                yield Chunk(columns, numbers, done / max(count, done, 1))

    def stored_batches() -> Generator[pa.RecordBatch, None, None]:
        with _opened(path) as file:
            yield from (batch.select(kept) for batch in file.iter_batches(min(2_000, most_rows), use_threads=False))

    return Grid(path.name, {"type": "parquet"}, chunks, [names[place] for place in kept], stored_batches=stored_batches)


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    # Spark's INT96 timestamps would be read as nanoseconds, which end in 2262 and wrap round silently.
    options = {"pre_buffer": False, "coerce_int96_timestamp_unit": "us"}
    try:
        with files.seekable(path) as file, pq.ParquetFile(file, **options) as parquet:
            yield parquet
    except (pa.ArrowException, OSError, ValueError, OverflowError) as problem:
        if isinstance(problem, MemoryError):
            raise
        raise FILE_DAMAGED.error(name=path.name, kind="a Parquet file") from None

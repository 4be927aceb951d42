"""Carries a Parquet file's columns into a Parquet result with their types, where other sources give only text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

ROWS_READ_AT_ONCE = 4096


class TypedRows:
    def __init__(self, file: pq.ParquetFile) -> None:
        self._batches = file.iter_batches(ROWS_READ_AT_ONCE, use_threads=False)
        self._waiting = file.schema_arrow.empty_table()

    def take(self, count: int) -> dict[str, pa.Array]:
        """Return the next rows, by column. Columns that share a name are left out."""
        while len(self._waiting) < count:
            self._waiting = pa.concat_tables([self._waiting, pa.Table.from_batches([next(self._batches)])])
        taken, self._waiting = self._waiting.slice(0, count), self._waiting.slice(count)
        unique = [name for name in taken.column_names if len(taken.schema.get_all_field_indices(name)) == 1]
        return {name: taken[name].combine_chunks() for name in unique}


@contextmanager
def open_typed_rows(path: Path, rows: int) -> Iterator[TypedRows | None]:
    """Yield None unless the file is plain Parquet with just so many rows, and so can be read alongside its text."""
    try:
        file = pq.ParquetFile(path, pre_buffer=False)
    except (pa.ArrowException, OSError):
        yield None
        return
    with file:
        yield TypedRows(file) if file.metadata.num_rows == rows else None

"""Writes Parquet. Columns that came from Parquet keep their types, and other cells are text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from modelbuilder.data.writers.columns import Cells, as_arrow


class ParquetWriter:
    def __init__(self, path: Path, names: list[str]) -> None:
        self._file, self._names = path.open("wb"), names
        self._writer: Any = None

    def write(self, columns: Sequence[Cells]) -> None:
        from pyarrow import parquet

        table = pa.Table.from_arrays([as_arrow(column) for column in columns], self._names)
        self._writer = self._writer or parquet.ParquetWriter(self._file, table.schema)
        self._writer.write_table(table)

    def close(self) -> None:
        with self._file:
            if self._writer:
                self._writer.close()

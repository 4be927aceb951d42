"""Writes a table batch by batch, as CSV, Excel or Parquet."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol, TextIO

from modelbuilder.data.writers.columns import Cells, as_plain
from modelbuilder.data.writers.excel import ExcelWriter
from modelbuilder.data.writers.parquet import ParquetWriter
from modelbuilder.diagnostics.catalogue import outputs
from modelbuilder.project.outputs.files import check_output, whole_file
from modelbuilder.runtime.output import ENCODING, CsvWriter
from modelbuilder.worker.job import Job

_FORMATS = {"": "csv", ".csv": "csv", ".txt": "csv", ".xlsx": "xlsx", ".parquet": "parquet", ".pq": "parquet"}


class TableWriter(Protocol):
    def write(self, columns: Sequence[Cells]) -> None: ...


def format_of(out: Path) -> str:
    """Return "csv", "xlsx" or "parquet", by the ending of the name."""
    if out.suffix.lower() not in _FORMATS:
        raise outputs.OUTPUT_FORMAT_UNKNOWN.error(path=out)
    return _FORMATS[out.suffix.lower()]


def check_table_output(out: Path, force: bool, inputs: Iterable[Path | str | None]) -> None:
    """Refuse an output file that may not be written, or whose format is unknown, before any work is spent."""
    check_output(out, force, inputs)
    format_of(out)


@contextmanager
def table_writer(
    job: Job, out: Path, names: list[str], force: bool, decimal: str = ".", sheet: str | None = None
) -> Iterator[TableWriter]:
    """Yield a writer whose file appears only if the block ends well. `decimal` is the mark in the cells' numbers."""
    with whole_file(out, force, job.staging) as draft:
        if format_of(out) == "csv":
            with draft.open("w", encoding=ENCODING, newline="") as file:
                yield _PlainWriter(file, names)
        elif format_of(out) == "parquet":
            with closing(ParquetWriter(draft, names)) as parquet:
                yield parquet
        else:
            with closing(ExcelWriter(job, draft, names, decimal, sheet)) as excel:
                yield excel
                excel.finish()


class _PlainWriter:
    def __init__(self, file: TextIO, names: list[str]) -> None:
        self._writer = CsvWriter(file, names)

    def write(self, columns: Sequence[Cells]) -> None:
        self._writer.write([as_plain(column) for column in columns])

"""Writes a table batch by batch, as CSV, Excel or Parquet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
import pyarrow as pa

from modelbuilder.diagnostics.catalogue import outputs
from modelbuilder.project.outputs.files import check_output, whole_file
from modelbuilder.runtime.output import ENCODING, CsvWriter
from modelbuilder.worker.job import Job

Cells: TypeAlias = list[str] | np.ndarray | pa.Array  # Only Parquet takes the last.

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_CSV_ENDINGS = ("", ".csv", ".txt")
_PARQUET_ENDINGS = (".parquet", ".pq")


class TableWriter(Protocol):
    def write(self, columns: Sequence[Cells]) -> None: ...


def is_parquet(out: Path) -> bool:
    return out.suffix.lower() in _PARQUET_ENDINGS


def check_table_output(out: Path, force: bool, inputs: Iterable[Path | str | None]) -> None:
    """Refuse an output file that may not be written, or whose format is unknown, before any work is spent."""
    check_output(out, force, inputs)
    if out.suffix.lower() not in (*_CSV_ENDINGS, *_PARQUET_ENDINGS, ".xlsx"):
        raise outputs.OUTPUT_FORMAT_UNKNOWN.error(path=out)


@contextmanager
def table_writer(job: Job, out: Path, names: list[str], force: bool, decimal: str = ".") -> Iterator[TableWriter]:
    """Yield a writer whose file appears only if the block ends well. `decimal` is the mark in the cells' numbers."""
    with whole_file(out, force, job.staging) as draft:
        if out.suffix.lower() in _CSV_ENDINGS:
            with draft.open("w", encoding=ENCODING, newline="") as file:
                yield CsvWriter(file, names)
        elif is_parquet(out):
            with closing(_ParquetOutput(draft, names)) as parquet:
                yield parquet
        else:
            with closing(_ExcelOutput(job, draft, names, decimal)) as excel:
                yield excel
                excel.finish()


def with_blanks(values: np.ndarray) -> list[Any]:
    """Return the values, with "" for NaN and None."""
    return [value if value is not None and value == value else "" for value in values.tolist()]


class _ParquetOutput:
    """Writes Parquet. Columns that came with types keep them, and cells that came as text stay text."""

    def __init__(self, path: Path, names: list[str]) -> None:
        self._file, self._names = path.open("wb"), names
        self._writer: Any = None

    def write(self, columns: Sequence[Cells]) -> None:
        from pyarrow.parquet import ParquetWriter

        table = pa.Table.from_arrays([self._typed(column) for column in columns], self._names)
        self._writer = self._writer or ParquetWriter(self._file, table.schema)
        self._writer.write_table(table)

    def close(self) -> None:
        with self._file:
            if self._writer:
                self._writer.close()

    @staticmethod
    def _typed(column: Cells) -> pa.Array:
        if isinstance(column, pa.Array):
            return column
        is_numeric = isinstance(column, np.ndarray) and column.dtype.kind in "fiu"
        return pa.array(column, mask=np.isnan(column)) if is_numeric else pa.array(column, pa.string())


class _ExcelOutput:
    """Writes a workbook. Plain numbers become numbers; all else, 00123 too, is text, which Excel never runs."""

    def __init__(self, job: Job, path: Path, names: list[str], decimal: str) -> None:
        import xlsxwriter

        if len(names) > SHEET_COLUMNS:
            raise outputs.OUTPUT_TOO_WIDE.error(count=len(names), limit=SHEET_COLUMNS)
        self._job, self._names = job, names
        # Longer whole numbers are ids, which Excel's 15 digits would spoil.
        self._number = re.compile(rf"-?(?:0|[1-9][0-9]{{0,14}})(?:{re.escape(decimal)}[0-9]+)?")
        options = {"constant_memory": True, "tmpdir": str(job.scratch), "nan_inf_to_errors": True, "use_zip64": True}
        self._book = xlsxwriter.Workbook(str(path), options)
        self._bold = self._book.add_format({"bold": True})
        self._cut = 0
        self._add_sheet()

    def write(self, columns: Sequence[Cells]) -> None:
        for cells in zip(*map(self._values, columns), strict=True):
            if self._row == SHEET_ROWS:
                self._add_sheet()
            for place, cell in enumerate(cells):
                if not isinstance(cell, str):
                    self._sheet.write_number(self._row, place, cell)
                elif cell:
                    self._write_text(place, cell)
            self._row += 1

    def finish(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        self._job.progress(None, "Packing the workbook")
        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from error  # The OSError, which becomes write-failed.
        if (sheets := len(self._book.worksheets())) > 1:
            self._job.diagnose(outputs.EXCEL_ROWS(limit=SHEET_ROWS, count=sheets))
        if self._cut:
            self._job.diagnose(outputs.EXCEL_CELLS(limit=CELL_CHARACTERS, count=self._cut))

    def close(self) -> None:
        """Close the sheets' temporary files, which Windows cannot remove while they are open."""
        for sheet in self._book.worksheets():
            sheet.row_data_fh.close()

    def _add_sheet(self) -> None:
        self._sheet, self._row = self._book.add_worksheet(), 0
        self._sheet.freeze_panes(1, 0)
        for place, name in enumerate(self._names):
            self._sheet.set_column(place, place, min(max(len(name) + 2, 12), 40))
            self._write_text(place, name, self._bold)
        self._row = 1

    def _write_text(self, place: int, text: str, style: Any = None) -> None:
        self._cut += len(text) > CELL_CHARACTERS
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own markup.
            text += " "
        self._sheet.write_string(self._row, place, text, style)

    def _values(self, column: Cells) -> list[Any]:
        if isinstance(column, np.ndarray):
            return with_blanks(column)
        return [float(cell.replace(",", ".")) if self._number.fullmatch(cell) else cell for cell in column]

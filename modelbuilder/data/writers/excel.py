"""Writes a workbook row by row, in flat memory. Text is always written as text, which Excel never runs or links."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from modelbuilder.data.reading.sources.cell_formats import NumberFormat
from modelbuilder.data.writers.columns import Cells
from modelbuilder.data.writers.excel_cells import SheetCell, SheetColumn
from modelbuilder.data.writers.excel_widths import WIDEST, cell_width
from modelbuilder.diagnostics.catalogue import outputs
from modelbuilder.worker.job import Job

SHEET_ROWS, SHEET_COLUMNS, CELL_UNITS = 1_048_576, 16_384, 32_767
_NARROWEST, _MARGIN, _FILTER_BUTTON = 8, 2, 2
_NOTES_WIDTH = 100
_ROWS_MEASURED = 200  # After these, only a number that is larger than any before it can widen a column.
_ROWS_BETWEEN_STOPS = 500
_FORMULA_STARTS = ("=", "+", "-", "@")


class _AllDigits(float):
    """A number that is written in full. XlsxWriter asks for 16 digits, and a double can need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self).removesuffix(".0")


class ExcelWriter:
    """A workbook with one main table, and perhaps further ones."""

    def __init__(self, job: Job, path: Path, names: list[str], decimal: str, title: str | None = None) -> None:
        import xlsxwriter

        self._job, self._decimal = job, decimal
        self._book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": job.scratch, "use_zip64": True})
        self._tables = [SheetWriter(job, self._book, names, decimal, title)]

    def write(self, columns: Sequence[Cells]) -> None:
        self._tables[0].write(columns)

    def further_sheet(self, title: str, names: list[str]) -> "SheetWriter":
        self._tables.append(SheetWriter(self._job, self._book, names, self._decimal, title))
        return self._tables[-1]

    def notes_sheet(self, title: str, notes: Mapping[str, str]) -> None:
        """Add a sheet with a line for each topic."""
        sheet, style = self._book.add_worksheet(title), {"valign": "top", "text_wrap": True, "quote_prefix": True}
        topics, texts = self._book.add_format(style | {"bold": True}), self._book.add_format(style)
        sheet.set_column(0, 0, max(map(len, notes)) + 2 * _MARGIN)
        sheet.set_column(1, 1, _NOTES_WIDTH)
        for row, (topic, text) in enumerate(notes.items()):
            sheet.write_string(row, 0, topic, topics)
            sheet.write_string(row, 1, text, texts)

    def finish(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        for table in self._tables:
            table.close_sheet()
        self._job.progress(None, "Packing the workbook")
        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from error  # The OSError, which becomes write-failed.
        self._tables[0].diagnose_limits()

    def close(self) -> None:
        """Close the sheets' temporary files, which Windows cannot remove while they are open."""
        for sheet in self._book.worksheets():
            sheet.row_data_fh.close()


class SheetWriter:
    """One table of a workbook. It continues on further sheets if it is too long for one."""

    def __init__(self, job: Job, book: Any, names: list[str], decimal: str, title: str | None = None) -> None:
        if len(names) > SHEET_COLUMNS:
            raise outputs.OUTPUT_TOO_WIDE.error(count=len(names), limit=SHEET_COLUMNS)
        self._job, self._book, self._names, self._title = job, book, names, title
        self._sheets = 0
        self._header = self._book.add_format({"bold": True, "bottom": 1})
        self._styles: dict[tuple[NumberFormat, bool], Any] = {("", False): None}
        self._columns = [SheetColumn(decimal) for _ in names]
        self._widths = [max(_NARROWEST, cell_width((name, "")) + _FILTER_BUTTON) for name in names]
        self._largest = [0.0] * len(names)
        self._cut_cells = 0
        self._first_cut_row = 0
        self._cut_columns: dict[str, None] = {}
        self._add_sheet()

    def write(self, columns: Sequence[Cells]) -> None:
        converted = (each.cells(column) for each, column in zip(self._columns, columns, strict=True))
        for cells in zip(*converted, strict=True):
            if self._row == SHEET_ROWS:
                self.close_sheet()
                self._add_sheet()
            if self._row % _ROWS_BETWEEN_STOPS == 0:
                self._job.check_stop()
            for place, cell in enumerate(cells):
                self._write_cell(place, cell)
            self._row += 1

    def diagnose_limits(self) -> None:
        if self._sheets > 1:
            self._job.diagnose(outputs.EXCEL_ROWS(limit=SHEET_ROWS, count=self._sheets))
        if self._cut_cells:
            where: dict[str, Any] = {"columns": list(self._cut_columns), "first": self._first_cut_row}
            self._job.diagnose(outputs.EXCEL_CELLS(limit=CELL_UNITS, count=self._cut_cells, **where))

    def _add_sheet(self) -> None:
        self._sheets += 1
        title = f"{self._title} {self._sheets}" if self._title and self._sheets > 1 else self._title
        self._sheet, self._row = self._book.add_worksheet(title), 0
        self._sheet.freeze_panes(1, 0)
        for place, name in enumerate(self._names):
            self._write_text(place, name, self._header)
        self._row = 1

    def close_sheet(self) -> None:
        self._sheet.autofilter(0, 0, self._row - 1, len(self._names) - 1)
        for place, width in enumerate(self._widths):
            self._sheet.set_column(place, place, min(width + _MARGIN, WIDEST))

    def _write_cell(self, place: int, cell: SheetCell) -> None:
        value, number_format = cell
        measure = self._row <= _ROWS_MEASURED
        if isinstance(value, bool):
            self._sheet.write_boolean(self._row, place, value, self._style(number_format))
        elif not isinstance(value, str):
            self._sheet.write_number(self._row, place, _AllDigits(value), self._style(number_format))
            if abs(value) > self._largest[place]:  # A number that is too wide would show as ####.
                self._largest[place], measure = abs(value), True
        elif value:
            self._write_text(place, value, self._style(number_format, value.startswith(_FORMULA_STARTS)))
        if measure:
            self._widths[place] = max(self._widths[place], cell_width(cell))

    def _style(self, number_format: NumberFormat, quoted: bool = False) -> Any:
        """Return the one style for a format. A `quoted` cell stays text even when someone edits it."""
        if (key := (number_format, quoted)) not in self._styles:
            self._styles[key] = self._book.add_format({"num_format": number_format or 0, "quote_prefix": quoted})
        return self._styles[key]

    def _write_text(self, place: int, text: str, style: Any) -> None:
        if 2 * len(text) > CELL_UNITS and len(units := text.encode("utf-16-le")) > 2 * CELL_UNITS:
            text = units[: 2 * CELL_UNITS].decode("utf-16-le", "ignore")  # This drops half of a surrogate pair.
            self._cut_cells += 1
            self._cut_columns[self._names[place]] = None
            self._first_cut_row = self._first_cut_row or self._row + 1
        self._sheet.write_string(self._row, place, text, style)

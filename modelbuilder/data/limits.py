"""Sets bounds far above real use, so that a wrong or monstrous file is refused quickly."""

from dataclasses import dataclass

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.reading import LIMIT_EXCEEDED


@dataclass(frozen=True)
class Limit:
    """The most of something that is read, and what to do about a source that has more."""

    most: int
    what: str
    advice: str

    def check(self, amount: int, rows: list[int] | None = None) -> None:
        if amount > self.most:
            raise self.error(rows)

    def error(self, rows: list[int] | None = None) -> Error:
        return LIMIT_EXCEEDED.error(most=self.most, what=self.what, advice=self.advice, rows=rows)


_FEWER_ROWS = "Use a sample of the rows."

ROWS = Limit(100_000_000, "rows", _FEWER_ROWS)
COLUMNS = Limit(20_000, "columns", "Check the delimiter, and that each example is a row and not a column.")
CELL_BYTES = Limit(10_000_000, "bytes in one cell", "Shorten the cell, or look for a quote that is never closed.")
LINE_BYTES = Limit(64_000_000, "bytes in one line", "Check that this file is a table, with a line for each row.")
COLUMN_BYTES = Limit(2_000_000_000, "bytes in one column", _FEWER_ROWS)
CLASSES = Limit(10_000, "classes", "Choose a label with fewer different values, or predict it as a number.")
UNPACKED_BYTES = Limit(16_000_000_000, "bytes once unpacked", _FEWER_ROWS)
PACKING_RATIO = Limit(500, "unpacked bytes for each packed one", "If it really is a table, unpack it first.")
DOCUMENT_BYTES = Limit(2_000_000_000, "bytes in one workbook or JSON document", "Save it as CSV or JSON Lines.")
SHEET_CELLS = Limit(100_000_000, "cells between a sheet's corners", "Delete stray cells far from the table.")
SPARSENESS = Limit(
    100, "cells for each value that it holds", "Keep the commonest keys or columns, or put the rare ones in one list."
)
JSON_DEPTH = Limit(64, "levels of nesting", "Flatten the records.")

_ALWAYS_UNPACKED = 100_000_000
_ALWAYS_SPREAD_OUT = 10_000_000


def check_unpacking(unpacked: int, packed: int) -> None:
    UNPACKED_BYTES.check(unpacked)
    if unpacked > _ALWAYS_UNPACKED:
        PACKING_RATIO.check(unpacked // max(packed, 1))


def check_sparseness(cells: int, given: int) -> None:
    """Refuse a small file that stands for a vast table, by leaving out nearly all of its cells."""
    if cells > _ALWAYS_SPREAD_OUT:
        SPARSENESS.check(cells // max(given, 1))

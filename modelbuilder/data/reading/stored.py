"""Finds the typed values behind the text that a table is read as, for the files that are written from it."""

import datetime
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.data.reading.sources.grid import FIRST_STORED_ROWS, StoredRow
from modelbuilder.data.reading.table import TableReader
from modelbuilder.runtime.parsing.numerals import STORED_NUMBER

_FIRST_ROW = 2  # Of a source whose names are not one of its rows.
_IN_UTC = "+00:00"  # Reading gives every moment in this zone.
_NO_ROW = StoredRow(0, (), ())


class StoredColumn(NamedTuple):
    texts: list[str]
    values: pa.Array | list[Any]  # In a list, None is a cell of which only the text is known.


class StoredCells:
    """Follows a table's rows, which must be asked for in rising order. A source of text has nothing to give."""

    def __init__(
        self,
        names: Sequence[str],
        rows: Callable[[], Iterator[StoredRow]] | None,
        batches: Callable[[], Iterator[pa.RecordBatch]] | None,
    ) -> None:
        self._places = {name: place for place, name in enumerate(names)}
        self._open_rows, self._open_batches = rows, batches
        self.has_types = bool(rows or batches)
        self.rewind()

    @classmethod
    def of(cls, table: TableReader) -> Self:
        return cls(table.names, table.grid.stored_rows, table.grid.stored_batches)

    @classmethod
    def of_first_rows(cls, table: TableReader) -> Self:
        """Return cells that can be kept for long, since they hold neither a whole sheet nor a connection."""
        if table.grid.stored_rows is None:
            return cls.of(table)
        with closing(table.grid.stored_rows()) as rows:
            data = (row for row in rows if row.number >= table.header.first_data_row)
            first = list(islice(data, FIRST_STORED_ROWS))
        return cls(table.names, first.__iter__, None)

    def rewind(self) -> None:
        """Go back to the start. This also lets go of the file or the connection."""
        self._rows = self._open_rows() if self._open_rows else iter(())
        self._batches = self._open_batches() if self._open_batches else iter(())
        self._row, self._batch, self._batch_start = _NO_ROW, None, _FIRST_ROW
        self._shift = 0  # How far to the right of its place in the table a column lies in the source.

    close = rewind

    def field(self, name: str) -> pa.Field | None:
        """Return what Arrow says of a column that has been taken."""
        return None if self._batch is None else self._batch.field(self._places[name])

    def take(
        self, columns: Mapping[str, list[str]], row_numbers: np.ndarray, output: str = "xlsx"
    ) -> dict[str, StoredColumn]:
        """Return those of the columns of which an output of this format can keep more than the text."""
        keeps_types = (output != "csv" and self._open_batches) or (output == "xlsx" and self._open_rows)
        columns = {name: texts for name, texts in columns.items() if name in self._places}  # A step made any other.
        if not keeps_types and self.has_types:
            columns = {name: texts for name, texts in columns.items() if any(each.endswith(_IN_UTC) for each in texts)}
        if not columns or not len(row_numbers):
            return {}
        found: Mapping[str, pa.Array | list[Any]] = {}
        if self._open_batches:
            found = self._arrays(columns, row_numbers)
        elif self._open_rows:
            found = self._values(columns, row_numbers)
        return {name: StoredColumn(_in_own_zone(columns[name], values), values) for name, values in found.items()}

    def _arrays(self, names: Iterable[str], row_numbers: np.ndarray) -> dict[str, pa.Array]:
        parts: dict[str, list[pa.Array]] = {name: [] for name in names}
        while len(row_numbers):
            while self._batch is None or row_numbers[0] >= self._batch_start + len(self._batch):
                self._batch_start += 0 if self._batch is None else len(self._batch)
                self._batch = next(self._batches)
            within = int(row_numbers.searchsorted(self._batch_start + len(self._batch)))
            for name, part in parts.items():
                part.append(
                    arrow.take(self._batch.column(self._places[name]), row_numbers[:within] - self._batch_start)
                )
            row_numbers = row_numbers[within:]
        return {name: pa.concat_arrays(part) for name, part in parts.items() if not _is_disguised(self.field(name))}

    def _values(self, columns: Mapping[str, list[str]], row_numbers: np.ndarray) -> dict[str, list[Any]]:
        rows = [self._row_at(number) for number in row_numbers.tolist()]
        self._find_shift(columns, rows[:FIRST_STORED_ROWS])
        return {name: _matched(texts, rows, self._places[name] + self._shift) for name, texts in columns.items()}

    def _row_at(self, number: int) -> StoredRow:
        while self._row.number < number:
            self._row = next(self._rows, _NO_ROW._replace(number=number))
        if self._row.number != number:
            return _NO_ROW
        return self._row._replace(texts=[text.replace(STORED_NUMBER, "") for text in self._row.texts])

    def _find_shift(self, columns: Mapping[str, list[str]], rows: list[StoredRow]) -> None:
        """Let each cell vote for the present shift if that fits it, and for the one that finds its text."""
        votes = Counter([self._shift])
        for position, row in enumerate(rows):
            places = {text: place for place, text in enumerate(row.texts) if text}
            for name, texts in columns.items():
                if (text := texts[position]) in places:
                    fits = _text_at(row, self._places[name] + self._shift) == text
                    votes.update({places[text] - self._places[name], *[self._shift] * fits})
        self._shift = votes.most_common(1)[0][0]


def _text_at(row: StoredRow, place: int) -> str | None:
    return row.texts[place] if 0 <= place < len(row.texts) else None


def _matched(texts: list[str], rows: list[StoredRow], place: int) -> list[Any]:
    """Return the value behind each text. One is used only if it reads as that text, so no cell can be mixed up."""
    values: list[Any] = []
    for text, above, row in zip(texts, chain([""], texts), rows, strict=False):
        if _text_at(row, place) == text:
            value = row.values[place]
        else:  # A header that came again may have put the columns in another order.
            value = row.values[row.texts.index(text)] if text and text in row.texts else None
        if text and getattr(value, "value", value) == "":  # It is merged with the cell above.
            value = values[-1] if text == above else None
        values.append(value)
    return values


def _is_disguised(field: pa.Field) -> bool:
    """Return whether a column only packs its values into another type, as the periods of pandas do."""
    return b"ARROW:extension:name" in (field.metadata or {})


def python_values(values: pa.Array | list[Any]) -> list[Any]:
    """Return the values as Python holds them, or None for each if it cannot."""
    if isinstance(values, list):
        return values
    values = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
    kind = values.type
    if isinstance(kind, pa.BaseExtensionType):
        return [None] * len(values)
    if pa.types.is_float16(kind) or pa.types.is_float32(kind):  # As a double, their 0.1 would be 0.10000000149.
        values = values.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    elif getattr(kind, "unit", None) == "ns":
        coarser = pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")
        values = values.cast(pa.timestamp("us", kind.tz) if pa.types.is_timestamp(kind) else coarser, safe=False)
    try:
        return values.to_pylist()
    except (OverflowError, ValueError, KeyError):  # A year after 9999, or a zone that this system does not know.
        return [None] * len(values)


def _in_own_zone(texts: list[str], values: pa.Array | list[Any]) -> list[str]:
    if not isinstance(values, list) and not getattr(values.type, "tz", None):
        return texts
    return [
        value.isoformat(" ") if isinstance(value, datetime.datetime) and value.tzinfo else text
        for text, value in zip(texts, python_values(values), strict=True)
    ]

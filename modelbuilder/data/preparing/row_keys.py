"""Keys that find a row by its cells, in a file that may since have been sorted, extended or saved by a spreadsheet.

Projects store these keys, so the way in which they are made must never change.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.hashes import number_bits, scrambled
from modelbuilder.data.reading.cells import Cells
from modelbuilder.project.labels import KeyKind
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.numerals import is_plain, number_text

NOT_FOUND = -1
_FRACTION_STEPS = 2**16  # A spreadsheet may drop the last digits of a fraction.
_NEARLY_ALL = 0.95
_ANY_WORDS = ColumnRule("", "category")
_known: WeakKeyDictionary[Column, dict[str, np.ndarray]] = WeakKeyDictionary()


def key_kind(column: Column) -> KeyKind:
    return "number" if column.value_kind == "number" else "date" if column.value_kind == "date" else "text"


def key_columns(dataset: Dataset, label: str) -> dict[str, KeyKind]:
    """Return the columns that tell rows apart, which are all of the file's own but the label."""
    others = {label, *(name for step in dataset.steps for name in step["makes"])}
    kinds = {column.name: key_kind(column) for column in dataset.columns if column.name not in others}
    counters = [name for name, kind in kinds.items() if kind == "number" and _counts_rows(dataset.column(name))]
    rest = (value_hashes(dataset.column(name), kind) for name, kind in kinds.items() if name not in counters)
    if counters and len(np.unique(combined(rest, dataset.rows))) >= _NEARLY_ALL * dataset.rows:
        kinds |= dict.fromkeys(counters, "counter")
    return kinds


def _counts_rows(column: Column) -> bool:
    numbers = column.numbers()
    return numbers[0] in (0, 1) and bool(np.all(np.diff(numbers) == 1))


def value_hashes(column: Column, kind: str) -> np.ndarray:
    """Return each row's hash of what its cell means as this kind, or of its very text for the kind "exact"."""
    known = _known.setdefault(column, {})
    if kind not in known:
        if kind == "exact":
            known[kind] = _hashes(arrow.as_shown(column.raw.texts))
        elif kind == "text":
            known[kind] = _meanings(column.raw)
        else:
            numbers = column.as_kind(kind).text_values
            fraction, power = np.frexp(numbers)
            rounded = np.ldexp(np.round(fraction * _FRACTION_STEPS) / _FRACTION_STEPS, power)
            known[kind] = number_bits(
                np.where(numbers % 1 == 0, numbers, np.round(numbers) if kind == "date" else rounded)
            )
    return known[kind][column.raw.codes]


def meaning(text: str) -> str:
    """Return what all the ways of writing a cell share."""
    key = _ANY_WORDS.key(text)
    return number_text(float(key)) if "." in key and is_plain(key) else key


def _meanings(cells: Cells) -> np.ndarray:
    return _hashes(map(meaning, cells.texts.to_pylist()))


def _hashes(texts: Iterable[str]) -> np.ndarray:
    return np.fromiter((zlib.crc32(each) << 32 | zlib.adler32(each) for each in map(str.encode, texts)), np.uint64)


def combined(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    return sum((scrambled(hashes, place) for place, hashes in enumerate(columns)), np.zeros(rows, np.uint64))


class RowIndex:
    """Finds rows by a hash. Twins share one, and are numbered from 0 in the order of the data."""

    def __init__(self, hashes: np.ndarray) -> None:
        self.hashes, self._order = hashes, np.argsort(hashes, kind="stable")
        self._sorted = hashes[self._order]

    def rows_with(self, wanted: int) -> np.ndarray:
        start, end = (np.searchsorted(self._sorted, np.uint64(wanted), side) for side in ("left", "right"))
        return self._order[start:end]


class _Naming:
    """One way of naming rows, as "HASH.LABEL.TWIN". Only rows with the same label in the file count as twins."""

    def __init__(self, cells: np.ndarray, labels: np.ndarray) -> None:
        self.by_cells, self._labels, self._with_label = RowIndex(cells), labels, RowIndex(cells ^ labels)

    def name(self, row: int) -> str:
        twin = np.searchsorted(self._with_label.rows_with(self._with_label.hashes[row]), row)
        return f"{self.by_cells.hashes[row]:x}.{self._labels[row]:x}.{twin}"

    def find(self, cells: int, label: int, twin: int) -> int:
        twins = self._with_label.rows_with(cells ^ label)
        return int(twins[twin]) if twin < len(twins) else NOT_FOUND

    def relabelled(self, cells: int, label: int, _twin: int) -> np.ndarray:
        rows = self.by_cells.rows_with(cells)
        return rows[self._labels[rows] != label]


class RowKeys:
    """A key names its row twice: by its cells' text, which no choice of the user's alters, and by their values."""

    def __init__(self, dataset: Dataset, label: str, columns: Mapping[str, KeyKind]) -> None:
        self._rows, found = dataset.rows, dataset.find(label)
        self._columns = [(column, kind) for name, kind in columns.items() if (column := dataset.find(name))]
        cells = dataset.file_labels or (found and found.raw)
        labels = _meanings(cells)[cells.codes] if cells else np.repeat(_hashes([""]), dataset.rows)
        self._labels = scrambled(labels, 0) >> np.uint64(32)

    @cached_property
    def _exact(self) -> _Naming:
        return _Naming(combined((value_hashes(each, "exact") for each, _ in self._columns), self._rows), self._labels)

    @cached_property
    def _by_value(self) -> _Naming:
        values = (value_hashes(column, kind) for column, kind in self._columns if kind != "counter")
        return _Naming(combined(values, self._rows), self._labels)

    def keys(self, rows: Iterable[int]) -> list[str]:
        return [f"{self._exact.name(row)} {self._by_value.name(row)}" for row in rows]

    def find(self, key: str) -> int:
        """Return the key's row, or NOT_FOUND."""
        exact, by_value = _parts(key)
        row = self._exact.find(*exact)
        return (
            row if row != NOT_FOUND or len(self._exact.by_cells.rows_with(exact[0])) else self._by_value.find(*by_value)
        )

    def relabelled(self, key: str) -> np.ndarray:
        """Return the rows that have the key's cells, but whose label in the file has changed since it was made."""
        return self._by_value.relabelled(*_parts(key)[1])


def _parts(key: str) -> list[Sequence[int]]:
    names = (name.split(".") for name in key.split())
    return [(int(cells, 16), int(label, 16), int(twin)) for cells, label, twin in names]

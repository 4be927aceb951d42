"""A whole source in memory, with a kind for each column."""

import difflib
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from modelbuilder.data import limits
from modelbuilder.data.cells import Cells
from modelbuilder.data.column import Column
from modelbuilder.data.conventions import FileHabits
from modelbuilder.data.interpret import Interpreter
from modelbuilder.data.kinds import Verdict, judge
from modelbuilder.data.sources import RowsHash, source_hash, source_stamp
from modelbuilder.data.sources.folder import FOLDER_KINDS
from modelbuilder.data.table import Table
from modelbuilder.data.totals import find_totals
from modelbuilder.diagnostics import Diagnostic, Error, Fix
from modelbuilder.diagnostics.catalogue import reading
from modelbuilder.diagnostics.catalogue.values import COLUMN_NOT_FOUND
from modelbuilder.diagnostics.record import MAX_ROWS_LISTED
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.runtime.cells import folded

__all__ = ["Column", "Dataset", "load_dataset", "source_hash"]

Progress = Callable[[float | None, str], None]

_ROWS_WORTH_THREADS = 50_000
_MOST_THREADS = 4  # Each holds a column's hash table.


class NoRows(Error):
    """A header with nothing below it, of which the format can still be told."""

    def __init__(self, table: Table) -> None:
        super().__init__(reading.NO_ROWS(name=table.grid.title))
        self.format = table.format | {"decimal": ".", "date_order": None}


@dataclass
class Dataset:
    columns: list[Column]
    row_numbers: np.ndarray
    format: dict[str, Any]
    hash: str
    diagnostics: list[Diagnostic]
    overlong_rows: list[int]  # Row numbers.
    skipped: dict[int, list[str]]  # The cells of some rows that are not data, by row number.

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    def column(self, name: str) -> Column:
        """Case and spacing needn't match."""
        found = self.find(name)
        if found is None:
            raise column_not_found(name, self._by_name)
        return found

    def find(self, name: str) -> Column | None:
        return self._by_name.get(name) or next((c for c in self.columns if folded(c.name) == folded(name)), None)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}


def column_not_found(name: str, names: Iterable[str]) -> Error:
    known = {folded(each): each for each in names}
    near = [known[each] for each in difflib.get_close_matches(folded(name), known, n=3)]
    lead = "The nearest names are" if near else "The columns are"
    return COLUMN_NOT_FOUND.error(column=name, lead=lead, names=near or list(known.values()))


@dataclass
class _Loaded:
    """A source's cells, and what has been made of them so far, so that changing one column redoes only that one."""

    source: Source
    stamp: object
    cells: dict[str, Cells]
    row_numbers: np.ndarray
    format: dict[str, Any]
    hash: str
    diagnostics: list[Diagnostic]
    overlong_rows: list[int]
    skipped: dict[int, list[str]]
    habits: FileHabits | None = None
    writes_na: bool = False
    read: dict[str, tuple[object, Column, list[Diagnostic]]] = field(default_factory=dict)


_cache: list[_Loaded] = []


def load_dataset(
    source: Source | None,
    columns: Mapping[str, ColumnChoice] | None = None,
    progress: Progress | None = None,
    fresh: bool = False,
) -> Dataset:
    """The last source read stays in memory until its file changes. A database is asked again only if `fresh`."""
    source, progress = source or Source(), progress or (lambda fraction, activity: None)
    stamp = source_stamp(source)
    layout = source.model_copy(update={"decimal": None, "date_order": None})
    if not _cache or (_cache[0].source, _cache[0].stamp) != (layout, stamp) or (fresh and stamp is None):
        _cache.clear()
        _cache.append(_load(layout, stamp, progress))
    loaded = _cache[0]
    _interpret(loaded, source, choices_by_column(loaded.cells, columns or {}), progress)
    read = [loaded.read[name] for name in loaded.cells]
    marks = [column.rule.decimal for _, column, _ in read if column.kind == "number"]
    orders = [column.rule.date_order for _, column, _ in read if column.kind == "date"]
    format = loaded.format | {
        "decimal": source.decimal or max(".,", key=marks.count),
        "date_order": source.date_order or max(orders, key=orders.count, default=None),
    }
    diagnostics = loaded.diagnostics + condensed([each for _, _, found in read for each in found])
    dataset_columns = [column for _, column, _ in read]
    return Dataset(
        dataset_columns, loaded.row_numbers, format, loaded.hash, diagnostics, loaded.overlong_rows, loaded.skipped
    )


def forget_dataset() -> None:
    """Free the memory of the last source read, once nothing else holds it."""
    _cache.clear()
    pa.default_memory_pool().release_unused()


def choices_by_column(names: Iterable[str], choices: Mapping[str, ColumnChoice]) -> dict[str, ColumnChoice]:
    default, names = ColumnChoice(), list(names)
    loose = {folded(name): choices[name] for name in choices.keys() - set(names)}
    return {name: choices.get(name) or (loose.get(folded(name), default) if loose else default) for name in names}


def condensed(diagnostics: list[Diagnostic], most: int = 20) -> list[Diagnostic]:
    """With the same finding on thousands of columns, the first few and a count of the rest."""
    by_code: dict[str, list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        by_code.setdefault(diagnostic.code, []).append(diagnostic)
    kept = []
    for same in by_code.values():
        kept += same[:most]
        if rest := [each.column for each in same[most:]]:
            kept.append(
                reading.MORE_FINDINGS(title=same[0].title, count=len(rest), names=rest, severity=same[0].severity)
            )
    return kept


def _threads(rows: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS) if rows > _ROWS_WORTH_THREADS else 1)


def _load(source: Source, stamp: object, progress: Progress) -> _Loaded:
    table = Table(source)
    rows_hash = RowsHash(table.grid.names or []) if source.database else None
    parts: list[list[pa.StringArray]] = [[] for _ in table.names]
    numbers, count = [], 0
    with ThreadPoolExecutor(1) as background:
        file_hash = None if rows_hash else background.submit(source_hash, source)
        for chunk in table.chunks(rows_hash.add if rows_hash else None):
            for column_parts, column in zip(parts, chunk.columns, strict=True):
                column_parts.append(column)
            numbers.append(chunk.row_numbers)
            limits.ROWS.check(count := count + len(chunk))
            progress(chunk.fraction and chunk.fraction / 2, "Reading the data")
    if not count:
        raise NoRows(table)

    def encoded(place: int) -> Cells:
        taken, parts[place] = parts[place], []
        return Cells.of(taken)

    with _threads(count) as threads:
        columns = list(threads.map(encoded, range(len(parts))))
    empty = {place for place in table.unnamed if columns[place].blank.all()}
    cells = {name: columns[place] for place, name in enumerate(table.names) if place not in empty}
    shown = {
        number: [cell for place, cell in enumerate(row) if place not in empty]
        for number, row in table.skipped().items()
    }
    row_numbers, skipped = np.concatenate(numbers), []
    if table.grid.names is None and not source.keep_totals:
        totals = find_totals(list(cells.values()), row_numbers)
        if skipped := row_numbers[totals].tolist():
            for row in totals[:MAX_ROWS_LISTED]:
                shown[int(row_numbers[row])] = [each.text(row) for each in cells.values()]
            kept = np.delete(np.arange(count), totals)
            cells, row_numbers = {name: each.only(kept) for name, each in cells.items()}, row_numbers[kept]
            table.short_rows = sorted(set(table.short_rows) - set(skipped))
    diagnostics = table.diagnostics(empty)
    if skipped:
        fix = Fix(label="Keep them as data", patch={"source": {"keep_totals": True}})
        diagnostics.append(reading.TOTALS_SKIPPED(count=len(skipped), rows=skipped, fixes=[fix]))
    digest = file_hash.result() if file_hash else str(rows_hash)
    return _Loaded(source, stamp, cells, row_numbers, table.format, digest, diagnostics, table.long_rows, shown)


def _interpret(loaded: _Loaded, source: Source, choices: dict[str, ColumnChoice], progress: Progress) -> None:
    def key(choice: ColumnChoice) -> object:
        marks = (choice.decimal or source.decimal, choice.date_order or source.date_order)
        return choice.kind, choice.merge_values, choice.keep_missing_words, marks

    def verdict(name: str) -> Verdict:
        known = FOLDER_KINDS[name] if loaded.format["type"] == "folder" else None
        return judge(name, loaded.cells[name], choices[name].kind or known)

    stale = [name for name, choice in choices.items() if name not in loaded.read or loaded.read[name][0] != key(choice)]
    if not stale:
        return
    with _threads(len(loaded.row_numbers)) as threads:
        verdicts = {}
        for done, (name, judged) in enumerate(zip(stale, threads.map(verdict, stale), strict=True)):
            verdicts[name] = judged
            progress(0.6 + 0.3 * done / len(stale), "Looking at the columns")
        if loaded.habits is None:
            # Habits are the file's own, whatever kinds the user has chosen by now.
            own = [judge(name, loaded.cells[name], None) if choices[name].kind else verdicts[name] for name in stale]
            loaded.habits, loaded.writes_na = FileHabits.of(own, loaded.format["delimiter"]), any(map(_has_na, own))
        interpreter = Interpreter(source, loaded.habits, loaded.row_numbers, loaded.writes_na)

        def read(name: str) -> tuple[Column, list[Diagnostic]]:
            return interpreter.read(name, loaded.cells[name], verdicts.pop(name), choices[name])

        for name, (column, found) in zip(stale, threads.map(read, stale), strict=True):
            loaded.read[name] = (key(choices[name]), column, found)
    pa.default_memory_pool().release_unused()


def _has_na(verdict: Verdict) -> bool:
    return verdict.kind == "number" and verdict.shapes is not None and "NA" in verdict.shapes.shapes

"""A whole source in memory, with a kind for each column."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from modelbuilder.data.column import Column
from modelbuilder.data.contents import Contents, Progress, column_map, read_contents
from modelbuilder.data.conventions import FileHabits
from modelbuilder.data.interpret import Interpreter
from modelbuilder.data.kinds import Verdict, judge
from modelbuilder.data.sources import source_stamp
from modelbuilder.data.sources.folder import FOLDER_KINDS
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue import reading
from modelbuilder.diagnostics.catalogue.values import COLUMN_NOT_FOUND
from modelbuilder.project.column_names import resembling, respelt
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.runtime.cells import folded


@dataclass
class Dataset:
    columns: list[Column]
    row_numbers: np.ndarray
    format: dict[str, Any]
    hash: str
    diagnostics: list[Diagnostic]
    overlong_rows: list[int]  # Row numbers.
    skipped: dict[int, list[str]]  # The cells of some rows that are not data, by row number.
    short_rows: list[int]  # Row numbers.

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
    contents: Contents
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
        _cache.append(_Loaded(layout, stamp, read_contents(layout, progress)))
    loaded, contents = _cache[0], _cache[0].contents
    _interpret(loaded, source, choices_by_column(contents.cells, columns or {}), progress)
    read = [loaded.read[name] for name in contents.cells]
    marks = [column.rule.decimal for _, column, _ in read if column.kind == "number"]
    orders = [column.rule.date_order for _, column, _ in read if column.kind == "date"]
    mark, order = max(".,", key=marks.count), max(orders, key=orders.count, default=None)
    format = contents.format | {"decimal": source.decimal or mark, "date_order": source.date_order or order}
    diagnostics = contents.diagnostics + condensed([each for _, _, found in read for each in found])
    dataset_columns = [column for _, column, _ in read]
    return Dataset(
        dataset_columns,
        contents.row_numbers,
        format,
        contents.hash,
        diagnostics,
        contents.overlong_rows,
        contents.skipped,
        contents.short_rows,
    )


def forget_dataset() -> None:
    """Free the memory of the last source read, once nothing else holds it."""
    _cache.clear()
    pa.default_memory_pool().release_unused()


def choices_by_column(names: Iterable[str], choices: Mapping[str, ColumnChoice]) -> dict[str, ColumnChoice]:
    """Return each column's choice, which joins all that was saved under any spelling of its name."""
    by_column = dict.fromkeys(names, ColumnChoice())
    now = respelt(choices, by_column)
    # Where they disagree, what was said under the present name holds, and otherwise what was said last.
    for saved in sorted(now, key=lambda saved: folded(saved) == folded(now[saved])):
        said = choices[saved].model_dump(exclude_defaults=True)
        by_column[now[saved]] = by_column[now[saved]].model_copy(update=said)
    # A column that may be an ignored one under a new name stays out until the user says otherwise.
    for saved in choices.keys() - now.keys():
        for name in resembling(saved, by_column) if choices[saved].role == "ignore" else ():
            by_column[name] = by_column[name].model_copy(update={"role": by_column[name].role or "ignore"})
    return by_column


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


def _interpret(loaded: _Loaded, source: Source, choices: dict[str, ColumnChoice], progress: Progress) -> None:
    contents = loaded.contents

    def key(choice: ColumnChoice) -> object:
        marks = (choice.decimal or source.decimal, choice.date_order or source.date_order)
        return choice.kind, choice.merge_values, choice.keep_missing_words, choice.as_written, marks

    def verdict(name: str) -> Verdict:
        known = FOLDER_KINDS[name] if contents.format["type"] == "folder" else None
        return judge(name, contents.cells[name], choices[name].kind or known)

    stale = [name for name, choice in choices.items() if name not in loaded.read or loaded.read[name][0] != key(choice)]
    if not stale:
        return
    with column_map(len(contents.row_numbers)) as each:
        verdicts = {}
        for done, (name, judged) in enumerate(zip(stale, each(verdict, stale), strict=True)):
            verdicts[name] = judged
            progress(0.8 + 0.2 * done / len(stale), "Looking at the columns")
        if loaded.habits is None:
            # Habits are the file's own, whatever kinds the user has chosen by now.
            own = [judge(name, contents.cells[name], None) if choices[name].kind else verdicts[name] for name in stale]
            loaded.habits, loaded.writes_na = FileHabits.of(own, contents.format["delimiter"]), any(map(_has_na, own))
        interpreter = Interpreter(
            source, loaded.habits, contents.row_numbers, loaded.writes_na, contents.shown_as_percents
        )

        def read(name: str) -> tuple[Column, list[Diagnostic]]:
            return interpreter.read(name, contents.cells[name], verdicts.pop(name), choices[name])

        for name, (column, found) in zip(stale, each(read, stale), strict=True):
            loaded.read[name] = (key(choices[name]), column, found)
    pa.default_memory_pool().release_unused()


def _has_na(verdict: Verdict) -> bool:
    return verdict.kind == "number" and verdict.shapes is not None and "NA" in verdict.shapes.shapes

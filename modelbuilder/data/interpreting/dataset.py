"""A whole source in memory, with a kind for each column."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.findings import limit_repeats
from modelbuilder.data.interpreting.interpreter import ColumnInterpreter
from modelbuilder.data.interpreting.parts import Part
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.reading.contents import Contents, Progress, read_contents
from modelbuilder.data.reading.sources import source_stamp, source_type
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.values import COLUMN_NOT_FOUND
from modelbuilder.project.column_names import resembling, respelt
from modelbuilder.project.joins import JoinOutcome
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.runtime.parsing.folding import folded

_last_read: dict[str, tuple[object, ColumnInterpreter]] = {}  # By `kept_as`, each with what it was read from.


@dataclass
class Dataset:
    contents: Contents
    row_numbers: np.ndarray
    hash: str
    columns: list[Column]
    choices: dict[str, ColumnChoice]  # The user's choices for every column, by its present name.
    format: dict[str, Any]
    diagnostics: list[Diagnostic]
    # A project's steps fill in the rest.
    steps: list[dict[str, Any]] = field(default_factory=list)  # Those that made columns, as the runtime replays them.
    joins: list[JoinOutcome] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)  # The files whose rows follow the source's own.
    kept: np.ndarray | None = None  # Whether each row passes the filters, if there are any.
    file_labels: Cells | None = None  # The label's cells as the file has them, if the project has labels of its own.

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    @property
    def own_rows(self) -> int:
        """Count the rows that come from the source itself. They are the first."""
        return int(self.row_numbers.searchsorted(self.parts[0].offset, "right")) if self.parts else self.rows

    def column(self, name: str) -> Column:
        """Return the column that `find` gives, or raise column-not-found."""
        if (found := self.find(name)) is None:
            raise column_not_found(name, self._by_name)
        return found

    def find(self, name: str) -> Column | None:
        """Return the column of this name, if there is one. Case and spacing needn't match."""
        return self._by_name.get(name) or next((c for c in self.columns if folded(c.name) == folded(name)), None)

    def ignoring(self, names: Iterable[str]) -> "Dataset":
        """Return the dataset as it would be if the user had ignored these columns too."""
        ignored = {name: self.choices[name].model_copy(update={"role": "ignore"}) for name in names}
        return replace(self, choices=self.choices | ignored)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}


def load_dataset(
    source: Source | None,
    columns: Mapping[str, ColumnChoice] | None = None,
    progress: Progress = lambda fraction, activity: None,
    fresh: bool = False,
    kept_as: str = "",
) -> Dataset:
    """Read a source, and interpret its cells by the user's choices for its `columns`.

    The last source stays in memory until its file changes, as does the last that is `kept_as` each other name.
    A database is asked again only if `fresh`.
    """
    source = source or Source()
    key = source.model_copy(update={"decimal": None, "date_order": None})  # The cells do not depend on these.
    stamp, numeric = source_stamp(source), {name for name, each in (columns or {}).items() if each.kind == "number"}
    as_codes = numeric if numeric and source_type(source) in ("statistics", "archive") else set()
    if kept_as not in _last_read or _last_read[kept_as][0] != (key, stamp, as_codes) or (fresh and stamp is None):
        _last_read.pop(kept_as, None)
        _last_read[kept_as] = (key, stamp, as_codes), ColumnInterpreter(read_contents(key, progress, as_codes))
    return interpreted(_last_read[kept_as][1], source, columns or {}, progress)


def interpreted(
    interpreter: ColumnInterpreter, source: Source, columns: Mapping[str, ColumnChoice], progress: Progress
) -> Dataset:
    """Return the interpreter's cells as a dataset, by the source's conventions and the choices for its `columns`."""
    contents = interpreter.contents
    choices = _choices_by_column(contents.cells, columns)
    typed, findings = interpreter.interpret(source, choices, progress)
    marks = [column.rule.decimal for column in typed if column.kind == "number"]
    orders = [column.rule.date_order for column in typed if column.kind == "date"]
    mark, order = max(".,", key=marks.count), max(orders, key=orders.count, default=None)
    format = contents.format | {"decimal": source.decimal or mark, "date_order": source.date_order or order}
    diagnostics = contents.diagnostics + limit_repeats(findings)
    return Dataset(contents, contents.row_numbers, contents.hash, typed, choices, format, diagnostics)


def _choices_by_column(names: Iterable[str], choices: Mapping[str, ColumnChoice]) -> dict[str, ColumnChoice]:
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


def forget_dataset() -> None:
    """Free the memory of the last source read, once nothing else holds it."""
    _last_read.clear()
    pa.default_memory_pool().release_unused()


def column_not_found(name: str, names: Iterable[str]) -> Error:
    known = {folded(each): each for each in names}
    near = [known[each] for each in difflib.get_close_matches(folded(name), known, n=3)]
    lead = "The nearest names are" if near else "The columns are"
    return COLUMN_NOT_FOUND.error(column=name, lead=lead, names=near or list(known.values()))

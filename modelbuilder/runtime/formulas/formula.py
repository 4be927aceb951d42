"""A parsed formula, as plain data, and its result.

A node of its tree is a number, a text, true or false, `{"column": NAME, "kind": KIND}`, or a list of a function's
name and its arguments. Only the functions declared here can be named, so a tree from a file can run nothing else.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..parsing.cells import ColumnRule
from ..parsing.dates import DAY, SERIAL_OF_1970, iso_dates, read_dates
from . import arithmetic, dates, logic, texts
from .values import BLANK, NUMBER, TRUTH, Coded, FormulaError, Values, for_each_different

GROUPS = {
    "Logic": logic.FUNCTIONS,
    "Numbers": arithmetic.FUNCTIONS,
    "Across a row": arithmetic.ACROSS_THE_ROW,
    "Text": texts.FUNCTIONS,
    "Dates": dates.FUNCTIONS,
}
FUNCTIONS = {name: function for group in GROUPS.values() for name, function in group.items()}
CALLABLE = FUNCTIONS | arithmetic.OPERATORS | logic.OPERATORS | texts.OPERATORS
LONGEST_FORMULA = 8192  # Characters, as in Excel.
DEEPEST = 100
_MOST_NODES = 2 * LONGEST_FORMULA
_RESULT_KINDS, _COLUMN_KINDS = ("number", "text", "date", "truth"), ("number", "text", "date", "time")


def column_kind(rule: ColumnRule) -> str:
    """Return what a formula takes the column for. Categories and ids are text."""
    if rule.kind == "date":
        return "time" if rule.clock else "date"
    return "number" if rule.kind == "number" else "text"


@dataclass(frozen=True)
class Result:
    """What a formula gives for each row. A row with an error is blank."""

    kind: str
    values: Values
    rows: int

    @property
    def failed(self) -> np.ndarray:
        return self._for_all_rows(self.values.failed)

    def of_first(self, rows: int) -> "Result":
        return Result(
            self.kind, replace(self.values, types=self.values.types[:rows], numbers=self.values.numbers[:rows]), rows
        )

    def holds(self) -> np.ndarray:
        return self._for_all_rows(self.values.as_truths() == 1)

    def numbers(self) -> np.ndarray:
        """Return numbers, or for dates the seconds since 1970, with NaN for a blank."""
        numbers = np.where(self.values.types == BLANK, np.nan, self.values.as_numbers())
        if self.kind == "date":
            is_date = (numbers >= dates.FIRST_DAY) & (numbers < dates.LAST_DAY + 1) & (numbers != 0)
            numbers = np.rint((np.where(is_date, numbers, np.nan) - SERIAL_OF_1970) * DAY)
        return self._for_all_rows(numbers + 0.0)  # Adding 0 turns -0 into 0.

    def coded(self) -> Coded:
        """Return the result as texts, with -1 for a blank."""
        if self.kind == "date":
            codes, seconds = for_each_different(float, self.numbers())
            return Coded(codes, iso_dates(np.array(seconds, np.float64)))
        codes, different = for_each_different(str, self.values.as_texts()).merged(absent="")
        return Coded(self._for_all_rows(codes), different)

    def parsed(self) -> np.ndarray | list[str]:
        """Return the values in the form that `parse_cells` gives."""
        if self.kind == "number":
            return self.numbers()
        codes, different = self.coded()
        return np.array([*different, ""], object)[codes].tolist()

    def _for_all_rows(self, array: np.ndarray) -> np.ndarray:
        return array if len(array) == self.rows else np.repeat(array, self.rows)


@dataclass(frozen=True)
class Formula:
    kind: str  # Of its result.
    tree: Any

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "tree": self.tree}

    @classmethod
    def from_dict(cls, fields: Any) -> "Formula":
        """Check what was read from a file, or raise FormulaError."""
        if not isinstance(fields, Mapping) or fields.get("kind") not in _RESULT_KINDS:
            raise FormulaError("A stored formula has no kind of result.")
        for count, (node, depth) in enumerate(_nodes(fields.get("tree"))):
            if depth > DEEPEST or count > _MOST_NODES:
                raise FormulaError("A stored formula is too large.")
            if not _is_sound(node):
                raise FormulaError("A stored formula is damaged, or has a function from a later version.")
        return cls(fields["kind"], fields["tree"])

    @cached_property
    def columns(self) -> dict[str, str]:
        """Return the kind of each column that it reads."""
        return {node["column"]: node["kind"] for node, _ in _nodes(self.tree) if isinstance(node, dict)}

    def evaluate(self, columns: Mapping[str, Any], rows: int) -> Result:
        """Take what `parse_cells` gives. Dates may also be seconds since 1970, and texts may be `Coded`."""
        return self._result(columns, rows, blank=0.0)

    def counts_blank_as_zero(self, columns: Mapping[str, Any], rows: int) -> np.ndarray:
        """Mark the rows that have a result only because a blank number was calculated with as 0."""
        marks = np.zeros(rows, bool)
        for name in (name for name, kind in self.columns.items() if kind == "number"):
            marks |= np.isnan(columns[name])
        if count := len(places := np.flatnonzero(marks)):
            some = {name: _only(columns[name], places) for name in self.columns}
            marks[places] = self._result(some, count, blank=math.nan).failed & ~self.evaluate(some, count).failed
        return marks

    def _result(self, columns: Mapping[str, Any], rows: int, blank: float) -> Result:
        with np.errstate(all="ignore"):
            cells = {name: _cells(columns[name], kind, blank) for name, kind in self.columns.items()}
            return Result(self.kind, _evaluated(self.tree, cells), rows)


def _nodes(tree: Any) -> Iterator[tuple[Any, int]]:
    """Yield each node from left to right, with its depth."""
    waiting = [(tree, 0)]
    while waiting:
        yield (node_and_depth := waiting.pop())
        node, depth = node_and_depth
        if isinstance(node, list):
            waiting += [(argument, depth + 1) for argument in node[:0:-1]]


def _is_sound(node: Any) -> bool:
    if isinstance(node, dict):
        return isinstance(node.get("column"), str) and node.get("kind") in _COLUMN_KINDS
    if isinstance(node, list):
        function = CALLABLE.get(node[0]) if node and isinstance(node[0], str) else None
        return function is not None and function.fewest <= len(node) - 1 <= function.most
    if isinstance(node, str):
        return len(node) <= LONGEST_FORMULA
    return isinstance(node, int | float) and abs(node) <= 1.797e308


def _only(column: Any, rows: np.ndarray) -> Any:
    if isinstance(column, Coded):
        return for_each_different(str, Coded(column.codes[rows], column.texts))  # It drops the other rows' texts.
    return column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows.tolist()]


def _cells(column: Any, kind: str, blank: float) -> Values:
    if kind == "number":
        return Values.of_column(np.asarray(column, np.float64), blank)
    if kind == "text":
        codes, different = column if isinstance(column, Coded) else Coded.of(column, "")
        return Values.of_column(np.where(codes < 0, np.nan, codes), blank, different)
    if not (isinstance(column, np.ndarray) and column.dtype.kind == "f"):
        coded = column if isinstance(column, Coded) else Coded.of(column, "")
        column = coded.spread(read_dates(coded.texts, "ymd"))
    return Values.of_column(column / DAY + (SERIAL_OF_1970 if kind == "date" else 0), math.nan)


def _evaluated(node: Any, cells: Mapping[str, Values]) -> Values:
    if isinstance(node, dict):
        return cells[node["column"]]
    if isinstance(node, list):
        return CALLABLE[node[0]]([_evaluated(argument, cells) for argument in node[1:]])
    if isinstance(node, str):
        return Values.of_texts(Coded(np.zeros(1, np.intp), [node]))
    return Values.of(TRUTH if isinstance(node, bool) else NUMBER, node)

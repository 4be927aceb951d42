"""The step that makes a calculated column."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .formulas.formula import Formula, column_kind
from .formulas.values import FormulaError
from .parsing.cells import ColumnRule
from .step_values import Values


class TooMuchText(ValueError):
    def __init__(self, column: str) -> None:
        super().__init__(f"the formula for {column!r} makes more text than there is room for")
        self.column = column


class FormulaStep:
    """Runs a parsed formula.

    One that the label is made from also lists the columns that it "needs". A row that is blank in one of
    them, or in which a blank would count as 0, has no label yet.
    """

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._formula, (self._name,) = Formula.from_dict(fields["parsed"]), fields["makes"]
        self._needs: list[str] | None = fields.get("needs")
        kinds = {rule.name: column_kind(rule) for rule in map(ColumnRule.from_dict, fields["reads"])}
        is_text = isinstance(self._name, str) and isinstance(fields["formula"], str)
        if not is_text or kinds != self._formula.columns or not kinds.keys() >= set(self._needs or ()):
            raise ValueError("the formula does not fit its step")

    def run(self, columns: Mapping[str, Values], rows: int) -> dict[str, Values]:
        arrays = {name: each.array.tolist() if each.kind == "text" else each.array for name, each in columns.items()}
        try:
            result = self._formula.evaluate(arrays, rows)
        except FormulaError as problem:
            raise TooMuchText(self._name) from problem
        if result.kind in ("number", "date"):
            values = Values(result.kind, result.numbers())
        else:
            values = Values("text", np.array(result.parsed(), object))
        if self._needs is not None:
            blanks = [columns[name].blank for name in self._needs]
            values = values.blanked(np.logical_or.reduce([self._formula.counts_blank_as_zero(arrays, rows), *blanks]))
        return {self._name: values}

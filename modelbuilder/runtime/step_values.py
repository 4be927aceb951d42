"""The values that steps read and make, which are the same in training and in scoring."""

from typing import Any, NamedTuple

import numpy as np

from .parsing.cells import ColumnRule, parse_cells
from .parsing.dates import iso_dates


class Values(NamedTuple):
    """One value for each row. Numbers, and dates as seconds since 1970, are float64 with NaN for a blank.

    Texts are an array of objects, with "" for a blank.
    """

    kind: str  # number, date or text.
    array: np.ndarray

    @classmethod
    def of_parsed(cls, rule: ColumnRule, parsed: Any) -> "Values":
        """Take a column as `parse_cells` gives it."""
        if rule.kind == "date":
            moments = np.array(parsed, "datetime64[s]")
            return cls("date", np.where(np.isnat(moments), np.nan, moments.astype(np.int64)))
        return cls("number", parsed) if rule.kind == "number" else cls("text", np.array(parsed, object))

    @property
    def blank(self) -> np.ndarray:
        return self.array == "" if self.kind == "text" else np.isnan(self.array)

    def blanked(self, rows: np.ndarray) -> "Values":
        array = self.array.copy()
        array[rows] = "" if self.kind == "text" else np.nan
        return Values(self.kind, array)

    def tidied(self) -> np.ndarray:
        """Return numbers or dates as a cell can hold them: finite, with no minus zero, and in whole seconds."""
        values = np.trunc(self.array) if self.kind == "date" else self.array
        return np.where(np.isfinite(values), values + 0.0, np.nan)

    def cells(self) -> list[Any]:
        if self.kind == "text":
            return self.array.tolist()
        return iso_dates(self.tidied()) if self.kind == "date" else self.tidied().tolist()

    def parsed(self, rule: ColumnRule) -> Any:
        """Return what `parse_cells` gives for cells that hold these values."""
        if rule.kind != self.kind or rule.kind == "text":
            return parse_cells(rule, self.cells())
        return self.tidied() if rule.kind == "number" else self.cells()

"""Turns a list of ticked options, such as 1,4, into a 0 or 1 for each option, in training and in the graph."""

from collections import Counter

import numpy as np
from pydantic import BaseModel

from modelbuilder.data.interpreting.column import Column
from modelbuilder.features import naming, personal
from modelbuilder.features.graph import Graph


class TickedOptions(BaseModel):
    """The options of one column that a model knows, and the mark between them."""

    mark: str
    options: list[str]

    @classmethod
    def of(cls, column: Column) -> "TickedOptions":
        """Return the options that may be named. Their combinations are categories, and are often too rare for that."""
        mark, rows = column.rule.list_mark, Counter[str]()
        for level, count in zip(column.levels, column.level_counts().tolist(), strict=True):
            rows.update(dict.fromkeys({piece.strip() for piece in level.split(mark)} - {""}, count))
        if personal.is_personal_column(column.name, list(rows)):
            return cls(mark=mark, options=[])
        total = len(column.raw.codes)
        named = [each for each in sorted(rows) if naming.may_name_value(column.name, each, rows[each], total)]
        return cls(mark=mark, options=named)

    def flags(self, column: Column, rows: np.ndarray) -> np.ndarray:
        """Return float32 [rows, options]."""
        places = self._places()
        of_level = np.zeros((len(column.levels) + 1, len(self.options)), np.float32)  # Blanks find the last row.
        for code, level in enumerate(column.levels):
            of_level[code, [places[piece] for piece in level.split(self.mark) if piece in places]] = 1
        return of_level[column.codes(rows)]

    def emit(self, graph: Graph, cells: str) -> str:
        op, places = graph.op, self._places()
        # The added mark gives a batch of blanks a piece too.
        pieces = graph.ops("StringSplit", 2, op("StringConcat", cells, np.array(self.mark)), delimiter=self.mark)[0]
        found = op("LabelEncoder", pieces, keys_strings=[*places], values_int64s=[*places.values()], default_int64=-1)
        ticked = op("Equal", op("Unsqueeze", found, [2]), np.arange(len(self.options)))
        return op("ReduceMax", graph.cast(ticked, np.float32), [1], keepdims=0)

    def _places(self) -> dict[str, int]:
        """Return the place of each option, as it may stand between two marks."""
        padded = ("{}", " {}", "{} ", " {} ")
        return {form.format(option): place for place, option in enumerate(self.options) for form in padded}

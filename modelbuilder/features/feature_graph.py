"""A graph that turns the user's columns into the arrays that trainers were fitted on."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from modelbuilder.features.bounds import emit_bounded
from modelbuilder.features.dates import emit_calendar
from modelbuilder.features.graph import Graph
from modelbuilder.runtime.schema import GraphInput

if TYPE_CHECKING:
    from modelbuilder.features.table import Features


class FeatureGraph(Graph):
    """Adds each kind of feature on its first use. Ask only for those that the data has."""

    def __init__(self, features: "Features", columns: Sequence[str] = (), further_outputs: Sequence[str] = ()) -> None:
        super().__init__(columns, further_outputs)
        self.features, layout = features, features.layout
        # For sums and exponentials, whose last bit depends on a row's place in its batch. In float32 that can show as
        # a step against a rule of direction, so a model with rules takes float64.
        self.precision: type[np.floating] = np.float32
        types = dict.fromkeys(layout.numbers, "double") | dict.fromkeys([*layout.dates, *layout.categories], "string")
        # Declared up front, so that every model of a run takes the same inputs.
        self._columns = {name: self.input(GraphInput(name, kind, (name,))) for name, kind in types.items()}  # type: ignore[arg-type]

    @cached_property
    def numbers(self) -> str:
        """The numbers as float32 [rows, numbers], with NaN where missing."""
        layout, summaries = self.features.layout, self.features.summaries
        blocks = [self.column_numbers] if layout.column_numbers else []
        return self.op("Concat", *blocks, *([] if summaries is None else [self.ngrams_times(summaries)]), axis=1)

    @cached_property
    def column_numbers(self) -> str:
        """The `numbers` that come before the summaries of texts."""
        return self._emit_column_numbers()

    def precise(self, tensor: str) -> str:
        """Return a float32 tensor in the graph's `precision`."""
        return tensor if self.precision is np.float32 else self.cast(tensor, self.precision)

    def rounded(self, tensor: str) -> str:
        """Return a tensor of the graph's `precision` as float32."""
        return tensor if self.precision is np.float32 else self.cast(tensor, np.float32)

    def _emit_column_numbers(self) -> str:
        layout = self.features.layout
        exact = [self.op("Unsqueeze", self.without_sentinels(name), [1]) for name in layout.numbers]
        for name, parts in layout.dates.items():
            exact.append(self.op("Gather", emit_calendar(self, self._columns[name]), parts, axis=1))
        blocks = [emit_bounded(self, self.cast(self._centred(exact), np.float32))] if exact else []
        blocks += [ticks.emit(self, self._columns[name]) for name, ticks in layout.ticks.items()]
        return self.op("Concat", *blocks, axis=1)

    def without_sentinels(self, name: str) -> str:
        """Blank the column's codes for "no reading", which those who run the graph by itself have not parsed away."""
        numbers = self._columns[name]
        for code in self.features.layout.sentinels.get(name, ()):
            numbers = self.op("Where", self.op("Equal", numbers, np.float64(code)), np.float64("nan"), numbers)
        return numbers

    def _centred(self, exact: list[str]) -> str:
        layout, joined = self.features.layout, self.op("Concat", *exact, axis=1)
        if not layout.centres:
            return joined
        width = len(layout.numbers) + sum(map(len, layout.dates.values()))
        return self.op("Sub", joined, np.array([layout.centres.get(place, 0.0) for place in range(width)]))

    @cached_property
    def categories(self) -> str:
        """The category codes as int64 [rows, categories]."""
        return self.op("Max", self.lookups, 0)

    @cached_property
    def lookups(self) -> str:
        """The `categories`, but with -1 for a value that has no code of its own, which tells it from a blank."""
        codes = []
        for name, levels in self.features.layout.categories.items():
            code_of = {"": 0} | {level: code for code, level in enumerate(levels, 1) if level is not None}
            lookup = {"keys_strings": list(code_of), "values_int64s": list(code_of.values()), "default_int64": -1}
            codes.append(self.op("Unsqueeze", self.op("LabelEncoder", self._columns[name], **lookup), [1]))
        return self.op("Concat", *codes, axis=1)

    @cached_property
    def ngrams_times(self) -> Callable[..., str]:
        """A function that multiplies the n-gram matrix by weights [n-grams, outputs], into float32 [rows, outputs]."""
        if self.features.ngrams is None:
            raise ValueError("the data has no text")
        return self.features.ngrams.emit(self)

"""One column, read by its rule."""

import unicodedata
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from modelbuilder.data import arrow
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.shapes import TextsByShape, sentinels_among
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.dates import DAY, iso_dates, year_starts
from modelbuilder.runtime.parsing.mends import Mend, time_of_day_from_duration
from modelbuilder.runtime.parsing.numerals import number_text

RowIndex = np.ndarray | slice
_ALL = slice(None)


class Column:
    """A column's cells and their values. Methods take indices into the dataset, and default to every row.

    Each different text is parsed once. The different values are the column's levels.
    """

    def __init__(
        self, cells: Cells, rule: ColumnRule, parsed: TextsByShape | np.ndarray | None = None, value_kind: str = ""
    ) -> None:
        """Parse the cells. `parsed` saves work that is done already: the texts' shapes, or their numbers."""
        self.raw, self.rule, self.name, self.kind = cells, rule, rule.name, rule.kind
        self.value_kind = value_kind or rule.kind  # It differs only for an id, which may be numbers or words.
        self.is_ordered = rule.kind in ("number", "date")
        self.text_values = np.zeros(0)  # For numbers and dates, the value of each different text.
        self.unreadable = self.infinite = np.zeros(len(cells.texts), bool)  # These mark different texts too.
        self.mends: dict[Mend, np.ndarray] = {}  # For each way in which numbers were mended, the texts that were.
        if isinstance(parsed, np.ndarray):
            self.text_values = parsed
            if rule.sentinels:
                self.mends["sentinel"] = sentinels_among(rule, parsed)
                self.text_values = np.where(self.mends["sentinel"], np.nan, parsed)
        elif self.is_ordered:
            shapes = parsed or TextsByShape(cells.texts, cells.counts)
            if self.kind == "date":
                values = self._seconds(shapes)
            else:
                values, self.mends = shapes.mended_numbers(rule)
            finite = np.isfinite(values)
            self.text_values = values if finite.all() else np.where(finite, values, np.nan)
            self.infinite, self.unreadable = np.isinf(values), ~finite & ~shapes.missing
            for how in self.mends.keys() & {"currency", "sentinel"}:
                self.unreadable &= ~self.mends[how]

    def _seconds(self, shapes: TextsByShape) -> np.ndarray:
        rule = self.rule
        seconds = shapes.seconds(rule.date_order, last_year=rule.last_year, swapped=rule.swapped)
        if rule.clock:
            others = np.flatnonzero(~((seconds >= 0) & (seconds <= DAY)))
            mended = np.full(len(seconds), np.nan)
            mended[others] = [time_of_day_from_duration(text) for text in arrow.take(shapes.texts, others).to_pylist()]
            self.mends["duration"] = ~np.isnan(mended)
            seconds = np.where(np.isnan(mended), seconds, mended)
        return year_starts(seconds) if rule.seasons else seconds

    @classmethod
    def of_categories(cls, cells: Cells, rule: ColumnRule) -> "Column":
        """Return a column of categories, with the commonest spelling of each written into its rule."""
        rule = replace(rule, kind="category")
        texts = cells.texts.to_pylist()
        spelling_of: dict[str, str] = {"": ""}
        keys = [rule.key(text) for text in texts]
        for place in np.argsort(-cells.counts, kind="stable").tolist():
            if keys[place] not in spelling_of:
                spelling_of[keys[place]] = rule.spelling(texts[place])
        column = cls(cells, replace(rule, categories=tuple(sorted(filter(None, spelling_of.values())))))
        column._strings = arrow.strings([spelling_of[key] for key in keys])
        return column

    def without_tags(self, tags: tuple[str, ...]) -> "Column":
        """Return a column of text as if these tags had never been in its cells."""
        rule = replace(self.rule, tags=tags)
        codes, texts = arrow.encode(Column(self.raw, rule)._strings)
        column = Column(Cells(codes[self.raw.codes], texts), rule)
        column._strings = texts
        return column

    def as_kind(self, kind: str) -> "Column":
        if kind == self.kind:
            return self
        if kind == "category":
            return Column.of_categories(self.raw, self.rule)
        return Column(self.raw, replace(self.rule, kind=kind, categories=()))

    @cached_property
    def missing(self) -> int:
        return int(self.raw.counts[self._absent].sum())

    @cached_property
    def distinct(self) -> int:
        if self.is_ordered:
            values = np.sort(self.text_values[~self._absent])
            return int(np.count_nonzero(values[1:] != values[:-1])) + bool(len(values))
        return len(self._levels[1])

    @cached_property
    def constant(self) -> bool:
        """Return whether every row is the same. One value among blanks is not: that it is there says something."""
        if self.missing:
            return self.missing == len(self.raw.codes)
        return bool(np.all(self.text_values == self.text_values[:1])) if self.is_ordered else self.distinct <= 1

    @cached_property
    def levels(self) -> list[str]:
        """Return the levels as text. They are sorted, except that texts and ids come in order of appearance."""
        return self.spelled(_ALL)

    def spelled(self, codes: np.ndarray | slice) -> list[str]:
        """Return the levels at these positions, as text."""
        levels: Any = self._levels[1]
        if self.kind == "number":
            return [number_text(number) for number in levels[codes].tolist()]
        if self.kind == "date":
            return iso_dates(levels[codes])
        return (levels[codes] if isinstance(codes, slice) else arrow.take(levels, codes)).to_pylist()

    def numbers(self, rows: RowIndex = _ALL) -> np.ndarray:
        """Return the values as numbers, with NaN where missing. Dates are seconds since 1970."""
        return self.text_values[self.raw.codes[rows]] if self.is_ordered else self.as_kind("number").numbers(rows)

    def codes(self, rows: RowIndex = _ALL) -> np.ndarray:
        """Return positions in `levels`, and -1 where missing."""
        return self.text_levels[self.raw.codes[rows]]

    def is_missing(self, rows: RowIndex = _ALL) -> np.ndarray:
        return self._absent[self.raw.codes[rows]]

    def cells(self, rows: RowIndex = _ALL) -> list[str]:
        """Return the cells as the file has them."""
        return arrow.as_shown(arrow.take(self.raw.texts, self.raw.codes[rows]))

    def shown(self, rows: RowIndex = _ALL) -> list[str]:
        """Return the cells for the screen."""
        return self.cells(rows)

    def values(self, rows: RowIndex = _ALL) -> np.ndarray | list[str]:
        """Return what the runtime's `parse_cells` gives for these cells."""
        if self.kind == "number":
            return self.numbers(rows)
        codes = self.raw.codes[rows]
        few = len(codes) < len(self.raw.texts)
        if self.kind == "date":
            strings = iso_dates(self.text_values[codes] if few else self.text_values)
        else:
            strings = (arrow.take(self._strings, codes) if few else self._strings).to_pylist()
        return strings if few else np.array(strings, object)[codes].tolist()

    def values_and_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the number or date of each different text that has one, and how many rows hold it."""
        return self.text_values[~self._absent], self.raw.counts[~self._absent]

    def level_counts(self) -> np.ndarray:
        level_of, levels = self._levels
        return np.bincount(level_of + 1, self.raw.counts, len(levels) + 1)[1:].astype(np.int64)

    @property
    def text_levels(self) -> np.ndarray:
        return self._levels[0]

    @cached_property
    def _absent(self) -> np.ndarray:
        return np.isnan(self.text_values) if self.is_ordered else arrow.lengths(self._strings) == 0

    @cached_property
    def _strings(self) -> pa.StringArray:
        if self.kind == "category":
            return arrow.strings([self.rule.category(text) for text in self.raw.texts.to_pylist()])
        texts = arrow.trimmed(self.raw.texts)
        accented = ~arrow.to_numpy(pc.string_is_ascii(texts), bool)
        texts = arrow.changed(texts, accented, partial(unicodedata.normalize, "NFC"))
        return arrow.strings(list(map(self.rule.untagged, texts.to_pylist()))) if self.rule.tags else texts

    @cached_property
    def _levels(self) -> tuple[np.ndarray, np.ndarray | pa.StringArray]:
        """Return the level of each different text, with -1 for a missing one, and the levels."""
        present = np.flatnonzero(~self._absent)
        level_of = np.full(len(self._absent), -1, np.int32)
        if self.is_ordered:
            levels, level_of[present] = np.unique(self.text_values[present], return_inverse=True)
            return level_of, levels
        strings = self._strings if len(present) == len(level_of) else arrow.take(self._strings, present)
        if self.kind != "category" and self._strings.equals(self.raw.texts):  # They differ already.
            level_of[present] = np.arange(len(present))
            return level_of, strings
        codes, texts = arrow.encode(strings)
        if self.kind == "category":
            order = arrow.to_numpy(pc.sort_indices(texts), np.uint64).astype(np.int64)
            codes, texts = np.argsort(order)[codes], arrow.take(texts, order)
        level_of[present] = codes
        return level_of, texts

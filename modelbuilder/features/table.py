"""Turns columns into numbers, category codes and n-grams for training. A `FeatureGraph` does the same in ONNX."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel, Field

from modelbuilder.data.interpreting.column import Column
from modelbuilder.features.bounds import bounded
from modelbuilder.features.centres import centre_of
from modelbuilder.features.dates import calendar
from modelbuilder.features.ticks import TickedOptions
from modelbuilder.features.weights import part_of, text_array, under

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from modelbuilder.features.ngrams.tfidf import Ngrams

MAX_LEVELS = 100_000
# An empty field of this kind is not stored, so a run of format 1 has the same layout when it is continued.
_OPTIONAL: Any = Field(default={}, exclude_if=lambda value: not value)


class FeatureLayout(BaseModel):
    numbers: list[str] = []
    dates: dict[str, list[int]] = {}  # The calendar parts that vary.
    # Commonest first, with codes from 1. Any other value has code 0. None stands for a level that is withheld.
    categories: dict[str, list[str | None]] = {}
    texts: list[str] = []
    centres: dict[int, float] = _OPTIONAL  # By place among the numbers and calendar parts: what is subtracted.
    sentinels: dict[str, tuple[float, ...]] = _OPTIONAL  # The numbers that count as missing.
    ticks: dict[str, TickedOptions] = _OPTIONAL  # Their flags follow the calendar parts.

    @property
    def column_numbers(self) -> int:
        """The count of numbers that come before the summaries of texts."""
        flags = sum(len(ticks.options) for ticks in self.ticks.values())
        return len(self.numbers) + sum(map(len, self.dates.values())) + flags

    def place_of(self, column: str | None) -> int | None:
        """Return where a number, or a date's count of days, lies among the numbers. None if it is no such input."""
        names = [*self.numbers, *(name for name, parts in self.dates.items() for _ in parts)]
        return names.index(column) if column in names else None


@dataclass
class FeatureArrays:
    numbers: np.ndarray
    categories: np.ndarray
    ngrams: csr_matrix | None
    texts: dict[str, list[str]]


@dataclass
class Features:
    """The fitted steps from columns to features. None is learnt from labels, so all folds share them."""

    layout: FeatureLayout
    ngrams: Ngrams | None = None
    summaries: np.ndarray | None = None  # From n-grams to the last few numbers.

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"layout": text_array(self.layout.model_dump_json())}
        if self.ngrams is not None:
            arrays |= under("ngrams", self.ngrams.to_arrays())
        return arrays if self.summaries is None else arrays | {"summaries": self.summaries}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Features:
        layout, ngrams = FeatureLayout.model_validate_json(arrays["layout"].tobytes()), part_of(arrays, "ngrams")
        return cls(layout, _ngrams_type().from_arrays(ngrams) if ngrams else None, arrays.get("summaries"))


def fit_features(
    columns: Sequence[Column],
    known: Mapping[str, np.ndarray],
    rows: np.ndarray,
    outputs: int,
    text_first: bool,
    summaries: int,
    ruled: Collection[str] = (),
) -> tuple[Features, FeatureArrays]:
    """Fit the features on these rows. `known` is true for each level of a category that may have its own code.

    A date that is `ruled` by a direction gives only its place in time, since months and weekdays come round again.
    """
    by_kind = {kind: [each for each in columns if each.kind == kind] for kind in ("number", "date", "text")}
    layout = FeatureLayout()
    features = Features(layout)
    numbers, codes = [np.empty((len(rows), 0), np.float32)], [np.empty((len(rows), 0), np.int32)]

    def add_number(exact: np.ndarray) -> None:
        if centre := centre_of(exact):
            layout.centres[len(numbers) - 1] = centre
        numbers.append(bounded(exact - centre)[:, None])

    for column in by_kind["number"]:
        layout.numbers.append(column.name)
        add_number(column.numbers(rows))
        if column.rule.sentinels:
            layout.sentinels[column.name] = column.rule.sentinels
    for column in by_kind["date"]:
        parts = calendar(column.numbers(rows))[:, : 1 if column.name in ruled else None]
        layout.dates[column.name] = np.flatnonzero(np.fmax.reduce(parts) > np.fmin.reduce(parts)).tolist() or [0]
        for part in layout.dates[column.name]:
            add_number(parts[:, part])
    for column in columns:
        if column.kind not in by_kind:
            layout.categories[column.name], column_codes = _common_levels(column, known[column.name], rows)
            codes.append(column_codes[:, None])
            if column.rule.list_mark and (ticks := TickedOptions.of(column)).options:
                layout.ticks[column.name] = ticks
                numbers.append(ticks.flags(column, rows))
    texts = {column.name: list(column.values(rows)) for column in by_kind["text"]}
    ngrams = None
    if texts:
        layout.texts = list(texts)
        features.ngrams, ngrams = _ngrams_type().fit(texts, outputs, compact=not text_first)
        if summaries:
            features.summaries = features.ngrams.main_directions(ngrams, summaries)
            numbers.append(ngrams @ features.summaries)
    return features, FeatureArrays(np.hstack(numbers), np.hstack(codes), ngrams, texts)


def _ngrams_type() -> type[Ngrams]:
    from modelbuilder.features.ngrams.tfidf import Ngrams  # With scipy, a third of a second that tables need not pay.

    return Ngrams


def _common_levels(column: Column, known: np.ndarray, rows: np.ndarray) -> tuple[list[str | None], np.ndarray]:
    codes = column.codes(rows) + 1
    counts = np.bincount(codes, minlength=len(known) + 1)
    # Blanks share code 0 with unseen values, unless pooled values need it.
    wanted = np.append(counts[1:][~known].any(), known) & (counts > 0)
    kept = np.flatnonzero(wanted)[np.argsort(-counts[wanted], kind="stable")[:MAX_LEVELS]]
    recoded = np.zeros(len(counts), np.int32)
    recoded[kept] = np.arange(1, len(kept) + 1)
    levels = ["", *column.levels]
    return [levels[code] for code in kept], recoded[codes]

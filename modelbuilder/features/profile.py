"""What each input looked like in training. It holds no row, and shows what is typical when the data file is gone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.preparing.columns import read_by, reading_rule
from modelbuilder.data.selecting.examples import Examples
from modelbuilder.features import familiar, naming
from modelbuilder.features.personal import is_personal_column
from modelbuilder.features.weights import text_array
from modelbuilder.runtime.steps import columns_read
from modelbuilder.runtime.unfamiliar import TEXT_START, Familiar
from modelbuilder.runtime.words import words

SAMPLE_ROWS = 20_000
SAMPLE_TEXTS = 1_000
MAX_LEVELS = 200
_WORDS_FOR_OTHERS = 60
QUANTILES = np.arange(1, 10) / 10


class ColumnProfile(BaseModel):
    """One column's profile. Numbers and dates have a share of the filled cells for each stretch between `deciles`,
    categories for each of `levels` and for the rest, and text for the words among `levels` and for other words."""

    kind: str
    rows: int  # Sampled.
    blank_share: float
    shares: list[float] = []
    low: float | None = None
    high: float | None = None
    deciles: list[float] = []
    levels: list[str] = []  # Commonest first.
    distinct: int = 0
    nameable: list[str] | None = None  # Those of `levels` that others may see. None if the run is older than that rule.
    familiar: Familiar | None = None  # None if the run is of format 1.
    familiar_to_others: Familiar | None = None  # Where it differs, because an export knows fewer values or words.

    @property
    def filled(self) -> int:
        return round(self.rows * (1 - self.blank_share))

    def familiar_values(self) -> Familiar:
        """Return what scoring compares new cells with. For a run of format 1 that is made from the other fields."""
        if self.familiar is not None:
            return self.familiar
        blanks = self.blank_share > 0 or self.rows in (SAMPLE_ROWS, SAMPLE_TEXTS)  # A sample may have missed them.
        if self.deciles and self.low is not None and self.high is not None:
            return Familiar(blanks, _limits(self.kind, np.array(self.deciles), self.low, self.high))
        counts = np.round(np.multiply(self.shares, self.filled))
        return Familiar(blanks, chance=1.0 if counts[-1:].any() else familiar.chance_of_unseen(counts, self.rows))

    def familiar_as_source(self) -> Familiar:
        """Return the same for a column that only steps read. A formula may take its blank for 0, which must be said."""
        return Familiar(self.familiar_values().blanks, chance=1.0)

    def familiar_for_others(self, column: str, names_all: bool) -> Familiar:
        """Return the same for an export, given whether it names every category that training had."""
        own = self.familiar_values()
        if self.kind == "category" and not names_all:
            return replace(self.familiar_to_others or replace(own, chance=1.0), withheld=True)
        if self.kind == "text":
            return self.familiar_to_others or Familiar(own.blanks)
        return own if self.deciles_for_others(column) else replace(own, limits=())

    def levels_for_others(self, column: str) -> list[str]:
        """Return the levels that may be named, commonest first. An older run kept no counts of words, so names none."""
        if self.nameable is not None:
            return self.nameable
        if self.kind != "category" or is_personal_column(column, self.levels):
            return []
        counts = zip(self.levels, np.multiply(self.shares, self.filled).tolist(), strict=False)
        return [level for level, count in counts if naming.may_name_value(column, level, count, self.rows)]

    def deciles_for_others(self, column: str) -> list[float]:
        """Return rounded deciles, or none if the column is personal or has too few values to hide one among them."""
        deciles = np.array(self.deciles)
        usual = naming.usual_range(deciles, self.filled)
        return naming.blurred(self.kind, deciles, usual).tolist() if usual and naming.may_show_range(column) else []


class Profile(BaseModel):
    columns: dict[str, ColumnProfile] = {}
    sources: dict[str, ColumnProfile] = {}  # Of the columns that are no inputs, but from which inputs are derived.

    @property
    def with_sources(self) -> dict[str, ColumnProfile]:
        return self.columns | self.sources

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Profile":
        return cls.model_validate_json(arrays["json"].tobytes()) if arrays else cls()


def profile_arrays(examples: Examples, rule: naming.NamingRule) -> dict[str, np.ndarray]:
    rows = examples.rows
    sample = rows if len(rows) <= SAMPLE_ROWS else np.random.default_rng(0).choice(rows, SAMPLE_ROWS, replace=False)
    profile = Profile(columns={column.name: _profile(column, rows, sample, rule) for column in examples.inputs})
    dataset, names = examples.dataset, list(profile.columns)
    for name in sorted(columns_read(dataset.steps, names).difference(names)):
        column = dataset.column(name)
        column = read_by(column, reading_rule(column)) if column.kind == "id" else column
        profile.sources[name] = _profile(column, rows, sample, rule)
    return {"json": text_array(profile.model_dump_json())}


def count_numbers(deciles: list[float], numbers: np.ndarray) -> np.ndarray:
    edges = sorted(set(deciles))
    return np.bincount(np.searchsorted(edges, numbers[np.isfinite(numbers)]), minlength=len(edges) + 1)


def count_words(known: Iterable[str], texts: Iterable[str]) -> np.ndarray:
    vocabulary = set(known)
    return np.bincount([word not in vocabulary for text in texts for word in words(text)], minlength=2)


def _profile(column: Column, rows: np.ndarray, sample: np.ndarray, rule: naming.NamingRule) -> ColumnProfile:
    if column.kind in ("number", "date"):
        return _profile_numbers(column, rows, sample)
    if column.kind == "text":
        blanks = bool(column.is_missing(rows).any())
        return _profile_text(column, np.random.default_rng(0).permutation(sample)[:SAMPLE_TEXTS], blanks)
    counts = np.bincount(column.codes(rows) + 1)
    commonest = np.argsort(-counts[1:], kind="stable")[: min(MAX_LEVELS, np.count_nonzero(counts[1:]))]
    listed, blanks, named = counts[1:][commonest], bool(counts[0]), rule.levels(column)[: len(counts) - 1]
    return ColumnProfile(
        kind="category",
        rows=len(rows),
        blank_share=counts[0] / len(rows),
        shares=_shares(np.append(listed, counts[1:].sum() - listed.sum())),
        levels=column.spelled(commonest),
        distinct=int(np.count_nonzero(counts[1:])),
        nameable=column.spelled(commonest[named[commonest]]),
        familiar=Familiar(blanks, chance=familiar.chance_of_unseen(counts[1:], len(rows))),
        familiar_to_others=Familiar(blanks, chance=familiar.chance_of_unnamed(counts[1:], named, len(rows))),
    )


def _profile_numbers(column: Column, rows: np.ndarray, sample: np.ndarray) -> ColumnProfile:
    every = column.numbers(rows)
    numbers = every if sample is rows else column.numbers(sample)
    filled = np.sort(numbers[~np.isnan(numbers)])
    if not len(filled):
        return ColumnProfile(kind=column.kind, rows=len(sample), blank_share=1.0)
    deciles = filled[(QUANTILES * len(filled)).astype(int)].tolist()
    low, high = float(np.fmin.reduce(every)), float(np.fmax.reduce(every))
    return ColumnProfile(
        kind=column.kind,
        rows=len(sample),
        blank_share=1 - len(filled) / len(sample),
        shares=_shares(count_numbers(deciles, filled)),
        low=low,
        high=high,
        deciles=deciles,
        familiar=Familiar(bool(np.isnan(every).any()), _limits(column.kind, filled, low, high)),
    )


def _limits(kind: str, ascending: np.ndarray, low: float, high: float) -> tuple[float, float] | tuple[str, str]:
    return (familiar.date_limits if kind == "date" else familiar.number_limits)(ascending, low, high)


def _profile_text(column: Column, sample: np.ndarray, blanks: bool) -> ColumnProfile:
    texts = [text[:TEXT_START] for text in column.values(sample) if text.strip()]
    split = [words(text) for text in texts]
    # The common words come from one half and their share from the other, as it would be in new text.
    common = Counter(word for text in split[::2] for word in set(text))
    levels = sorted((word for word in common if common[word] > 1), key=lambda word: (-common[word], word))[:MAX_LEVELS]
    nameable = naming.nameable_words(texts, levels[:_WORDS_FOR_OTHERS]) if not naming.looks_personal(column) else ()
    return ColumnProfile(
        kind="text",
        rows=len(sample),
        blank_share=1 - len(texts) / len(sample),
        shares=_shares(count_words(levels, texts[1::2])),
        levels=levels,
        nameable=[word for word in levels if word in nameable],
        familiar=familiar.familiar_words(split, blanks, lambda word: True),
        familiar_to_others=familiar.familiar_words(split, blanks, nameable.__contains__),
    )


def _shares(counts: np.ndarray) -> list[float]:
    return (counts / max(counts.sum(), 1)).tolist()

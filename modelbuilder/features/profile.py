"""What each input looked like in training, kept with the run so that it can be asked when the data file is gone:
is this value unusual, is this file unlike the training data, what is a typical value? It holds no row."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel, Field

from modelbuilder.data.column import Column
from modelbuilder.data.examples import Examples

SAMPLE_ROWS = 20_000
SAMPLE_TEXTS = 1_000
TEXT_START = 300  # Characters of each text that are looked at.
MAX_LEVELS = 200
QUANTILES = np.arange(1, 10) / 10
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Scripts without spaces: each character stands as a word.
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0e7f"  # Accents and Indic vowel signs, which \w leaves out.
WORD = re.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\w{_MARKS}]|(?<=\w)['’](?=\w))+")


class ColumnProfile(BaseModel):
    """`shares` are of the filled cells. Numbers and dates have one for each stretch between `deciles`; categories
    one for each of `levels` and one for the rest; text one for words among `levels` and one for other words."""

    kind: str
    rows: int  # Sampled.
    blank_share: float
    shares: list[float] = Field(default_factory=list)
    low: float | None = None
    high: float | None = None
    deciles: list[float] = Field(default_factory=list)
    levels: list[str] = Field(default_factory=list)  # Commonest first.
    distinct: int = 0


class Profile(BaseModel):
    columns: dict[str, ColumnProfile] = {}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Profile":
        return cls.model_validate_json(arrays["json"].tobytes()) if arrays else cls()


def profile_arrays(examples: Examples) -> dict[str, np.ndarray]:
    rows = examples.rows
    sample = rows if len(rows) <= SAMPLE_ROWS else np.random.default_rng(0).choice(rows, SAMPLE_ROWS, replace=False)
    profile = Profile(columns={column.name: _profile(column, rows, sample) for column in examples.inputs})
    return {"json": np.frombuffer(profile.model_dump_json().encode("utf-8"), np.uint8)}


def words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def count_numbers(deciles: list[float], numbers: np.ndarray) -> np.ndarray:
    edges = sorted(set(deciles))
    return np.bincount(np.searchsorted(edges, numbers[np.isfinite(numbers)]), minlength=len(edges) + 1)


def count_words(known: Iterable[str], texts: Iterable[str]) -> np.ndarray:
    vocabulary = set(known)
    return np.bincount([word not in vocabulary for text in texts for word in words(text)], minlength=2)


def _profile(column: Column, rows: np.ndarray, sample: np.ndarray) -> ColumnProfile:
    if column.kind in ("number", "date"):
        return _profile_numbers(column, rows, sample)
    if column.kind == "text":
        return _profile_text(column, np.random.default_rng(0).permutation(sample)[:SAMPLE_TEXTS])
    counts = np.bincount(column.codes(rows) + 1)
    commonest = np.argsort(-counts[1:], kind="stable")[: min(MAX_LEVELS, np.count_nonzero(counts[1:]))]
    listed = counts[1:][commonest]
    return ColumnProfile(
        kind="category",
        rows=len(rows),
        blank_share=counts[0] / len(rows),
        shares=_shares(np.append(listed, counts[1:].sum() - listed.sum())),
        levels=column.spelled(commonest),
        distinct=int(np.count_nonzero(counts[1:])),
    )


def _profile_numbers(column: Column, rows: np.ndarray, sample: np.ndarray) -> ColumnProfile:
    every = column.numbers(rows)
    numbers = every if sample is rows else column.numbers(sample)
    filled = np.sort(numbers[~np.isnan(numbers)])
    if not len(filled):
        return ColumnProfile(kind=column.kind, rows=len(sample), blank_share=1.0)
    deciles = filled[(QUANTILES * len(filled)).astype(int)].tolist()
    return ColumnProfile(
        kind=column.kind,
        rows=len(sample),
        blank_share=1 - len(filled) / len(sample),
        shares=_shares(count_numbers(deciles, filled)),
        low=np.fmin.reduce(every),
        high=np.fmax.reduce(every),
        deciles=deciles,
    )


def _profile_text(column: Column, sample: np.ndarray) -> ColumnProfile:
    texts = [text[:TEXT_START] for text in column.values(sample) if text.strip()]
    # The common words come from one half and their share from the other, as it would be in new text.
    common = Counter(word for text in texts[::2] for word in set(words(text)))
    levels = sorted((word for word in common if common[word] > 1), key=lambda word: (-common[word], word))[:MAX_LEVELS]
    return ColumnProfile(
        kind="text",
        rows=len(sample),
        blank_share=1 - len(texts) / len(sample),
        shares=_shares(count_words(levels, texts[1::2])),
        levels=levels,
    )


def _shares(counts: np.ndarray) -> list[float]:
    return (counts / max(counts.sum(), 1)).tolist()

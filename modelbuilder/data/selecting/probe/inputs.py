"""Turns columns of any kind into the probe's matrix. Nothing here is learnt from the label."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.runtime.parsing.dates import DAY

_MOST_FLAGS = 1_500  # For the categories and words of all columns together.
_LONGEST_TEXT = 500
_FEW_VALUES = 10
# Scripts that put no spaces between words are taken a character at a time.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|\w+")


def input_matrix(columns: Sequence[Column], rows: np.ndarray, classes: int) -> np.ndarray:
    """Return scaled numbers, and flags for blanks, common categories and common words."""
    flags = max(_MOST_FLAGS // max(sum(not each.is_ordered for each in columns), 1), _FEW_VALUES)
    blocks = [block for column in columns for block in _blocks(column, rows, flags, classes)]
    return np.column_stack([np.zeros(len(rows), np.float32), *blocks])


def _blocks(column: Column, rows: np.ndarray, flags: int, classes: int) -> Iterator[np.ndarray]:
    if column.missing:
        yield column.is_missing(rows)
    if column.kind == "text":
        yield _word_flags(column.cells(rows), flags)
    elif column.kind == "date":
        days = column.numbers(rows) / DAY
        yield from map(_scaled, (days, days % 365.25, days // 1 % 7, days % 1))
    elif column.kind == "number":
        yield _scaled(column.numbers(rows))
        if 2 < len(column.raw.texts) <= max(_FEW_VALUES, classes + 1):  # These may be codes, in no order.
            yield _value_flags(column.codes(rows), flags)
    else:
        yield _value_flags(column.codes(rows), flags)


def _scaled(numbers: np.ndarray) -> np.ndarray:
    known = np.sort(numbers[~np.isnan(numbers)]).clip(-1e100, 1e100)
    if not len(known):
        return np.zeros(len(numbers), np.float32)
    trim = len(known) // 50
    low, high = known[[trim, -1 - trim]] if known[trim] < known[-1 - trim] else known[[0, -1]]
    numbers = np.nan_to_num(numbers, nan=known[len(known) // 2]).clip(2 * low - high, 2 * high - low)
    return ((numbers - numbers.mean()) / (numbers.std() or 1)).astype(np.float32)


def _value_flags(codes: np.ndarray, most: int) -> np.ndarray:
    values, counts = np.unique(codes[codes >= 0], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[: min(most, int(np.sum(counts > 1)))]
    return codes[:, None] == values[commonest]


def _word_flags(texts: list[str], most: int) -> np.ndarray:
    worded = [dict.fromkeys(_WORD.findall(text[:_LONGEST_TEXT].casefold())) for text in texts]
    common = Counter(word for words in worded for word in words).most_common(most)
    places = {word: place for place, (word, count) in enumerate(common) if count > 1}
    flags = np.zeros((len(texts), len(places)), bool)
    for row, words in enumerate(worded):
        flags[row, [places[word] for word in words if word in places]] = True
    return flags

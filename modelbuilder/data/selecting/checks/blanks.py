"""Tells whether a column's blanks, or the placeholders that stand for them, follow from the outcome."""

import re

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.runtime.parsing.cells import means_missing
from modelbuilder.runtime.parsing.numerals import are_whole, number_text

_MOST_OF_A_CLASS, _STRAY_SHARE = 0.75, 0.035
_FEWEST_MARKED, _FEW_CLASSES = 8, 6
_FILLER = re.compile(r"0|-1|-9+|9{3,}")
_FILLER_DATE = re.compile(r"0001|1753|1899|1900|1970-01-01|2099|2999|9999")
_NOTHING = re.compile(r"0|no|never|nothing|(?:no|not) \w+(?: \w+)?", re.IGNORECASE)
BEYOND_CHANCE = 30  # A G statistic that chance reaches once in twenty million tries.


def filled_by_outcome(column: Column, rows: np.ndarray, target: np.ndarray) -> bool:
    if not column.missing:
        return False
    blank, sizes = column.is_missing(rows), np.bincount(target)
    for marked, least_share in ((~blank, 0.2), (blank, 0.95)):
        outcomes = _outcomes_marked(marked, target, least_share)
        inside = sizes[outcomes].sum()
        # A column is not given up because one small class among many happens to lack it.
        weighty = min(inside, len(rows) - inside) >= (len(rows) - sizes.max()) / 4
        if inside and (weighty or (marked is not blank and len(outcomes) == 1)):
            return True
    return _nearly_marks_one(~blank, target) or _nearly_marks_one(blank, target, lacking=True)


def placeholder_by_outcome(column: Column, rows: np.ndarray, target: np.ndarray) -> bool:
    """Return whether a 0 or a word such as "none" stands in for the blanks of all outcomes but one, or of that one."""
    counts = column.raw.counts
    if not 2 < len(counts) < len(column.raw.codes):
        return False
    blank = column.is_missing(rows)
    written = np.bincount(column.raw.codes[rows[~blank]], minlength=1)
    usual = column.raw.codes[rows] == written.argmax()
    if written.max() < 2:
        return False
    filled, says_none = ~usual & ~blank, _says_none(column, rows[usual][:1])
    if column.kind == "number" and not says_none:
        return False
    # Among a few values, the commonest is just one more of them, unless it says that there is none.
    few = len(counts) <= 10 and (column.kind != "number" or target.max() > 1)
    if few and (column.kind == "number" or not says_none):
        return False
    # Beside one other value, "no" or 0 is an answer like any other.
    if len(np.unique(column.raw.codes[rows[filled]])) < 2 and not means_missing(column.cells(rows[usual][:1])[0]):
        return False
    if len(_outcomes_marked(filled, target, 0.9)) == 1:
        return True
    if not (_nearly_marks_one(filled, target) or (says_none and _nearly_marks_one(~filled, target, lacking=True))):
        return False
    # A count, such as that of the links in a message, is honestly zero for most rows of one class.
    return column.kind != "number" or not _runs_on_from(
        column.numbers(rows[usual][:1])[0], column.numbers(rows[filled])
    )


def _says_none(column: Column, row: np.ndarray) -> bool:
    if column.kind == "number":
        return bool(_FILLER.fullmatch(number_text(column.numbers(row)[0])))
    if column.kind == "date":
        return bool(_FILLER_DATE.match(column.values(row)[0]))
    return means_missing(cell := column.cells(row)[0]) or bool(_NOTHING.fullmatch(cell.strip()))


def _runs_on_from(usual: float, others: np.ndarray) -> bool:
    """Return whether the other numbers crowd next to the usual one, as small counts do next to zero."""
    steps = np.abs(others - usual)
    return bool(np.mean(steps <= (2 if are_whole(others) else np.quantile(steps, 0.9) / 50)) > 0.25)


def _nearly_marks_one(marked: np.ndarray, target: np.ndarray, lacking: bool = False) -> bool:
    """Return whether most rows of one outcome are marked, and almost none of the rest.

    `lacking` says that the marked rows have no value. That is no sign in one small class among many, nor in the class
    that most rows have.
    """
    sizes = np.bincount(target)
    hits = np.bincount(target[marked], minlength=len(sizes))
    outcome = int(np.argmax(hits / np.maximum(sizes, _FEWEST_MARKED)))
    inside, outside, strays = sizes[outcome], len(target) - sizes[outcome], hits.sum() - hits[outcome]
    if hits[outcome] < max(_MOST_OF_A_CLASS * inside, _FEWEST_MARKED) or strays > min(
        _STRAY_SHARE * outside, 3 * hits[outcome]
    ):
        return False
    # The strays must be scattered. If they are much of another class, the column belongs to some kinds of row.
    scattered = np.all(np.delete(hits <= 0.1 * sizes + 2, outcome))
    table = np.array([[hits[outcome], inside - hits[outcome]], [strays, outside - strays]])
    weighty = np.count_nonzero(sizes) <= _FEW_CLASSES or inside >= (len(target) - sizes.max()) / 4
    enough = not lacking or (weighty and inside <= 0.55 * len(target))
    return bool(scattered and enough and g_statistic(table) > BEYOND_CHANCE)


def _outcomes_marked(marked: np.ndarray, target: np.ndarray, least_share: float) -> np.ndarray:
    """Return the outcomes that have this share of marked rows, if the other outcomes have next to none."""
    sizes = np.bincount(target)
    hits = np.bincount(target[marked], minlength=len(sizes))
    inside = hits >= least_share * np.maximum(sizes, 1)
    table = np.array([[hits[side].sum(), (sizes - hits)[side].sum()] for side in (inside, ~inside)])
    plain = table[1, 0] <= 0.02 * min(table[0, 0], table[1].sum()) and g_statistic(table) > BEYOND_CHANCE
    return np.flatnonzero(inside & plain)


def g_statistic(table: np.ndarray) -> float:
    """Measure how far a table of counts is from independence. By chance, it follows a chi-squared distribution."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    seen = table > 0
    return float(2 * np.sum(table[seen] * np.log(table[seen] / expected[seen])))

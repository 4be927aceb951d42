"""Finds two columns from which the label can be worked out: their product, ratio, sum or difference, or a cut of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.sampling import even_sample, random_sample
from modelbuilder.data.selecting.checks.arithmetic import formula_between, formula_cut
from modelbuilder.runtime.parsing.dates import DAY

_FEWEST_ROWS, _FEWEST_ROWS_FOR_A_CUT = 30, 150
_SAMPLE_ROWS, _ROWS_FOR_A_CUT = 400, 1_500
_BLOCKS, _BLOCK_ROWS = 5, 24  # An odd row spoils only its own block of the search.
_FEWEST_SHARED_ROWS = 10
_MOST_LEADS = 200  # One column of a pair must be among so many that go most closely with the label.
_PAIRS_TRIED = 4  # From each search.
_CLASSES_TRIED = 3
_MOST_LEFT = 0.95


class Pair(NamedTuple):
    first: Column
    second: Column
    how: str  # What is done with them, in words.


def find_pairs(columns: list[Column], rows: np.ndarray, target: np.ndarray, numeric: bool) -> Iterator[Pair]:
    """Yield the pairs of numbers or dates that give the label. `target` has numbers or classes' codes."""
    columns = [each for each in columns if each.is_ordered]
    if len(columns) < 2 or len(rows) < (_FEWEST_ROWS if numeric else _FEWEST_ROWS_FOR_A_CUT):
        return
    sample = random_sample(len(rows), _SAMPLE_ROWS) if numeric else even_sample(target, _ROWS_FOR_A_CUT)
    sample = np.random.default_rng(0).permutation(sample)
    table, target = np.array([each.numbers(rows[sample]) for each in columns]).clip(-1e100, 1e100), target[sample]
    is_date = np.array([each.kind == "date" for each in columns])
    table[is_date] /= DAY
    with np.errstate(all="ignore"):
        for first, second in _likely_pairs(table, target, numeric):
            if is_date[first] == is_date[second]:
                test = formula_between if numeric else formula_cut
                if how := test(table[first], table[second], target, only_sums=is_date[first]):
                    yield Pair(columns[first], columns[second], how)


def _likely_pairs(table: np.ndarray, target: np.ndarray, numeric: bool) -> list[tuple[int, int]]:
    """Return the pairs that together tell far more than either does. In logarithms, a product is a sum."""
    logs, samples = np.log(np.abs(table)), [[np.arange(min(len(target), _SAMPLE_ROWS))]]
    if numeric:
        # Rows with the commonest label, which is often zero, say little about a formula.
        values, counts = np.unique(target, return_counts=True)
        order = np.argsort(target == values[counts.argmax()], kind="stable")[: _BLOCKS * _BLOCK_ROWS]
        samples.append(np.array_split(order, max(len(order) // _BLOCK_ROWS, 1)))
        searches = [(table, target), (logs, np.log(np.abs(target)))]
    else:
        largest = np.argsort(-np.bincount(target))
        classes = largest[: _CLASSES_TRIED if np.count_nonzero(np.bincount(target)) > 2 else 1]
        searches = [(each, (target == code) * 1.0) for code in classes for each in (table, logs)]
    found = (pair for blocks in samples for search in searches for pair in _best_fitting(*search, blocks))
    return list(dict.fromkeys(found))


def _best_fitting(table: np.ndarray, label: np.ndarray, blocks: list[np.ndarray]) -> Iterator[tuple[int, int]]:
    known = np.isfinite(table) & np.isfinite(label)
    table, label = _standardised(table, known), _standardised(label[None], np.isfinite(label)[None])[0]
    leads = np.argsort(-np.abs(table @ label), kind="stable")[:_MOST_LEADS]
    left = np.min([_left_unexplained(table[:, rows], known[:, rows], label[rows], leads) for rows in blocks], axis=0)
    count = min(2 * _PAIRS_TRIED, left.size)  # Two leads are listed in both orders.
    for place in sorted(np.argpartition(left, count - 1, axis=None)[:count].tolist(), key=lambda at: left.flat[at]):
        if left.flat[place] < _MOST_LEFT:
            lead, other = int(leads[place // len(table)]), place % len(table)
            yield min(lead, other), max(lead, other)


def _standardised(table: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return each column with a mean of 0 and a length of 1, and with 0 where it is not known."""
    table = np.where(known, table, 0)
    table = (table - table.sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True).clip(1)) * known
    return table / np.linalg.norm(table, axis=1, keepdims=True).clip(1e-300)


def _left_unexplained(table: np.ndarray, known: np.ndarray, label: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """Return, for each lead and each column, the share of the better one's error that a line through both leaves."""
    a, b, has_b = table[leads], table.T, known.T * 1.0
    has_a = has_b.T[leads]
    if known.all():  # All pairs then share the same rows, so most sums need to be made only once for each column.
        has_a, has_b = has_a[:1], has_b[:, :1]
    count, sum_a, sum_b, sum_y = has_a @ has_b, a @ has_b, has_a @ b, has_a * label @ has_b
    aa, bb = a**2 @ has_b - sum_a**2 / count, has_a @ b**2 - sum_b**2 / count
    yy, ab = has_a * label**2 @ has_b - sum_y**2 / count, a @ b - sum_a * sum_b / count
    ay, by = a * label @ has_b - sum_a * sum_y / count, has_a * label @ b - sum_b * sum_y / count
    after_a, after_b, apart = yy - ay**2 / aa, yy - by**2 / bb, bb - ab**2 / aa
    alone = np.minimum(after_a, after_b)
    left = (after_a - (by - ab * ay / aa) ** 2 / apart) / alone
    return np.where(
        (count >= _FEWEST_SHARED_ROWS) & (apart > 1e-12 * bb) & (alone > 1e-12 * yy) & (left > -1), left, 1.0
    )

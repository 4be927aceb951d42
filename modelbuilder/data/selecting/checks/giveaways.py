"""Finds the ways in which one column can give the label away. One that merely predicts it well is no leak."""

import math
from enum import Enum

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.sampling import even_sample
from modelbuilder.data.selecting.checks.blanks import filled_by_outcome, placeholder_by_outcome
from modelbuilder.data.selecting.checks.ranges import FEWEST_ROWS, has_round_border, ranges_of_codes, ranges_of_steps
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.runtime.parsing.numerals import are_whole

ROUNDING = 1e-3  # The share of the label's spread that writing few digits can explain.
_SAMPLE_ROWS = 4_000
_ROWS_TO_CONFIRM = 200_000
_MOST_CODED_NUMBERS = 20
_CLEAR_STEP = 3.0  # In standard errors.
_ROWS_TO_SHOW_A_CUT = 120  # Among fewer, two kinds that truly differ often seem to meet at their one border.


class Giveaway(Enum):
    """A way to give the label away. Its value is the reason that the finding gives."""

    COPY = "it holds the same in other units or codes"
    RANGES = "one is the other cut into ranges"
    FILLED = "whether it is filled in depends on the outcome"
    PERFECT = ""  # It tells the label without fail, but in a way that an honest input may too.


def find_giveaways(draft: ExamplesDraft, columns: list[Column]) -> dict[Column, Giveaway]:
    """Return how each of the columns that gives the label away does so."""
    rows, target, numeric = draft.rows, draft.target, draft.predicts_number
    # A number that is zero unless something happened has two outcomes.
    outcomes = (target != 0).astype(np.int32) if numeric else target
    sample = even_sample(outcomes, _SAMPLE_ROWS if len(columns) < 500 else _SAMPLE_ROWS // 8)
    if len(sample) < FEWEST_ROWS:
        return {}
    found: dict[Column, Giveaway] = {}
    if not numeric or outcomes.mean() < 0.9:
        # Where zero is the exception, as on the days that a shop is shut, a value that announces it is an honest input.
        test = _gives_by_blanks if numeric and outcomes.mean() > 0.5 else _gives_class
        # The sample favours rare outcomes, so what it suggests is confirmed on the rows as they are.
        many = slice(None, None, len(rows) // _ROWS_TO_CONFIRM | 1)
        for column in columns:
            way = test(column, rows[sample], outcomes[sample]) and test(column, rows[many], outcomes[many])
            if way and not (numeric and way == Giveaway.PERFECT):
                found[column] = way
    numbers = target[sample] if numeric else _classes_as_numbers(draft.label, rows[sample])
    if numbers is not None:
        order = np.argsort(numbers, kind="stable")
        rows, numbers = rows[sample][order], numbers[order]
        for column in columns:
            if column not in found and (way := _gives_number(column, rows, numbers)):
                found[column] = way
        flags = [each for each, way in found.items() if numeric and way == Giveaway.RANGES and each.distinct == 2]
        for flag in flags:
            if _lifts_the_label(flag, [each for each in columns if each not in found], rows):
                del found[flag]
    return found


def _lifts_the_label(flag: Column, others: list[Column], rows: np.ndarray) -> bool:
    """Return whether a flag whose two ranges meet adds to the label, and was not cut from it. Rows are in its order.

    Across a cut, the other inputs run on. If the flag adds, they start afresh: the best without it meet the worst with.
    """
    rows = rows[~flag.is_missing(rows)]
    codes = flag.codes(rows)
    lower = codes == np.bincount(codes[: FEWEST_ROWS // 4]).argmax()
    for column in others:
        if not column.is_ordered:
            continue
        values = column.numbers(rows).clip(-1e100, 1e100)
        below, above = (values[side & ~np.isnan(values)] for side in (lower, ~lower))
        if (count := min(len(below), len(above)) // 4) < FEWEST_ROWS // 4:
            continue
        first, last_below, first_above, last = below[:count], below[-count:], above[:count], above[-count:]
        steps = np.array([_step(first, last_below), _step(first_above, last_below), _step(first_above, last)])
        if np.all(steps > _CLEAR_STEP) or np.all(steps < -_CLEAR_STEP):
            return True
    return False


def _step(start: np.ndarray, end: np.ndarray) -> float:
    """Return by how many standard errors the mean rises."""
    return float((end.mean() - start.mean()) / (np.sqrt((start.var() + end.var()) / len(start)) + 1e-12))


def _classes_as_numbers(label: Column, rows: np.ndarray) -> np.ndarray | None:
    """Return the classes as numbers if they are on a scale, as ratings are."""
    if label.distinct < 4 or not all(level.removeprefix("-").isdecimal() for level in label.levels):
        return None
    return np.array(label.levels, float)[label.codes(rows)]


def _gives_by_blanks(column: Column, rows: np.ndarray, target: np.ndarray) -> Giveaway | None:
    return Giveaway.FILLED if filled_by_outcome(column, rows, target) else None


def _gives_class(column: Column, rows: np.ndarray, target: np.ndarray) -> Giveaway | None:
    if filled_by_outcome(column, rows, target) or placeholder_by_outcome(column, rows, target):
        return Giveaway.FILLED
    rows, target = _where_filled(column, rows, target)
    if not len(rows) or column.kind not in ("number", "date", "category"):
        return None
    if column.kind == "category" or len(column.raw.texts) <= 2 * (target.max() + 1) + bool(column.missing):
        return Giveaway.COPY if _is_lookup(column.codes(rows), target) else None
    numbers = column.numbers(rows)
    ranges = ranges_of_codes(numbers, target)
    if ranges == "cut" and len(rows) < _ROWS_TO_SHOW_A_CUT and len(np.unique(target)) == 2:
        ranges = "cut" if has_round_border(numbers, target == target[numbers.argmax()]) else "apart"
    return Giveaway.PERFECT if ranges == "apart" else Giveaway.RANGES if ranges else None


def _gives_number(column: Column, rows: np.ndarray, target: np.ndarray) -> Giveaway | None:
    """Return how the column gives a number away, if it does. The rows come in the order of their targets."""
    rows, target = _where_filled(column, rows, target)
    if not len(rows) or column.kind not in ("number", "category"):
        return None
    if column.kind == "number":
        numbers = column.numbers(rows)
        if _is_linear(numbers, target):
            return Giveaway.COPY
        if numbers.min() >= 1800 and numbers.max() <= 2100 and are_whole(numbers):  # Any trend is in step with years.
            return None
        if len(column.raw.texts) > _MOST_CODED_NUMBERS:
            return Giveaway.COPY if _in_step(numbers, target) else None
    codes, places = column.codes(rows), np.cumsum(np.diff(target, prepend=target[0]) > 0)
    if _is_lookup(codes, places):
        # With many values it is more like a price list, in which the product honestly decides the price.
        return Giveaway.COPY if places[-1] < _MOST_CODED_NUMBERS else Giveaway.PERFECT
    if ranges_of_codes(target, codes) != "cut":
        return None
    # A flag for only the lowest or the highest value marks one kind of row, and is no range.
    marks_one = len(np.unique(codes)) == 2 and any(np.ptp(places[codes == code]) == 0 for code in np.unique(codes))
    return None if marks_one else Giveaway.RANGES


def _where_filled(column: Column, rows: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the filled rows and their targets, or none if they are too few to judge by."""
    if not column.missing:
        return rows, target
    filled = ~column.is_missing(rows)
    filled &= filled.sum() >= max(FEWEST_ROWS, len(rows) / 4)
    return rows[filled], target[filled]


def _in_step(numbers: np.ndarray, target: np.ndarray) -> bool:
    """Return whether sorting by one sorts the other, as with a logarithm, a rank or a rounded copy."""
    lag = len(numbers) // 10
    later, earlier = numbers[lag:], numbers[:-lag]
    rising, falling = np.count_nonzero(later > earlier), np.count_nonzero(later < earlier)
    if min(rising, falling) > 0.05 * (rising + falling):
        return False
    numbers = numbers if rising > falling else -numbers
    finer, coarser = sorted((numbers, target), key=lambda values: -len(np.unique(values)))
    return ranges_of_steps(finer, coarser) == "cut"


def _is_linear(numbers: np.ndarray, target: np.ndarray) -> bool:
    """Return whether a straight line holds for nearly all rows. Its second fit leaves the worst rows out."""
    x = numbers.clip(-1e100, 1e100)
    x, y = x - x.sum() / len(x), target - target.sum() / len(target)
    if abs(x @ y) <= 0.8 * math.sqrt(x @ x) * math.sqrt(y @ y) or len(np.unique(numbers)) < FEWEST_ROWS:
        return False
    design = np.column_stack([x, np.ones(len(y))])
    close = np.ones(len(y), bool)
    for _ in range(2):
        slopes = np.linalg.lstsq(design[close], y[close])[0]
        errors = np.abs(design @ slopes - y)
        close = errors <= np.quantile(errors, 0.9)
    spread = np.mean(np.abs(y - np.median(y)))
    allowed = max(ROUNDING * spread, min(0.55 * abs(slopes[0]), 0.02 * spread) if are_whole(numbers) else 0)
    # A label that is nearly always the same would be fitted by any line.
    return bool(np.mean(errors <= allowed) >= 0.95 and np.ptp(y[errors <= allowed]) > spread)


def _is_lookup(codes: np.ndarray, target: np.ndarray) -> bool:
    """Return whether the other rows with a row's code nearly always tell its target, where guessing does not."""
    codes, width = codes.astype(np.int64) + 1, int(target.max()) + 1
    pairs, together = np.unique(codes * width + target, return_counts=True)
    best = np.zeros(codes.max() + 1, np.int64)
    np.maximum.at(best, pairs // width, together)
    sizes = np.bincount(codes)
    judged = sizes[sizes > 1].sum()
    wrong, wrong_by_guessing = judged - best[sizes > 1].sum(), len(target) - np.bincount(target).max()
    # A code for every few rows marks groups, which is another finding.
    few_codes = np.count_nonzero(sizes) <= max(3 * width, 10) and judged >= 0.9 * len(target)
    return bool(few_codes and wrong_by_guessing >= 5 and wrong <= 0.01 * wrong_by_guessing)

"""Tells whether a label was worked out from two columns. Only rounding may blur the formula: a law has noise."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from modelbuilder.data.selecting.checks.ranges import ranges_of_codes

_FEWEST_ROWS, _FEWEST_TELLING_ROWS = 25, 12
_FEWEST_ROWS_FOR_A_CUT, _FEWEST_ACROSS = 150, 25
_HOLDS_FOR = 0.85  # Of the rows. The others may be odd.
_MOST_BLUR = 0.05  # The share of the label's spread beyond which rounding explains no error.
_ROUNDED_FROM = 20  # A column with fewer different values is a count or a rate, and exact.
_FEWEST_STEPS = 4
_STARTS = 16


class _Formula(NamedTuple):
    how: str
    terms: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, ...]]  # The label is a weighted sum of these.


_PRODUCT, _RATIO = "their product", "their ratio"
_SUM = _Formula("their sum or difference", lambda a, b: (a, b, np.ones(len(a))))
_EITHER_WAY = (_SUM, _Formula(_PRODUCT, lambda a, b: (a * b, np.ones(len(a)))))
_IN_ORDER = (
    _Formula(_RATIO, lambda a, b: (a / b, np.ones(len(a)))),  # Also a margin, or growth in percent.
    _Formula(_PRODUCT, lambda a, b: (a * b, a)),  # A discount or a tax.
    _Formula(_RATIO, lambda a, b: (a / (a + b),)),
    _Formula(_RATIO, lambda a, b: (a / b**2,)),
    *(_Formula(_RATIO, lambda a, b, one=one: (a / (one + b),)) for one in (1, -1, 100, -100)),  # type: ignore[misc]
)


def formula_between(a: np.ndarray, b: np.ndarray, label: np.ndarray, only_sums: bool) -> str:
    """Return how the two give the label, in words, or nothing if they do not."""
    known = np.isfinite(a) & np.isfinite(b)
    a, b, label = a[known], b[known], label[known]
    if len(label) < _FEWEST_ROWS:
        return ""
    tries = [(formula, a, b) for formula in ([_SUM] if only_sums else _EITHER_WAY)]
    tries += [] if only_sums else [(formula, *pair) for formula in _IN_ORDER for pair in ((a, b), (b, a))]
    spread = float(np.mean(np.minimum(apart := np.abs(label - np.median(label)), np.quantile(apart, 0.97))))
    return next((formula.how for formula, first, second in tries if _holds(formula, first, second, label, spread)), "")


def _holds(formula: _Formula, a: np.ndarray, b: np.ndarray, label: np.ndarray, spread: float) -> bool:
    design = np.column_stack(formula.terms(a, b))
    usable = np.isfinite(design).all(axis=1) & (np.abs(design).max(axis=1) < 1e100)
    if usable.sum() < max(_FEWEST_ROWS, len(label) / 2):
        return False
    a, b, label = a[usable], b[usable], label[usable]
    weights = _fit_most(design[usable], label, _MOST_BLUR * spread)
    if weights is None:
        return False

    def value(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.column_stack(formula.terms(a, b)) @ weights

    fitted, steps = value(a, b), [_step(each) * (len(np.unique(each)) >= _ROUNDED_FROM) / 2 for each in (a, b)]
    if formula is _SUM and not np.isclose(abs(weights[0]), abs(weights[1]), rtol=0.02, atol=0):
        steps = [
            np.zeros(len(a))
        ] * 2  # This is any straight line, whose slight noise must not pass for an input's rounding.
    # Only one of the three was worked out from the others, and then rounded.
    for blur in (_step(label) / 2, np.abs(value(a + steps[0], b) - fitted), np.abs(value(a, b + steps[1]) - fitted)):
        allowed = np.minimum(1.2 * blur, _MOST_BLUR * (spread + np.abs(fitted - np.median(label)))) + 1e-5 * spread
        close = np.abs(fitted - label) <= allowed
        # Both columns must be needed: the formula has to hold where it would not with a typical value for either.
        alone = value(np.full(len(a), np.median(a)), b), value(a, np.full(len(b), np.median(b)))
        telling = np.logical_and.reduce([~(np.abs(each - fitted) <= 4 * allowed) for each in alone])
        enough = telling.sum() >= _FEWEST_TELLING_ROWS and len(np.unique(label[telling & close])) >= 4
        if enough and min(close.mean(), close[telling].mean()) >= _HOLDS_FOR:
            return True
    return False


def _fit_most(design: np.ndarray, label: np.ndarray, near: float) -> np.ndarray | None:
    """Return the weights that fit most rows, whatever the rest hold, or None if no weights come near."""
    scale = np.abs(design).mean(axis=0).clip(1e-100)
    design = design / scale
    starts = np.random.default_rng(0).integers(len(label), size=(_STARTS, design.shape[1] + 2))
    errors = np.abs((np.linalg.pinv(design[starts]) @ label[starts, None])[..., 0] @ design.T - label)
    most = int(0.8 * len(label))
    limits = np.partition(errors, most, axis=1)[:, most]
    if not limits.min() <= 2 * near:
        return None
    best = errors[limits.argmin()]
    for _ in range(3):
        close = best <= 4 * np.partition(best, most)[most]
        weights = np.linalg.lstsq(design[close], label[close])[0]
        best = np.abs(design @ weights - label)
    return weights / scale


def _step(values: np.ndarray) -> np.ndarray:
    """Return the power of ten to which each value was rounded, to some decimals or to some significant digits."""
    sizes, powers = 10 ** np.floor(np.log10(np.abs(values).clip(1e-100))), 10.0 ** np.arange(4, -9, -1)

    def largest_power(scaled: np.ndarray, share: float) -> float:
        multiples = scaled[values != 0][:100] / powers[:, None]
        whole = (np.abs(multiples - multiples.round()) < 1e-5) & (np.abs(multiples) > 0.5)
        return float(next(iter(powers[whole.sum(axis=1) >= share * max(whole.shape[1], 1)]), 0.0))

    return np.maximum(largest_power(values, 0.9), largest_power(values / sizes, 1.0) * sizes)


def formula_cut(a: np.ndarray, b: np.ndarray, classes: np.ndarray, only_sums: bool) -> str:
    """Return how the two give a number that the classes were cut from, in words, or nothing if they do not.

    Kinds that truly differ lie apart. Classes that were cut meet at their borders, as late does with on time.
    """
    known = np.isfinite(a) & np.isfinite(b)
    a, b, classes = a[known], b[known], classes[known]
    if len(a) < _FEWEST_ROWS_FOR_A_CUT or min(_changes(each, classes) for each in (a, b)) < _FEWEST_ACROSS:
        return ""
    if min(len(np.unique(each)) for each in (a, b)) < _FEWEST_STEPS:  # A flag that shifts a number is no arithmetic.
        return ""
    numbers = [("their difference", a - b), ("their sum", a + b)]
    if not only_sums:
        numbers += [(_PRODUCT, a * b), *((_RATIO, each) for each in (a / b, b / a, a / b**2, b / a**2))]
    for how, values in numbers:
        finite = np.isfinite(values)
        if finite.mean() > 0.9 and ranges_of_codes(values[finite], classes[finite]) == "cut":
            return f"{how}, cut into ranges,"
    return ""


def _changes(numbers: np.ndarray, classes: np.ndarray) -> int:
    """Return how often the class changes along one column, which is seldom if that column alone decides it."""
    return int(np.count_nonzero(np.diff(classes[np.argsort(numbers, kind="stable")])))

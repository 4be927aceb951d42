"""Arithmetic, rounding, and summaries across a row."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .function import Function
from .values import BLANK, NUMBER, Values

_NOISE = 2.0**-48  # Numbers that differ by this share agree in about 15 digits, so a spreadsheet calls them equal.


def difference(first: Any, second: Any) -> np.ndarray:
    """Subtract, and give 0 where only the binary noise is left, as in 0.3 - 0.1 - 0.2."""
    result = first - second
    gap = np.abs(result)
    result[(gap < np.abs(first) * _NOISE) & (gap < 1)] = 0
    return result


def whole(numbers: np.ndarray) -> np.ndarray:
    """Round down, taking 434.99999999999994 for the 435 that was meant."""
    result = np.abs(np.atleast_1d(numbers), dtype=np.float64)  # One array for all steps: fresh memory is slow.
    result *= _NOISE / 4
    np.minimum(result, 2.0**-10, out=result)
    result += numbers
    return np.floor(result, out=result)


def _to_digits(to_whole: Callable[[np.ndarray], np.ndarray], numbers: np.ndarray, digits: Any = 0.0) -> np.ndarray:
    digits = np.clip(np.trunc(digits), -308, 308)
    up, down = 10.0 ** np.maximum(digits, 0), 10.0 ** np.maximum(-digits, 0)
    scaled = np.abs(numbers) * up / down
    return np.where(scaled >= 2.0**52, numbers, np.sign(numbers) * to_whole(scaled) * down / up)


rounded = partial(_to_digits, lambda size: whole(size + 0.5))
_rounded_up = partial(_to_digits, lambda size: -whole(-size))
_rounded_down = partial(_to_digits, whole)


def _power(base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    # Excel takes odd roots of negative numbers, and has no answer for 0^0.
    result = np.power(base, exponent)
    if (fractional := exponent != np.floor(exponent)).any():
        odd_root = (base < 0) & fractional & (np.abs(1 / exponent % 2 - 1) < 1e-12)
        result = np.where(odd_root, -np.power(-base, exponent), result)
    return np.where(np.isnan(base) | np.isnan(exponent) | ((base == 0) & (exponent == 0)), np.nan, result)


def _multiple(to_whole: Callable[[np.ndarray], np.ndarray], numbers: np.ndarray, step: Any = 1.0) -> np.ndarray:
    result = np.where(step == 0, numbers * 0, to_whole(numbers / step) * step)
    return np.where((numbers > 0) & (step < 0), np.nan, result)


_ceiling = partial(_multiple, lambda steps: -whole(-steps))


def _floor(numbers: np.ndarray, step: Any = 1.0) -> np.ndarray:
    return np.where((step == 0) & (numbers != 0), np.nan, _multiple(whole, numbers, step))


def _nearest_multiple(numbers: np.ndarray, step: np.ndarray) -> np.ndarray:
    return np.where(numbers * step < 0, np.nan, _multiple(rounded, numbers, step))


def _logarithm(numbers: np.ndarray, base: Any = 10.0) -> np.ndarray:
    return np.where(base > 0, np.log10(numbers) / np.log10(base), np.nan)


def _angle(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.where((x == 0) & (y == 0), np.nan, np.arctan2(y + 0.0, x))  # Adding 0 turns -0 into 0.


def _counted(values: Values) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers, and which of them a summary counts. It skips blanks, and a column's texts and truths."""
    if not values.are_cells:
        return values.as_numbers(), values.types != BLANK
    cells = values.as_in_a_sheet()
    return cells.numbers, (cells.types == NUMBER) | cells.failed


def _combined(combine: Callable[..., np.ndarray], neutral: float, *values: Values) -> tuple[np.ndarray, np.ndarray]:
    """Return the combination of each row's numbers, which is 0 if it has none, and how many they are."""
    result, count = np.array([neutral]), np.zeros(1, np.intp)
    for numbers, counts in map(_counted, values):
        result, count = combine(result, np.where(counts, numbers, neutral)), count + counts
    return np.where(count > 0, result, 0.0), count


def _add(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return difference(first, -second)


def _median(*values: Values) -> np.ndarray:
    columns = np.broadcast_arrays(*(np.where(counts, numbers, np.inf) for numbers, counts in map(_counted, values)))
    ordered = np.sort(np.column_stack(columns), axis=1)
    count, rows = np.isfinite(ordered).sum(axis=1), np.arange(len(ordered))
    middle = (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2
    return np.where(np.isnan(ordered[:, -1]), np.nan, middle)


def _count(*values: Values) -> np.ndarray:
    return sum((counts & ~np.isnan(numbers) for numbers, counts in map(_counted, values)), np.zeros(1))


OPERATORS = {
    "+": Function("number, number", "number", _add),
    "-": Function("number, number", "number", difference),
    "*": Function("number, number", "number", np.multiply),
    "/": Function("number, number", "number", np.divide),
    "^": Function("number, number", "number", _power),
    "%": Function("number", "number", lambda numbers: numbers / 100),
    "negative": Function("number", "number", np.negative),
}
FUNCTIONS = {
    "ABS": Function("number", "number", np.abs, "The number without its sign"),
    "SIGN": Function("number", "number", np.sign, "1 above zero, -1 below it, and otherwise 0"),
    "ROUND": Function("number, [digits]", "alike", rounded, "Rounds. Halves go away from zero"),
    "ROUNDUP": Function("number, [digits]", "alike", _rounded_up, "Rounds away from zero"),
    "ROUNDDOWN": Function("number, [digits]", "alike", _rounded_down, "Rounds towards zero"),
    "TRUNC": Function("number, [digits]", "alike", _rounded_down, "Cuts off the decimals"),
    "INT": Function("number", "alike", whole, "Rounds down to a whole number, or a date to its day"),
    "CEILING": Function("number, [step]", "alike", _ceiling, "Rounds up to a multiple"),
    "FLOOR": Function("number, [step]", "alike", _floor, "Rounds down to a multiple"),
    "CEILING.MATH": Function(
        "number, [step]", "alike", lambda n, by=1.0: _ceiling(n, abs(by)), "Rounds up, by a step of any sign"
    ),
    "FLOOR.MATH": Function(
        "number, [step]",
        "alike",
        lambda n, by=1.0: _multiple(whole, n, abs(by)),
        "Rounds down, by a step of any sign",
    ),
    "MROUND": Function("number, step", "alike", _nearest_multiple, "Rounds to the nearest multiple"),
    "MOD": Function(
        "number, divisor", "number", lambda n, by: difference(n, by * whole(n / by)), "What is left after dividing"
    ),
    "QUOTIENT": Function(
        "number, divisor", "number", lambda n, by: _rounded_down(n / by), "The whole part of a division"
    ),
    "POWER": Function("number, power", "number", _power, "The number raised to a power"),
    "SQRT": Function("number", "number", np.sqrt, "The square root"),
    "EXP": Function("number", "number", np.exp, "e raised to this power"),
    "LN": Function("number", "number", np.log, "The natural logarithm"),
    "LOG": Function("number, [base]", "number", _logarithm, "The logarithm, to base 10 unless you give another"),
    "LOG10": Function("number", "number", np.log10, "The logarithm to base 10"),
    "PI": Function("", "number", lambda: np.pi, "3.14159…"),
    "SIN": Function("radians", "number", np.sin, "The sine"),
    "COS": Function("radians", "number", np.cos, "The cosine"),
    "TAN": Function("radians", "number", np.tan, "The tangent"),
    "ASIN": Function("number", "number", np.arcsin, "The angle with this sine"),
    "ACOS": Function("number", "number", np.arccos, "The angle with this cosine"),
    "ATAN": Function("number", "number", np.arctan, "The angle with this tangent"),
    "ATAN2": Function("x, y", "number", _angle, "The angle from the x axis to this point"),
    "RADIANS": Function("degrees", "number", np.radians, "An angle in radians"),
    "DEGREES": Function("radians", "number", np.degrees, "An angle in degrees"),
}
ACROSS_THE_ROW = {
    "SUM": Function("value, …", "number", lambda *v: _combined(_add, 0, *v)[0], "Adds up values of the same row"),
    "PRODUCT": Function("value, …", "number", lambda *v: _combined(np.multiply, 1, *v)[0], "Multiplies the values"),
    "AVERAGE": Function(
        "value, …", "alike", lambda *v: np.divide(*_combined(_add, 0, *v)), "The mean of the values that are not blank"
    ),
    "MEDIAN": Function("value, …", "alike", _median, "The middle one of the values"),
    "MIN": Function("value, …", "alike", lambda *v: _combined(np.minimum, np.inf, *v)[0], "The smallest value"),
    "MAX": Function("value, …", "alike", lambda *v: _combined(np.maximum, -np.inf, *v)[0], "The largest value"),
    "COUNT": Function("value, …", "number", _count, "How many of the values are numbers"),
    "COUNTA": Function("value, …", "number", lambda *v: sum(e.types != BLANK for e in v), "How many are not blank"),
    "COUNTBLANK": Function("value, …", "number", lambda *v: sum(e.types == BLANK for e in v), "How many are blank"),
}

"""Comparisons, conditions, and choosing among values."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from .arithmetic import difference, whole
from .function import Function
from .values import BLANK, NUMBER, TEXT, TRUTH, Values

_FALSE = Values.of(TRUTH, 0)


@cache
def _sorts_as(character: str) -> str:
    return "" if unicodedata.combining(character) else "\1" * (not character.isalnum()) + character


def _alphabetical(text: str) -> str:
    """Sort marks before digits and letters, and a letter with an accent just after the plain one."""
    if text.isascii() and text.isalnum():
        return text
    plain = "".join(map(_sorts_as, unicodedata.normalize("NFD", text)))
    return plain if plain == text else f"{plain}\0{text}"


def _order(left: Values, right: Values, alphabetically: bool) -> np.ndarray:
    """Return a number whose sign says which is larger. A blank is 0, "" or FALSE, whichever it is compared with."""
    if (left.texts is None) != (right.texts is None):
        left, right = left.as_in_a_sheet(), right.as_in_a_sheet()
    sides = (left, right)
    folded = [list(map(str.casefold, side.texts or ())) for side in sides]
    different = dict.fromkeys(["", *folded[0], *folded[1]])
    ordered = sorted(different, key=_alphabetical) if alphabetically else different
    ranks = dict(zip(ordered, range(len(different)), strict=True))
    first, second = (
        side.with_texts_as(list(map(ranks.__getitem__, texts))) if texts else side.numbers
        for side, texts in zip(sides, folded, strict=True)
    )
    if len(left.types) == len(right.types) == 1 and left.types[0] == right.types[0] != BLANK:
        return difference(first, second)
    left_blank, right_blank = left.types == BLANK, right.types == BLANK
    order = difference(np.where(left_blank, 0, first), np.where(right_blank, 0, second))
    return np.where((left.types == right.types) | left_blank | right_blank, order, order * 0 + left.types - right.types)


def _compare(holds: np.ufunc, left: Values, right: Values) -> np.ndarray:
    order = _order(left, right, alphabetically=holds not in (np.equal, np.not_equal))
    return holds(order, 0) + order * 0  # Adding NaN hands an error on.


def _picked(places: np.ndarray, choices: Sequence[Values]) -> Values:
    """Give each row the choice at its place. A place that there isn't is an error."""
    types, numbers = np.array([NUMBER if choices[0].texts is None else TEXT], np.int8), np.array([np.nan])
    texts: list[str] = []
    for place, choice in enumerate(choices):
        here = places == place
        own = choice.numbers + len(texts) * (choice.types == TEXT) if choice.texts else choice.numbers
        numbers = np.where(here, own, numbers)
        if not np.array_equal(choice.types, types):
            types = np.where(here, choice.types, types)
        texts += choice.texts or ()
    with_texts = [choice for choice in choices if choice.texts is not None]
    are_cells = bool(with_texts) and all(choice.are_cells for choice in with_texts)
    return Values(types, numbers, texts if with_texts else None, are_cells)


def _first_that_holds(truths: Sequence[np.ndarray], choices: Sequence[Values]) -> Values:
    """Pick by the first truth that is not false. One more choice than truths is for the rows where none holds."""
    places = np.array([len(truths)], np.float64)
    for place, truth in reversed(list(enumerate(truths))):
        places = np.where(truth == 0, places, truth * place)
    return _picked(places, choices)


def _switch(value: Values, *cases: Values) -> Values:
    matches = [_compare(np.equal, value, case) for case in cases[:-1:2]]
    return _first_that_holds(matches, [*cases[1::2], *cases[len(matches) * 2 :]])


def _joined(holds: Callable[[Any, Any], np.ndarray], *tests: Values) -> np.ndarray:
    """Judge by how many tests are true, and how many there are. Blanks and a column's other texts are skipped."""
    true, count = np.zeros(1), np.zeros(1, np.intp)
    for test in tests:
        truths = test.as_truths()
        skipped = (test.types == BLANK) | (test.are_cells and np.isnan(truths) & ~test.failed)
        true, count = true + np.where(skipped, 0, truths), count + ~skipped
    return np.where(count > 0, holds(true, count) + true * 0, np.nan)


def _is(value_type: int, values: Values) -> np.ndarray:
    return values.as_in_a_sheet().has(value_type)


_COMPARISONS = {"=": np.equal, "<>": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater}
OPERATORS = {
    sign: Function("value, value", "truth", partial(_compare, holds))
    for sign, holds in (_COMPARISONS | {">=": np.greater_equal}).items()
}
FUNCTIONS = {
    "IF": Function(
        "condition, then, [otherwise]",
        "chosen",
        lambda truth, then, otherwise=_FALSE: _picked(truth, [otherwise, then]),
        "One value where the condition holds, and another where it doesn't",
    ),
    "IFS": Function(
        "test, then, …",
        "chosen",
        lambda *pairs: _first_that_holds([test.as_truths() for test in pairs[::2]], pairs[1::2]),
        "The value after the first test that holds",
    ),
    "SWITCH": Function(
        "value, case, then, …", "chosen", _switch, "The value after the matching case. One left over is for all others"
    ),
    "CHOOSE": Function(
        "position, then, …", "chosen", lambda n, *choices: _picked(whole(n) - 1, choices), "The value at that position"
    ),
    "IFERROR": Function(
        "value, fallback",
        "chosen",
        lambda value, fallback: _picked(value.failed, [value, fallback]),
        "The value, or the fallback where it is an error",
    ),
    "AND": Function("test, …", "truth", partial(_joined, np.equal), "Whether all tests hold"),
    "OR": Function("test, …", "truth", partial(_joined, lambda true, _: true > 0), "Whether any test holds"),
    "XOR": Function("test, …", "truth", partial(_joined, lambda true, _: true % 2), "Whether an odd number hold"),
    "NOT": Function("condition", "truth", lambda truth: 1 - truth, "The opposite"),
    "TRUE": Function("", "truth", lambda: 1, "True"),
    "FALSE": Function("", "truth", lambda: 0, "False"),
    "NA": Function("", "number", lambda: np.nan, "An error, which leaves the row blank"),
    "ISBLANK": Function("value", "truth", lambda values: values.types == BLANK, "Whether the cell is blank"),
    "ISNUMBER": Function("value", "truth", partial(_is, NUMBER), "Whether it is a number or a date"),
    "ISTEXT": Function("value", "truth", partial(_is, TEXT), "Whether it is a text"),
    "ISERROR": Function("value", "truth", lambda values: values.failed, "Whether it is an error"),
    "ISEVEN": Function("number", "truth", lambda n: 1 - whole(np.abs(n)) % 2, "Whether the whole part is even"),
    "ISODD": Function("number", "truth", lambda n: whole(np.abs(n)) % 2, "Whether the whole part is odd"),
}

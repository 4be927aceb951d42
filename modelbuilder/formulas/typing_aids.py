"""What an editor offers while a formula is typed. Each function takes the text before the cursor."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from modelbuilder.formulas.syntax import column_reference, masked, unescaped
from modelbuilder.runtime.formulas.formula import FUNCTIONS
from modelbuilder.runtime.parsing.folding import folded

_MOST_OFFERED = 200
_OPEN_TEXT = re.compile(r'["“”„]')


class Completions(NamedTuple):
    start: int  # An offer takes the place of the text from here to the cursor.
    offers: list[str]


def completions(before: str, columns: Sequence[str]) -> Completions:
    """Offer columns after an opening bracket, and functions and columns for the start of a word."""
    marks = masked(before)
    bracket = marks.find("[")
    if _OPEN_TEXT.search(marks if bracket < 0 else marks[:bracket]):
        return Completions(len(before), [])
    if bracket >= 0:
        typed = folded(unescaped(before[bracket:].lstrip("[@")))
        fitting = [name for name in columns if typed in folded(name)]
        fitting.sort(key=lambda name: not folded(name).startswith(typed))
        return Completions(bracket, list(map(column_reference, fitting[:_MOST_OFFERED])))
    word = re.search(r"(?<![\w.])[^\W\d_]\w*$", marks)
    if word is None or word[0] != before[word.start() :]:
        return Completions(len(before), [])
    functions = [f"{name}(" for name in sorted(FUNCTIONS) if name.startswith(word[0].upper())]
    names = [column_reference(name) for name in columns if folded(name).startswith(folded(word[0]))]
    return Completions(word.start(), (functions + names)[:_MOST_OFFERED])


def open_function(before: str) -> str | None:
    """Return the function whose brackets the cursor is in."""
    calls: list[str] = []
    for found in re.finditer(r"([\w.]+)\s*(\()?|[()]", re.split(r'["“”„\[]', masked(before))[0]):
        if found[2] or found[0] == "(":
            calls.append((found[1] or "").upper())
        elif found[0] == ")":
            del calls[-1:]
    return next((name for name in reversed(calls) if name in FUNCTIONS), None)

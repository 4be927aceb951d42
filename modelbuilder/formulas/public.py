"""Shows a formula to other people, without the values in it that could point to a person."""

import re

from modelbuilder.formulas.syntax import COLUMN, TEXT

_PARTS = re.compile(rf"(?P<text>{TEXT})|(?P<name>{COLUMN}|[^\W\d]\w*)|\d+(?:[.,]\d+)*")
_MOST_DIGITS = 2


def without_values(formula: str) -> str:
    """Return the formula with "…" for each text, and for each number that is not round, as 3000 and 0.25 are."""
    return " ".join(_PARTS.sub(_shown, formula).split())


def _shown(part: re.Match[str]) -> str:
    if part["text"]:
        return '"…"' if any(map(str.isalnum, part[0])) else part[0]
    # A comma may part two arguments or be a decimal mark, so the digits on both sides of it count together.
    digits = re.sub(r"\D", "", part[0]).strip("0")
    return part[0] if part["name"] or len(digits) <= _MOST_DIGITS else "…"

"""Shows a formula to other people, without the values in it that could point to a person."""

import re

_PARTS = re.compile(
    r"""(?P<name>\[(?:'.|[^]])*\]|[^\W\d]\w*)|(?P<text>["“”](?:[^"“”]|["“”]{2})*["“”]?)|\d+(?:[.,]\d+)*""", re.DOTALL
)
_MOST_DIGITS = 2


def without_values(formula: str) -> str:
    """Return the formula with "…" for each text, and for each number that is not round, as 3000 and 0.25 are."""
    return " ".join(_PARTS.sub(_shown, formula).split())


def _shown(part: re.Match[str]) -> str:
    if part["text"]:
        return '"…"' if part["text"].strip('"“” ') else part[0]
    return part[0] if part["name"] or len(re.sub(r"\D", "", part[0]).strip("0")) <= _MOST_DIGITS else "…"

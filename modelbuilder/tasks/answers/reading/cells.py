"""Reads the accepted answers in a cell: one as it is written, or several as a program lists them."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from modelbuilder.data.reading.sources.squad import listed_answers

Written = tuple[str, int | None]  # An answer, and where the file says that it starts.

_LONGEST_LIST = 100_000
_NUMPY_ARRAY = re.compile(r"\barray\((\[.*?\]),\s*dtype=[\w'<]+\)|\barray\((\[[\d,\s]*\])\)", re.DOTALL)
_NUMPY_GAP = re.compile(r"""(?<=['"])\s+(?=['"])""")
_WHOLE_NUMBER = re.compile(r"(?<![-\d.])(\d{1,9})(?:\.0*)?(?!\d)")
_NO_ANSWER = re.compile(
    r"[<\[(]?(?:n/?a|#n/a|nan|null|none|-+|no[ _]?answer|unanswerable|cannot ?answer|not (?:stated|given|mentioned))"
    r"[>\])]?\.?",
    re.IGNORECASE,
)


def written_answers(cell: str, starts: str, passage: str) -> list[Written]:
    """Return a row's answers, of which there are none if it says that the passage gives none."""
    text, places = cell.strip(), [int(each) for each in _WHOLE_NUMBER.findall(starts.replace('"', ""))]
    if not text or text == "[]" or (_NO_ANSWER.fullmatch(text) and not _is_quoted(text, places, passage)):
        return []
    answers: list[tuple[str, Any]] = [(cell, None)]
    if text[0] + text[-1] in ("[]", "{}") and len(text) < _LONGEST_LIST and text not in passage:
        answers = _listed(text, answers)
    if len(places) == len(answers):
        answers = [(each, place) for (each, _), place in zip(answers, places, strict=True)]
    return [(each, start if type(start) is int and start >= 0 else None) for each, start in answers if each.strip()]


def _is_quoted(text: str, starts: list[int], passage: str) -> bool:
    """A word such as "none" can also be the passage's own answer."""
    return text in passage and (bool(starts) or (text.isalpha() and f" {text}" in f" {passage}"))


def _listed(text: str, otherwise: list[Any]) -> list[Any]:
    """Read JSON, or what Python and numpy print, which is what a saved DataFrame holds."""
    with suppress(ValueError, RecursionError):
        return _answers_in(json.loads(text), otherwise)
    plain = _NUMPY_ARRAY.sub(lambda array: array[1] or array[2], text)
    if text[0] == "[" and not re.search(r"""['"],\s*['"]""", text):
        plain = _NUMPY_GAP.sub(", ", plain)
    quietly = warnings.catch_warnings(action="ignore")  # A stray backslash is only text here.
    with quietly, suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return _answers_in(ast.literal_eval(plain), otherwise)
    return otherwise


def _answers_in(value: Any, otherwise: list[Any]) -> list[Any]:
    """An object with no "text" is something else, and must not pass for "no answer"."""
    objects = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]
    return listed_answers(value) if all("text" in each for each in objects) else otherwise

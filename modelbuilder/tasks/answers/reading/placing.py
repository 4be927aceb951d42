"""Finds where an answer stands in its passage, though its offset has slipped or it was typed again."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from modelbuilder.tasks.answers.predictor.pieces import UNSPACED
from modelbuilder.tasks.answers.reading.spreadsheet import as_typed

Span = tuple[int, int]
Repair = Literal["moved", "retyped", "repeated", "in-word"]

_MOST_PLACES, _NEAREST_PLACES, _NEIGHBOURHOOD, _SHORTEST_STEM = 2_000, 8, 120, 4
_NO_WORD_ENDS = re.compile(rf"[{UNSPACED}\uac00-\ud7a3]")  # Korean has spaces, but joins particles to its nouns.
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]{{3,}}")  # Shorter words are mostly ones that every sentence has.
_IN_A_NUMBER = re.compile(r"\d[.,]\d")
_ALIKE = str.maketrans("‘’`´“”„«»‐‑‒–—−", '\'\'\'\'"""""------')
_IS_KEPT = np.array([not chr(code).isspace() for code in range(128)])
_LOOSE_EDGES = " \t\r\n.,;:!?\"'“”‘’«»。、「」"


class Placed(NamedTuple):
    span: Span
    repairs: frozenset[Repair] = frozenset()


def place(passage: str, question: str, answer: str, start: int | None) -> Placed | None:
    """Return the answer's place, or None if the passage does not have it."""
    if start is not None:
        start += len(answer) - len(answer.lstrip())
    answer = answer.strip()
    given = (start, start + len(answer)) if start is not None and passage.startswith(answer, start) else None
    if given and _is_whole(passage, given):
        return Placed(given)
    exact = [(at, at + len(answer)) for at in _places(passage, answer)]
    repairs: set[Repair] = set()
    if not (spans := [each for each in exact if _is_whole(passage, each)]):
        if given:
            return Placed(given, frozenset(["in-word"]))
        spans, repairs = _retyped(passage, answer), {"retyped"}
    if not spans and len(answer) >= _SHORTEST_STEM and not answer[0].isdigit() and not answer[-1].isdigit():
        spans, repairs = exact, {"in-word"}  # "Viking" is in "Vikings", but "7" is not in "1817".
    if not spans:
        return None
    if start is None:
        span = spans[0] if len(spans) == 1 else _nearest_the_question(passage, question, spans)
        return Placed(span, frozenset(repairs | {"repeated"} if len(spans) > 1 else repairs))
    span = _nearest_the_start(passage, spans, start)
    return Placed(span, frozenset(repairs if repairs or span[0] == start else ["moved"]))


def _places(text: str, part: str) -> list[int]:
    places, at = list[int](), -1
    while part and len(places) < _MOST_PLACES and (at := text.find(part, at + 1)) >= 0:
        places.append(at)
    return places


def _is_whole(passage: str, span: Span) -> bool:
    return not (_cuts_a_word(passage, span[0]) or _cuts_a_word(passage, span[1]))


def _cuts_a_word(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    if len(pair) < 2 or " " in pair:
        return False
    if pair.isalpha():
        return not _NO_WORD_ENDS.search(pair)
    return pair.isdigit() or bool(_IN_A_NUMBER.search(text, max(at - 2, 0), at + 2))


def _retyped(passage: str, answer: str) -> list[Span]:
    """Return its places if spacing, case and accents do not count, nor a full stop or quotes around it."""
    bare = answer.strip(_LOOSE_EDGES)
    forms = [answer, bare, *as_typed(bare)]
    text, origins = _squeezed(passage)
    for form in (_squeezed.__wrapped__(each.replace("``", '"').replace("''", '"'))[0] for each in dict.fromkeys(forms)):
        spans = [_with_marks(passage, origins[at], origins[at + len(form) - 1] + 1) for at in _places(text, form)]
        if whole := [each for each in spans if _is_whole(passage, each)]:
            return whole
    return []


def _with_marks(passage: str, start: int, end: int) -> Span:
    """Take in any accents that are stored after the last letter."""
    while end < len(passage) and unicodedata.combining(passage[end]):
        end += 1
    return int(start), int(end)


@lru_cache(maxsize=4)  # The questions about one passage mostly stand together.
def _squeezed(text: str) -> tuple[str, np.ndarray]:
    """Return the text in its plainest form, and where each of that form's characters came from."""
    if text.isascii():  # The same, many times faster.
        is_kept = _IS_KEPT[np.frombuffer(text.encode(), np.uint8)]
        return "".join(text.lower().replace("`", "'").split()), np.flatnonzero(is_kept)
    parts = list(map(_plainest, text))
    return "".join(parts), np.repeat(np.arange(len(text)), np.fromiter(map(len, parts), np.int64))


@cache
def _plainest(character: str) -> str:
    decomposed = unicodedata.normalize("NFKD", character.translate(_ALIKE)).casefold()
    is_kept = (not each.isspace() and unicodedata.category(each) != "Cf" for each in decomposed)
    return "".join(each for each, kept in zip(decomposed, is_kept, strict=True) if kept and not _is_accent(each))


def _is_accent(character: str) -> bool:
    """The combining marks of other scripts are vowels and tones, which make another word."""
    return "\u0300" <= character <= "\u036f"


def _nearest_the_start(passage: str, spans: list[Span], start: int) -> Span:
    """Prefer the place that has this offset when counted in another usual way, and otherwise the nearest."""

    def distance(span: Span) -> int:
        at, before = span[0], passage[: span[0]]
        line_ends = at - before.count("\r\n"), at + before.count("\n") - before.count("\r\n")
        encoded = len(before.encode("utf-16-le", "replace")) // 2, len(before.encode("utf-8", "replace"))
        return 0 if start in (*line_ends, *encoded, len(before.lstrip())) else abs(at - start)

    nearest = sorted(spans, key=lambda span: abs(span[0] - start))[:_NEAREST_PLACES]
    return min(nearest, key=distance) if len(nearest) > 1 else nearest[0]


def _nearest_the_question(passage: str, question: str, spans: list[Span]) -> Span:
    """Return the place with the most of the question's words around it. Nearer words count for more."""
    asked = set(_WORD.findall(question.lower()))

    def closeness(span: Span) -> float:
        before = _WORD.findall(passage[max(span[0] - _NEIGHBOURHOOD, 0) : span[0]].lower())[::-1]
        after = _WORD.findall(passage[span[1] : span[1] + _NEIGHBOURHOOD].lower())
        return sum(1 / (4 + gap) for side in (before, after) for gap, word in enumerate(side) if word in asked)

    return max(spans[: 5 * _NEAREST_PLACES], key=closeness)

"""Makes one text's spans exact, neat and free of overlaps, or says why that cannot be done."""

from collections import Counter
from itertools import pairwise

from modelbuilder.tasks.entities.reading.edges import cuts_a_word, trimmed
from modelbuilder.tasks.entities.reading.forms import BadCell, Mark
from modelbuilder.tasks.entities.reading.offsets import fits

OUTSIDE = "an entity lies outside the text"
EMPTY = "an entity is empty, or ends before it starts"
ELSEWHERE = "an entity's words are not at its place in the text"
MOVED, TRIMMED, OVERLAPPED, CUT = "moved", "trimmed", "overlapped", "cut"

_REACH = 2_000  # An entity's words are sought so far from its place, which keeps the search linear.
_SLIP = 3  # Words that are this near are the ones that were meant, even if they come again further off.


def tidied(text: str, marks: list[Mark]) -> tuple[list[Mark], Counter[str]]:
    """Return the spans in order, and how many were changed in each way. `CUT` counts those that part a word."""
    changes, tidy = Counter[str](), set[tuple[int, int, str]]()
    for mark in marks:
        if mark.words is not None and not fits(text, mark):
            mark = _at_its_words(text, mark, mark.words.strip())
            changes[MOVED] += 1
        if mark.start < 0 or max(mark.start, mark.end) > len(text):
            raise BadCell(OUTSIDE)
        start, end = trimmed(text, mark.start, mark.end)
        if start >= end or mark.start > mark.end:
            raise BadCell(EMPTY)
        if (start, end) != (mark.start, mark.end):
            changes[TRIMMED] += 1
        if mark.words is None and not mark.is_exact and (cuts_a_word(text, start) or cuts_a_word(text, end)):
            changes[CUT] += 1
        tidy.add((start, end, mark.kind))
    spans = [Mark(*each) for each in sorted(tidy)]
    if any(first.end > second.start for first, second in pairwise(spans)):
        spans = _longest(spans, len(text))
        changes[OVERLAPPED] = len(tidy) - len(spans)
    return spans, changes


def _at_its_words(text: str, mark: Mark, words: str) -> Mark:
    """Move a span only if one place is meant for certain."""
    for reach in (_SLIP, _REACH):
        low, high = max(mark.start - reach, 0), max(mark.start, 0) + reach + len(words)
        places, place = [], text.find(words, low, high)
        while place >= 0:
            places.append(place)
            place = text.find(words, place + 1, high)
        whole = [each for each in places if not (cuts_a_word(text, each) or cuts_a_word(text, each + len(words)))]
        if len(places := whole or places) == 1 or (places and mark.is_exact):
            start = min(places, key=lambda each: abs(each - mark.start))
            return mark._replace(start=start, end=start + len(words))
    raise BadCell(ELSEWHERE)


def _longest(spans: list[Mark], length: int) -> list[Mark]:
    taken, kept = bytearray(length), []
    for span in sorted(spans, key=lambda span: span.start - span.end):
        # Every kept span is at least as long as this one, so one that touches it covers an end of it.
        if not (taken[span.start] or taken[span.end - 1]):
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept)

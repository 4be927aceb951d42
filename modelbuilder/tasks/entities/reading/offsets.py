"""Finds out how a file counts its offsets, and counts them again in code points of the exact text.

One row seldom shows that, so the ways of counting are tried on all of a file's spans, and one is taken only if it
mends many and spoils nearly none.
"""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from modelbuilder.tasks.entities.reading.edges import is_neat, trimmed
from modelbuilder.tasks.entities.reading.forms import Mark

_SPANS_TRIED, _CHARACTERS_TRIED = 1_000, 1_000_000
_LEAST_FITTING = 0.8  # Of the spans that a way of counting moves. The rest may be slips of the mouse.
_PROOF = 2  # Words that stand at the new place are proof. Neat edges could be chance, and count half as much.

Row = tuple[str, list[Mark]]


class Counting(NamedTuple):
    """A way of counting. Each field is empty, or says in words how it differs from ours."""

    unit: str = ""
    line_ends: str = ""
    opening: str = ""
    bounds: str = ""

    def in_words(self) -> str:
        return ", and ".join(filter(None, self))


_UTF16, _BYTES = "count an emoji as two characters", "count bytes"
_COMPOSED = "count an accent with its letter"
_ACCENT = re.compile("[\u0300-\u036f]")  # macOS may store one apart from its letter.
_CRLF_AS_ONE, _LF_AS_TWO = "count a Windows line end as one character", "count each line end as two characters"
_TRIMMED = "skip the spaces at the start of the text"
_INCLUSIVE, _FROM_ONE, _FROM_ONE_INCLUSIVE = (
    "end on the last character",
    "start at 1",
    "run from 1 to the last character",
)
_SHIFTS = {"": (0, 0), _INCLUSIVE: (0, 1), _FROM_ONE: (-1, -1), _FROM_ONE_INCLUSIVE: (-1, 0)}


def fits(text: str, mark: Mark) -> bool:
    if mark.words is None:
        return is_neat(text, mark.start, mark.end)
    if not 0 <= mark.start < mark.end <= len(text):
        return False
    there = text[mark.start : mark.end]
    # Label Studio writes a line end in its words as a backslash and an n.
    return there == mark.words or there.split() == mark.words.replace("\\n", "\n").split()


def find_counting(rows: Sequence[Row]) -> Counting | None:
    """Return the other way of counting that these rows certainly follow, if any."""
    misfits = [(text, marks) for text, marks in rows if not all(each.is_exact or fits(text, each) for each in marks)]
    sample = _sample(misfits)
    gains = {way: _evidence(sample, way) for way in _possible(sample)}
    # Each further difference must earn its place, or chance would add one.
    best = max(gains, key=lambda way: gains[way].mended - 1.5 * sum(map(bool, way)), default=None)
    if best is None or gains[best].mended < _PROOF:
        return None
    mended, spoilt, moved, fitting = _evidence(rows, best)
    return best if spoilt <= mended / 10 and fitting >= _LEAST_FITTING * moved else None


def recounted(text: str, marks: list[Mark], way: Counting) -> list[Mark]:
    """An offset that falls inside a character, or outside the text, becomes -1."""
    if not marks:
        return marks
    places = np.array([each[:2] for each in marks]) + _SHIFTS[way.bounds]
    skipped = len(text) - len(text.lstrip()) if way.opening else 0
    if (way.unit and not text.isascii()) or (way.line_ends and "\n" in text):
        counts = np.append(0, np.cumsum(_widths(text[skipped:], way)))
        # Of two characters that count as one, the first has no width. So they are never parted.
        found = np.minimum(np.searchsorted(counts, places), len(counts) - 1)
        places = np.where(counts[found] == places, found, -1 - skipped)
    moved = zip(marks, (places + skipped).tolist(), strict=True)
    return [each if each.is_exact else Mark(start, end, each.kind, each.words) for each, (start, end) in moved]


def _widths(text: str, way: Counting) -> np.ndarray:
    """Return for how many each character counts."""
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    steps = {_UTF16: (0x10000,), _BYTES: (0x80, 0x800, 0x10000)}.get(way.unit, ())
    widths = sum((codes >= step for step in steps), np.ones(len(codes), np.int32))
    if way.unit == _COMPOSED:
        widths[:-1][(codes[1:] >= 0x300) & (codes[1:] <= 0x36F)] = 0
    is_return, is_feed = codes == ord("\r"), codes == ord("\n")
    if way.line_ends == _CRLF_AS_ONE:
        widths[:-1][is_return[:-1] & is_feed[1:]] = 0
    elif way.line_ends == _LF_AS_TWO:
        widths += is_feed & ~np.append(False, is_return[:-1])
    return widths


def _sample(rows: Sequence[Row]) -> list[Row]:
    """Return rows from all over the file. Of a long one only the first spans are taken, with the text up to them."""
    sample, spans, characters = [], 0, 0
    for text, marks in rows[:: 1 + len(rows) // 200]:
        last = next(place for place, each in enumerate(marks) if not (each.is_exact or fits(text, each)))
        marks = marks[last : last + 50]
        sample.append((text[: 2 * max(each.end for each in marks) + 1_000], marks))
        spans, characters = spans + len(marks), characters + len(sample[-1][0])
        if spans > _SPANS_TRIED or characters > _CHARACTERS_TRIED:
            break
    return sample


def _possible(rows: Sequence[Row]) -> list[Counting]:
    text = "".join(text for text, _ in rows)
    units = [_UTF16] * (max(text, default="") > "\uffff") + [_BYTES] * (not text.isascii())
    units += [_COMPOSED] * bool(_ACCENT.search(text))
    line_ends = [_CRLF_AS_ONE] * ("\r\n" in text) + [_LF_AS_TWO] * (text.count("\n") > text.count("\r\n"))
    openings = [_TRIMMED] * any(text[:1].isspace() for text, _ in rows)
    return [Counting(*way) for way in product(["", *units], ["", *line_ends], ["", *openings], _SHIFTS) if any(way)]


class _Evidence(NamedTuple):
    mended: int
    spoilt: int
    moved: int
    fitting: int  # Of those that were moved, if a space at either end is forgiven.


def _evidence(rows: Sequence[Row], way: Counting) -> _Evidence:
    mended = spoilt = moved = fitting = 0
    for text, marks in rows:
        for old, new in zip(marks, recounted(text, marks, way), strict=True):
            if old != new:
                did, does, weight = fits(text, old), fits(text, new), 1 if old.words is None else _PROOF
                mended, spoilt = mended + weight * (does > did), spoilt + weight * (did > does)
                is_loose = not does and new.start >= 0 and is_neat(text, *trimmed(text, new.start, new.end))
                moved, fitting = moved + 1, fitting + (does or is_loose)
    return _Evidence(mended, spoilt, moved, fitting)

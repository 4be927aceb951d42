"""Finds the words that a selection snaps to, and cuts a long text into parts. This module does not use Qt."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from modelbuilder.project.marks import Mark, Stretch

LONGEST_PART = 800  # So much is in view at once on a small screen. A part that had to be scrolled may go half read.
# Thai, Lao, Burmese, Khmer, kana and Chinese have no spaces between words, and Korean joins its particles to names.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")
_JOINER, _SKIN_TONES = "\u200d", re.compile("[\U0001f3fb-\U0001f3ff]")


class Words:
    """Each run of letters and digits is a word. So is each other sign, and each letter of a script without spaces."""

    def __init__(self, text: str) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        in_word = False
        for place, letter in enumerate(text):
            if letter.isspace():
                continue
            follows, runs_on = self._ends[-1:] == [place], letter.isalnum() and not _UNSPACED.match(letter)
            clings = unicodedata.category(letter) in ("Mn", "Mc", "Me", "Cf") or _SKIN_TONES.match(letter)
            if follows and (clings or (runs_on and in_word) or text[place - 1] == _JOINER):
                self._ends[-1] += 1
            else:
                self._starts.append(place)
                self._ends.append(place + 1)
                in_word = runs_on

    def touched(self, start: int, end: int) -> Stretch | None:
        """Return the stretch of whole words that a selection touches."""
        first, last = bisect_right(self._ends, start), bisect_left(self._starts, end) - 1
        return (self._starts[first], self._ends[last]) if first <= last else None

    def after(self, place: int) -> Stretch | None:
        at = bisect_left(self._starts, place)
        return (self._starts[at], self._ends[at]) if at < len(self._starts) else None

    def before(self, place: int) -> Stretch | None:
        at = bisect_right(self._ends, place) - 1
        return (self._starts[at], self._ends[at]) if at >= 0 else None


def parts_of(text: str, marks: Sequence[Mark]) -> list[Stretch]:
    """Cut the text where a line, a sentence or a word ends, and never within one of the marks, which are in order."""
    parts, start = list[Stretch](), 0
    while len(text) - start > LONGEST_PART:
        end = start + LONGEST_PART
        breaks = (text.rfind(sign, start + LONGEST_PART // 2, end) for sign in ("\n", ". ", "。", " "))
        end = next((place + 1 for place in breaks if place >= 0), end)
        if at := bisect_left(marks, end, key=lambda mark: mark.start):
            end = max(end, marks[at - 1].end)
        parts.append((start, end))
        start = end
    return [*parts, (start, len(text))] if start < len(text) or not parts else parts

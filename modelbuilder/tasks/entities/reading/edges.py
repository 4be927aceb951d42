"""Tells whether a span starts and ends where words do."""

import re

# A letter or digit of a script that parts its words with spaces. Korean does, but joins endings to its names.
WORD = r"[^\W_\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]"
# "5kg" may be cut after the 5. An accent that is stored apart belongs to its letter.
_INSIDE_A_WORD = re.compile(rf"(?<=\d)\d|(?<={WORD}|[\u0300-\u036f])(?<!\d)(?!\d){WORD}|[\u0300-\u036f]")


def cuts_a_word(text: str, place: int) -> bool:
    return _INSIDE_A_WORD.match(text, place) is not None


def is_neat(text: str, start: int, end: int) -> bool:
    """Say whether a span lies in the text, holds whole words, and has no white space at either end."""
    if not 0 <= start < end <= len(text) or text[start].isspace() or text[end - 1].isspace():
        return False
    return not (cuts_a_word(text, start) or cuts_a_word(text, end))


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    words = text[start:end]
    return end - len(words.lstrip()), start + len(words.rstrip())

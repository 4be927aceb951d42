"""Splits a text into the pieces at whose edges an answer may start and end."""

import re
import unicodedata

import numpy as np

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each character counts as one.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_ALONE = re.compile(f"[{UNSPACED}\uac00-\ud7a3]")  # Korean has spaces, but its answers leave out a word's ending.
_JOINERS = "\u00ad\u200c\u200d"
_PIECE = re.compile(r"(?:[Aa9]m*|(?<=9)[.,](?=9))+|\Sm*")  # It reads an outline, not the text itself.


class _Kinds(dict[int, str]):
    """A table for `str.translate`, which fills itself."""

    def __missing__(self, code: int) -> str:
        character, category = chr(code), unicodedata.category(chr(code))
        if category[0] == "M" or character in _JOINERS:
            kind = "m"
        elif category[0] == "Z" or category in ("Cc", "Cf", "Cs"):
            kind = "\n" if character == "\n" else " "
        elif category[0] == "N":
            kind = "9"
        elif category[0] == "L":
            kind = "u" if _ALONE.match(character) else "A" if character.isupper() else "a"
        else:
            kind = character
        return self.setdefault(code, kind)


_KINDS = _Kinds()


def outline(text: str) -> str:
    """Return the text with A or a for a letter, u for one of an unspaced script, m for an accent and 9 for a digit."""
    return text.translate(_KINDS)


def pieces_of(text: str) -> np.ndarray:
    """Return the start and end of each word, number, mark of punctuation, and character of an unspaced script."""
    return np.fromiter((match.span() for match in _PIECE.finditer(outline(text))), np.dtype((np.int64, 2)))


def covering(places: np.ndarray, start: np.ndarray | int, end: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last of these pieces or tokens that lie on the characters from `start` to `end`."""
    first, last = places[:, 1].searchsorted(start, "right"), places[:, 0].searchsorted(end) - 1
    return np.minimum(first, len(places) - 1), np.maximum(last, 0)

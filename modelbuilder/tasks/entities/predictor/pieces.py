"""Splits a text into pieces: words, numbers and single signs. Every entity that is found is a run of whole pieces."""

import re
import unicodedata

import numpy as np

# Thai, Lao, Myanmar, Khmer, Japanese and Chinese have no spaces, and Korean joins its particles to names.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
_UNSPACED += "\U00020000-\U0003ffff"
# Accents, vowel signs, joiners and the variants of emoji stay with the character before them.
_MARKS = "".join(filter(lambda each: unicodedata.category(each)[0] == "M", map(chr, range(0x300, 0x3100))))
_MARKS += "\u00ad\u200c\u200d\ufe00-\ufe0f\U0001f3fb-\U0001f3ff"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_PIECE = re.compile(rf"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*|\d+|[^\s\u200b\ufeff][{_MARKS}]*")


def pieces_of(text: str) -> np.ndarray:
    """Return each piece's start and end in code points, as [pieces, 2]."""
    return np.array([found.span() for found in _PIECE.finditer(text)], np.int64).reshape(-1, 2)

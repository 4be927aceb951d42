"""Splits a row's texts into the words, or short phrases, that can each be a reason."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from modelbuilder.runtime.words import WORD, words

MOST_PHRASES = 40  # In all the texts of a row.
PHRASE_WORDS = 3


class Phrase(NamedTuple):
    column: str
    words: tuple[str, ...]  # Empty for all that the column's other phrases leave over.


def phrases_of(texts: dict[str, str]) -> list[Phrase]:
    """Return each different word. A long text has a few at a time, from its start, and then its rest."""
    phrases = []
    for column, text in texts.items():
        distinct, room = list(dict.fromkeys(words(text))), max(1, MOST_PHRASES // len(texts))
        size = min(PHRASE_WORDS, math.ceil(len(distinct) / room)) or 1
        groups = [tuple(distinct[start : start + size]) for start in range(0, len(distinct), size)]
        phrases += [Phrase(column, group) for group in groups[:room]]
        if len(groups) > room or (text and not groups):
            phrases.append(Phrase(column, ()))
    return phrases


def partial_texts(column: str, text: str, phrases: list[Phrase], subsets: Iterable[list[bool]]) -> list[str]:
    """Return the text as it is with only some of the row's phrases, for each subset of them."""
    own = [at for at, phrase in enumerate(phrases) if phrase.column == column]
    owner = {word: at for at in own for word in phrases[at].words}
    # A word takes along the spaces and marks that follow it.
    found = list(WORD.finditer(text))
    starts = [0, *(word.start() for word in found[1:]), len(text)]
    owners = [owner.get(word[0].lower(), own[-1]) for word in found] or own
    pieces = [(at, text[start:end]) for at, start, end in zip(owners, starts, starts[1:], strict=False)]
    return ["".join(piece for at, piece in pieces if subset[at]).strip() for subset in subsets]

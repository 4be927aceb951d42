"""Measures how far two texts share their words, their characters and their numbers. No measure depends on the order."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Set
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ....runtime.parsing.cells import cell_text, tidy_text
from ....runtime.words import words

MEASURES = 24
MOST_CHARACTERS = 10_000  # Of one text.
_MOST_LOOSE_WORDS = 12  # Each word that one text lacks is compared with each that the other lacks.
_KEPT_CHARACTERS = 1_500_000  # A profile takes about 150 bytes for each character of its text.
_ACCENTS = re.compile("[\u0300-\u036f]")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NEGATION = re.compile(
    r"n['’]t\b|\b(?:not?|never|none|nobody|nothing|neither|nor|cannot|without|dont|doesnt|isnt|cant|wont|nicht|kein\w*"
    r"|nie|ohne|pas|jamais|sans|non|nunca|nao|sem|senza|niet|geen|inte|ikke|не|нет|без)\b|[不没沒无無]|ない|ません"
)


def plain_words(text: str) -> list[str]:
    """Return the words without case or accents."""
    return words(_folded(text))


def tidied(cell: object) -> str:
    """Return a cell as the model reads it, in training and in use. Spacing means nothing."""
    return " ".join(tidy_text(cell_text(cell)).split())[:MOST_CHARACTERS].encode(errors="replace").decode()


class TextProfile:
    """What the measures need of one text. `rarities` holds the common words' weights; any other word weighs 1."""

    def __init__(self, text: str, rarities: Mapping[str, float]) -> None:
        folded = _folded(text)
        self.words = words(folded) or [folded]
        self.weights = {word: rarities.get(word, 1.0) for word in self.words}
        self.total = sum(self.weights.values())
        self.word_pairs = set(pairwise(["", *self.words, ""]))
        self.squeezed = "".join(self.words)  # "AB-120" and "ab 120" are then the same.
        self.triples = set[str]().union(*(_runs(f" {word} ", 3) for word in self.weights))
        self.doubles, self.fours = _runs(self.squeezed, 2), _runs(self.squeezed, 4)
        self.numbers = {number.replace(",", "").lstrip("0") for number in _NUMBER.findall(folded)}
        self.initials = "".join(word[:1] for word in self.words)
        self.denies = bool(_NEGATION.search(folded))


class Overlap:
    """Measures pairs of texts, and keeps the latest profiles, since one text is often compared with many."""

    def __init__(self, rarities: Mapping[str, float]) -> None:
        self._rarities, self._characters = rarities, 0
        self._profiles: dict[str, TextProfile] = {}

    def measure(self, pairs: Iterable[tuple[str, str]]) -> np.ndarray:
        """Return float32 [pairs, MEASURES]. Each pair is sorted, so that not even rounding depends on its order."""
        rows = [_measures(*map(self._profile, sorted(pair))) for pair in pairs]
        return np.array(rows, np.float32).reshape(-1, MEASURES)

    def _profile(self, text: str) -> TextProfile:
        if self._characters > _KEPT_CHARACTERS:
            self._profiles, self._characters = {}, 0
        if not (profile := self._profiles.get(text)):
            profile = self._profiles[text] = TextProfile(text, self._rarities)
            self._characters += 10 + len(profile.squeezed)
        return profile


def _measures(a: TextProfile, b: TextProfile) -> list[float]:
    shared = sum(weight for word, weight in a.weights.items() if word in b.weights)
    only_a, only_b = ([word for word in own.weights if word not in other.weights] for own, other in ((a, b), (b, a)))
    near_a, near_b = _nearly_shared(a, only_a[:_MOST_LOOSE_WORDS], b, only_b[:_MOST_LOOSE_WORDS])
    triples, numbers = len(a.triples & b.triples), len(a.numbers & b.numbers)
    return [
        *sorted((shared / a.total, shared / b.total)),
        *sorted(((shared + near_a) / a.total, (shared + near_b) / b.total)),
        *sorted(math.log1p(each.total - shared - near) for each, near in ((a, near_a), (b, near_b))),
        *sorted((triples / len(a.triples), triples / len(b.triples))),
        *sorted((math.log(len(a.words)), math.log(len(b.words)))),
        1 - (len(only_a) + len(only_b)) / (len(a.weights) + len(b.weights)),
        _dice(a.word_pairs, b.word_pairs),
        _dice(a.doubles, b.doubles),
        _dice(a.fours, b.fours),
        a.squeezed == b.squeezed,
        _likeness(a.words[0], b.words[0]),
        _likeness(a.words[-1], b.words[-1]),
        any(len(word) > 1 and word in other.initials for own, other in ((only_a, b), (only_b, a)) for word in own),
        math.log1p(numbers),
        len(a.numbers) > numbers < len(b.numbers),  # Each has a number that the other lacks.
        a.numbers != b.numbers,
        bool(numbers) and a.numbers == b.numbers,
        a.denies != b.denies,
        (a.denies != b.denies) * 2 * shared / (a.total + b.total),
    ]


def _nearly_shared(a: TextProfile, only_a: list[str], b: TextProfile, only_b: list[str]) -> tuple[float, float]:
    """Return how much of each text's weight the other has in another spelling, such as a slip or an abbreviation."""
    if not (only_a and only_b):
        return 0.0, 0.0
    alike = [[_likeness(word, other) for other in only_b] for word in only_a]
    return (
        sum(a.weights[word] * max(row) for word, row in zip(only_a, alike, strict=True)),
        sum(b.weights[word] * max(column) for word, column in zip(only_b, zip(*alike, strict=True), strict=True)),
    )


def _likeness(word: str, other: str) -> float:
    if word == other:
        return 1.0
    own, others = _spelling(word), _spelling(other)
    common = len(own & others)
    if not common or word.isdigit() or other.isdigit():
        return 0.0
    dice = 2 * common / (len(own) + len(others))
    if word[:1] == other[:1] and (_shortens(word, other) or _shortens(other, word)):
        return max(dice, 0.7)
    return dice if dice > 0.4 else 0.0


def _shortens(short: str, long: str) -> bool:
    """Return whether its letters are among the other's, in order, as with "Rd" and "Road"."""
    letters = iter(long)
    return all(letter in letters for letter in short)


@lru_cache(20_000)
def _spelling(word: str) -> set[str]:
    return _runs(f" {word} ", 2)


def _folded(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())


def _runs(text: str, size: int) -> set[str]:
    return {text[start : start + size] for start in range(max(1, len(text) - size + 1))}


def _dice(first: Set[object], second: Set[object]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))

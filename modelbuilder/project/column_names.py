"""Finds a column again after the data was saved with its name spelt another way."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable
from difflib import SequenceMatcher
from itertools import pairwise, takewhile

from modelbuilder.runtime.parsing.folding import folded

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)")
_SHORTEST_WORD = 4  # In a shorter word, one other letter makes another word, as in "min" and "mid".


def respelt(saved_names: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """Map each saved name to the present name of its column, which may be the same.

    Names match whatever their case, accents and punctuation, and across one slip of the keys in each word. A saved
    name that fits no column, or several equally well, is left out.
    """
    names = list(names)
    present = set(names)
    found = {saved: saved for saved in saved_names}
    unsettled = [saved for saved in found if saved not in present]
    fitting: dict[str, list[str]] = {}
    for key in (folded, _letters_and_numbers, _initials):
        if not unsettled:
            break
        alike = defaultdict(list)
        for name in names:
            alike[key(name)].append(name)
        for saved in unsettled:
            fitting[saved] = [name for name in alike[key(saved)] if key is not _initials or _mistyped(saved, name)]
        unsettled = [saved for saved in unsettled if not fitting[saved] and _words(saved)]
    return {saved: each[0] for saved in found if len(each := fitting.get(saved, [saved])) == 1}


def resembling(saved_name: str, names: Iterable[str]) -> list[str]:
    """Return the names that might be `saved_name`: with words added, dropped, shortened or put in another order."""
    saved = _words(saved_name)
    words = {name: _words(name) for name in names}
    return [
        name
        for name, own in words.items()
        if (own and "".join(own) == "".join(saved)) or _all_among(saved, own) or _all_among(own, saved)
    ]


def _words(name: str) -> list[str]:
    plain = "".join(
        letter if unicodedata.category(letter)[0] in "LMN" else " "
        for letter in unicodedata.normalize("NFKD", name)
        if not unicodedata.combining(letter)
    )
    return _WORD_BREAK.sub(" ", plain).casefold().split()


def _letters_and_numbers(name: str) -> Hashable:
    """Return a key that ignores the breaks between words, but not between numbers: "q1_1" is not "q11"."""
    words = _words(name)
    return "".join(words), *filter(str.isdigit, words)


def _initials(name: str) -> Hashable:
    """Return a key of the words' first letters, which a slip seldom hits: "weight" is not a misspelt "height"."""
    return tuple(word if word.isdigit() else word[0] for word in _words(name))


def _mistyped(first: str, second: str) -> bool:
    return all(a == b or _one_slip_apart(a, b) for a, b in zip(_words(first), _words(second), strict=True))


def _one_slip_apart(first: str, second: str) -> bool:
    """Say whether one letter was added, dropped, replaced, or swapped with its neighbour."""
    same = sum(takewhile(bool, map(str.__eq__, first, second)))
    a, b = first[same:], second[same:]
    slipped = a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]
    return slipped and max(len(first), len(second)) >= _SHORTEST_WORD


def _all_among(words: list[str], others: list[str]) -> bool:
    others = others + [first + second for first, second in pairwise(others)]  # As in "e-mail".
    return sum(map(len, words)) >= _SHORTEST_WORD and all(any(_alike(a, b) for b in others) for a in words)


def _alike(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    if first[0] != second[0] or first.isdigit() or len(shorter) < 3:
        return first == second
    return longer.startswith(shorter) or SequenceMatcher(None, first, second).ratio() >= 0.8

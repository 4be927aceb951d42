"""Says how well an answer matches the accepted ones, by SQuAD's rule: case, punctuation and articles do not count."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache

from modelbuilder.tasks.answers.predictor.pieces import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
_MARK = re.compile(r"[^\w\s]|_")
_ARTICLES = ("a", "an", "the")


@cache
def _unless_punctuation(mark: str) -> str:
    return "" if mark in string.punctuation or unicodedata.category(mark).startswith("P") else mark


def words_of(text: str) -> list[str]:
    """Return the words that count. An answer such as "A" or "%" keeps what little it has."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    words = _WORD.findall(_MARK.sub(lambda mark: _unless_punctuation(mark[0]), folded))
    return [word for word in words if word not in _ARTICLES] or words or folded.split()


def answer_f1(said: str, accepted: Sequence[str]) -> float:
    """Return the F1 of the words, against the accepted answer that fits best. With none, only silence is right."""
    own = Counter(words_of(said))
    if not accepted:
        return float(not own)
    others = (Counter(words_of(each)) for each in accepted)
    return max(2 * (own & each).total() / max(own.total() + each.total(), 1) for each in others)


def is_exact(said: str, accepted: Sequence[str]) -> bool:
    return words_of(said) in (map(words_of, accepted) if accepted else [[]])

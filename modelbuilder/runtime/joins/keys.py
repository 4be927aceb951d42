"""Tells which keys are the same, although they were typed, padded or saved in different ways."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from ..parsing.cells import PADDING, ColumnRule
from ..parsing.dates import DAY
from ..parsing.numerals import unguarded
from ..step_values import Values

NO_PARTNER, BLANK, AMBIGUOUS = -1, -2, -3
BETWEEN_PARTS = "\x1f"

_PLAIN_RULE = ColumnRule("", "category", merge_values=False)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"))
_PLAIN_CODE = re.compile(r"(?:[A-Za-z]+[-_]?)?\d[\w-]*", re.ASCII)  # Most keys are such, and need no tidying.
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0")
_NUMBER = re.compile(r"\d{1,40}(?:\.\d{1,20})?(?:[eE]\+?\d{1,2})?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+", re.ASCII)
# A spreadsheet saves a long number as it shows it, and then many different ids look alike.
SHORTENED = re.compile(r"\d(?:[.,]\d{1,5})?E\+[1-9]\d")


class Coded(NamedTuple):
    """A column that holds each different value once."""

    codes: np.ndarray  # For each row, a position in `values`.
    values: Values

    @classmethod
    def of(cls, values: Values) -> "Coded":
        if values.kind != "text":
            different, codes = np.unique(values.array, return_inverse=True)
            return cls(codes, Values(values.kind, different))
        codes, texts = numbered(values.array.tolist())
        return cls(codes, Values("text", np.array(texts, object)))

    def by_row(self) -> np.ndarray:
        return self.values.array[self.codes]


class Keys(NamedTuple):
    """The key of each row of a table."""

    codes: np.ndarray  # A position in `texts`, or BLANK.
    texts: list[str]

    @classmethod
    def of(cls, parts: Sequence[Coded], by_case: bool = False, by_day: bool = False) -> "Keys":
        """Make them of one column or several. A key with a blank part is blank."""
        keys = cls._tidied(parts[0].codes, _key_texts(parts[0].values, by_case, by_day))
        for part in parts[1:]:
            further = _key_texts(part.values, by_case, by_day)
            pairs, codes = np.unique(keys.codes.astype(np.int64) * len(further) + part.codes, return_inverse=True)
            firsts, seconds = (each.tolist() for each in np.divmod(pairs, max(len(further), 1)))
            texts = [
                keys.texts[first] + BETWEEN_PARTS + further[second] if first >= 0 and further[second] else ""
                for first, second in zip(firsts, seconds, strict=True)
            ]
            keys = cls._tidied(codes, texts)
        return keys

    @classmethod
    def _tidied(cls, codes: np.ndarray, texts: list[str]) -> "Keys":
        places, different = numbered(["", *texts])
        return cls(np.where(places == 0, BLANK, places - 1)[1:].astype(np.int32)[codes], different[1:])

    def without_case(self) -> "Keys":
        folded = list(map(str.casefold, self.texts))
        if len(set(folded)) == len(folded):
            return Keys(self.codes, folded)
        return self._tidied(self.codes, [*folded, *[""] * -BLANK])

    def counts(self) -> np.ndarray:
        """Return how many rows have each key."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.texts))


class KeyIndex:
    """Finds keys among those of a related table."""

    def __init__(self, texts: list[str]) -> None:
        self._places = dict(zip(texts, count()))

    def partners(self, keys: Keys) -> np.ndarray:
        """Return for each row the position of its key, or else NO_PARTNER, BLANK or AMBIGUOUS.

        A spreadsheet turns 04567 into 4567. Such keys match only if neither table has another that could be meant.
        """
        found = np.array([self._places.get(text, NO_PARTNER) for text in keys.texts] + [BLANK] * -BLANK, np.int64)
        lacking = np.flatnonzero(found == NO_PARTNER).tolist()
        altered = {at: form for at in lacking if (form := as_a_number(keys.texts[at])) in self._by_number}
        spellings = Counter(map(as_a_number, keys.texts)) if altered else {}
        for at, form in altered.items():
            found[at] = self._by_number[form] if spellings[form] == 1 else AMBIGUOUS
        return found[keys.codes]

    @cached_property
    def _by_number(self) -> dict[str, int]:
        places: dict[str, int] = {}
        for place, form in enumerate(map(as_a_number, self._places)):
            places[form] = AMBIGUOUS if form in places else place
        return places


def numbered(texts: list[str]) -> tuple[np.ndarray, list[str]]:
    """Return a code for each text, and the different texts in order of appearance."""
    if len(set(texts)) == len(texts):
        return np.arange(len(texts), dtype=np.int32), texts
    places = dict(zip(dict.fromkeys(texts), count()))
    return np.fromiter(map(places.__getitem__, texts), np.int32, len(texts)), list(places)


def key_text(text: str) -> str:
    """Return a key without its invisible differences, or "" if it is blank, means "none", or has lost its digits."""
    if _PLAIN_CODE.fullmatch(text):
        return text
    if not (text.isascii() and text.isalnum()):
        text = " ".join(unicodedata.normalize("NFKC", text).translate(_INVISIBLE).split())
        text = unguarded(text.strip(PADDING)).removeprefix("'")
        if whole := _WHOLE_WITH_POINT.fullmatch(text):
            return whole[1]
        if SHORTENED.fullmatch(text) or not text.strip("-–—"):
            return ""
    return _PLAIN_RULE.key(text)


def as_a_number(key: str) -> str:
    """Return what a spreadsheet would make of the key: 4567 of 04567 or 4,567, and 891000 of 891e3."""
    if BETWEEN_PARTS in key:
        return BETWEEN_PARTS.join(map(as_a_number, key.split(BETWEEN_PARTS)))
    if _GROUPED.fullmatch(key):
        return key.replace(",", "")
    if not _NUMBER.fullmatch(key):
        return key
    whole, _, fraction = (key if key.isdigit() else f"{Decimal(key):f}").partition(".")
    return f"{int(whole)}.{fraction}".rstrip("0").removesuffix(".")


def _key_texts(values: Values, by_case: bool, by_day: bool) -> list[str]:
    if values.kind == "date":
        return Values("date", values.array // DAY * DAY if by_day else values.array).cells()
    texts = list(map(key_text, values.array.tolist()))
    return texts if by_case else [text.casefold() for text in texts]

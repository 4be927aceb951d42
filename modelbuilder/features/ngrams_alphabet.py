"""The characters of a training set: their ids, as a standard tokenizer file, and what each means to an n-gram."""

import json
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from tokenizers.normalizers import NFKC

_MARKERS = ("[PAD]", "[UNK]", "[START]", "[END]")
PAD, UNKNOWN, START, END = range(len(_MARKERS))
SPACE, LETTER, SYMBOL = range(3)  # Letters join into words. A symbol is a word by itself.
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_CODE_POINTS = 0x110000


@dataclass(frozen=True)
class Alphabet:
    """Stored whole with a model, because what Python knows of a character changes between versions."""

    points: np.ndarray  # The code point of each id after the markers.
    folded: np.ndarray  # For each id, a code that its other cases share. The ends of a text count as spaces.
    roles: np.ndarray  # For each id: SPACE, LETTER or SYMBOL.

    @classmethod
    def of(cls, views: Sequence[Sequence[str]]) -> "Alphabet":
        """The alphabet of normalised texts. A character of only one text is in no n-gram, and may be of a name."""
        found = string.printable
        for texts in views:
            counts = Counter(chain.from_iterable(set(text.lower()) for text in texts if not text.isascii()))
            shared = {character for character, count in counts.items() if count > 1}
            seen = set().union(*(text for text in texts if not text.isascii()))
            found += "".join(character for character in seen if shared.issuperset(character.lower()))
        characters = sorted({*found, *found.lower(), *found.upper()})
        return cls(
            _code_points("".join(characters)),
            np.array([*map(_fold, " \ufffd  "), *map(_fold, characters)], np.int64),
            np.array([SYMBOL] * len(_MARKERS) + [*map(_role, characters)], np.int64),
        )

    def encode(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The ids that the tokenizer gives for normalised texts, end to end, and the row of each. Much quicker."""
        lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 2
        ends = np.cumsum(lengths)
        ids = self._ids[_code_points(" " + "  ".join(texts) + " ")].astype(np.int64)
        ids[ends - lengths], ids[ends - 1] = START, END
        return ids, np.repeat(np.arange(len(texts)), lengths)

    def tokenizer_json(self, limit: int) -> str:
        """One id for each of a text's first `limit` characters. No text can spell a marker."""
        names = [*_MARKERS, *map(chr, self.points)]
        start, end = ({"SpecialToken": {"id": names[marker], "type_id": 0}} for marker in (START, END))
        first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
        tokenizer = {
            "version": "1.0",
            "truncation": {"direction": "Right", "max_length": limit + 2, "strategy": "LongestFirst", "stride": 0},
            "normalizer": {"type": "NFKC"},
            "model": {
                "type": "BPE",
                "unk_token": names[UNKNOWN],
                "vocab": {name: position for position, name in enumerate(names)},
                "merges": [],
            },
            "post_processor": {
                "type": "TemplateProcessing",
                "single": [start, first, end],
                "pair": [start, first, second, end],
                "special_tokens": {names[m]: {"id": names[m], "ids": [m], "tokens": [names[m]]} for m in (START, END)},
            },
        }
        return json.dumps(tokenizer)

    @cached_property
    def _ids(self) -> np.ndarray:
        ids = np.full(_CODE_POINTS, UNKNOWN, np.int32)
        ids[self.points] = np.arange(len(self.points)) + len(_MARKERS)
        return ids


def normalised(texts: Sequence[str], limit: int) -> list[str]:
    """The texts as the tokenizer sees them. Its own normaliser does the work, so that the two cannot disagree."""
    normalise = NFKC().normalize_str
    return [(text if text.isascii() else normalise(text[: 4 * limit]))[:limit] for text in texts]


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def _fold(character: str) -> int:
    return ord(" " if character.isspace() else character.upper().lower()[0])


def _role(character: str) -> int:
    if character.isspace():
        return SPACE
    joins = unicodedata.category(character)[0] in "LMN"
    return LETTER if joins and not unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS) else SYMBOL

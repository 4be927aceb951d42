"""The characters of a training set: their ids, as a standard tokenizer file, and what each means to an n-gram."""

import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import BPE
from tokenizers.normalizers import NFKC
from tokenizers.processors import TemplateProcessing

_MARKERS = ("[PAD]", "[UNK]", "[START]", "[END]")
PAD, UNKNOWN, START, END = range(len(_MARKERS))
SPACE, LETTER, SYMBOL = range(3)  # Letters join into words. A symbol is a word by itself.
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_CODE_POINTS = 0x110000


@dataclass(frozen=True)
class Alphabet:
    """A model stores its whole alphabet, because what Python knows of a character changes between versions."""

    points: np.ndarray  # The code point of each id after the markers.
    folded: np.ndarray  # For each id, a code that its other cases share. The ends of a text count as spaces.
    roles: np.ndarray  # For each id: SPACE, LETTER or SYMBOL.

    @classmethod
    def of(cls, views: Sequence[Sequence[str]]) -> "Alphabet":
        """Return the alphabet of normalised texts. A character of only one text is left out, as it may be of a name."""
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
        """Return the tokenizer's ids for normalised texts, end to end, and the row of each, but much more quickly."""
        lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 2
        ends = np.cumsum(lengths)
        ids = self._ids[_code_points(" " + "  ".join(texts) + " ")].astype(np.int64)
        ids[ends - lengths], ids[ends - 1] = START, END
        return ids, np.repeat(np.arange(len(texts)), lengths)

    def tokenizer_json(self, limit: int) -> str:
        """Return a tokenizer with an id for each of a text's first `limit` characters. No text can spell a marker."""
        names = [*_MARKERS, *map(chr, self.points)]
        tokenizer = Tokenizer(BPE({name: at for at, name in enumerate(names)}, [], unk_token=names[UNKNOWN]))
        tokenizer.normalizer = NFKC()
        ends = [(names[START], START), (names[END], END)]
        tokenizer.post_processor = TemplateProcessing("[START] $A [END]", "[START] $A $B [END]", ends)
        tokenizer.enable_truncation(limit + 2)
        return tokenizer.to_str()

    @property
    def space(self) -> int:
        return int(self._ids[ord(" ")])

    @property
    def capitals(self) -> np.ndarray:
        """For each id, whether it is a letter that has a smaller form."""
        return (self.roles == LETTER) & (self.folded != np.r_[[0] * len(_MARKERS), self.points])

    @cached_property
    def _ids(self) -> np.ndarray:
        ids = np.full(_CODE_POINTS, UNKNOWN, np.int32)
        ids[self.points] = np.arange(len(self.points)) + len(_MARKERS)
        return ids


def normalised(texts: Sequence[str], limit: int) -> list[str]:
    """Return the texts as the tokenizer sees them. Its own normaliser does the work, so the two cannot disagree."""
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

"""The quick tagger: each piece is judged by clues such as its word, its shape, its ending and its neighbours."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

WORD, SHAPE, OPENING, ENDING, LAST_TWO, GAP = range(6)  # What is noted of each piece. The gap is the one before it.
_REACH = 3
# Each clue combines traits of the pieces at these distances. Stored models depend on this list and its order.
CLUES = (
    *([(WORD, distance)] for distance in range(-_REACH, _REACH + 1)),
    *([(SHAPE, distance)] for distance in range(-2, 3)),
    *([(WORD, distance), (WORD, distance + 1)] for distance in range(-2, 2)),
    *([(WORD, distance), (SHAPE, 0), (GAP, 0)] for distance in (-1, 1)),
    *([(ENDING, distance)] for distance in (-1, 0, 1)),
    [(OPENING, 0)],
    [(LAST_TWO, 0), (SHAPE, 0)],
    [(GAP, 0), (SHAPE, 0), (GAP, 1)],
    [(WORD, -2), (SHAPE, -1), (SHAPE, 0)],
    [(WORD, -3), (SHAPE, -2), (SHAPE, -1), (SHAPE, 0)],
    [(SHAPE, -1), (SHAPE, 0), (SHAPE, 1)],
    [(SHAPE, -2), (GAP, -1), (SHAPE, -1), (GAP, 0), (SHAPE, 0)],
    [(SHAPE, 0), (GAP, 1), (SHAPE, 1), (GAP, 2), (SHAPE, 2)],
)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_REPEATS = re.compile(r"(.)\1\1+")


def clue_hashes(texts: Sequence[str], pieces: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield, for each clue, a hash of what it is for each piece of all the texts."""
    margin = np.zeros((_REACH, GAP + 1), np.uint32)  # Keeps a text's clues from reaching into the next.
    tables = [table for text, own in zip(texts, pieces, strict=True) for table in (_traits(text, own), margin)]
    traits = np.concatenate([margin, *tables])
    places = np.flatnonzero(traits[:, GAP])
    for number, clue in enumerate(CLUES):
        hashes = np.full(len(places), number, np.uint64)
        for trait, distance in clue:
            hashes = (hashes * _MIXER + traits[places + distance, trait]) * _MIXER
        yield (hashes >> np.uint64(32)).astype(np.uint32)


def clue_rows(hashes: np.ndarray, known: np.ndarray, clue: int) -> np.ndarray:
    """Return the rows of the weights for one clue's hashes. Each clue has a row of its own for all that is unknown."""
    places = known.searchsorted(hashes)
    return np.where(np.append(known, 0)[places] == hashes, len(CLUES) + places, clue).astype(np.int32)


def tagger_logits(
    model: Mapping[str, np.ndarray], texts: Sequence[str], pieces: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Return each text's [pieces, tags]."""
    known, weights, ends = model["known"], model["weights"], np.cumsum([*map(len, pieces)])
    logits = np.zeros((ends[-1], weights.shape[1]), np.float32)
    for clue, hashes in enumerate(clue_hashes(texts, pieces)):
        logits += weights[clue_rows(hashes, known, clue)]
    return np.split(logits, ends[:-1])


def _traits(text: str, pieces: np.ndarray) -> np.ndarray:
    rows, before = [], 0
    for start, end in pieces.tolist():
        gap = 3 if not before or "\n" in text[before:start] else 1 + (start > before)
        rows.append((*_traits_of_piece(text[start:end]), gap))
        before = end
    return np.array(rows, np.uint32).reshape(-1, GAP + 1)


@lru_cache(maxsize=1 << 16)
def _traits_of_piece(piece: str) -> tuple[int, ...]:
    """Of a number only the length is noted, so that no model knows a telephone's or an account's digits."""
    if piece.isdigit():
        word = shape = "0" * min(len(piece), 12)
    else:
        word, shape = piece.casefold(), _REPEATS.sub(r"\1\1", "".join(map(_shape_of, piece)))
    traits = (word, shape, word[:3], word[-3:], word[-2:])
    return tuple(zlib.crc32(each.encode(errors="replace")) for each in traits)


def _shape_of(character: str) -> str:
    """Return a letter's case or, if it has none, its script. Japanese has a script for foreign names."""
    if not character.isalpha():
        return character
    if character.isupper() or character.islower():
        return "A" if character.isupper() else "a"
    return "漢" if character >= "\u3400" else "カ" if "\u30a0" <= character <= "\u30ff" else "あ"

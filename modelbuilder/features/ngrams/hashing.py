"""Turns character ids into a hash of each n-gram, in plain ONNX operators.

Training runs this same graph, so a shipped model cannot see other n-grams than it was fitted on. Everything is integer
arithmetic that stays below 2**63, on one flat stream of all the rows' characters.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.ngrams.alphabet import LETTER, SPACE, Alphabet

HASH_BITS = 42
_MODULUS = 2**HASH_BITS - 11  # A prime.
_MULTIPLIER = 1_592_653
_WORD_POSITIONS = 32
_END = np.iinfo(np.int64).max


class RowValues(NamedTuple):
    """Two int64 vectors of one length: values, and the row that each belongs to."""

    values: str
    rows: str


def with_names_split(graph: Graph, alphabet: Alphabet, ids: RowValues) -> RowValues:
    """Put a space before each capital that follows a small letter or a digit, as in "getFullPath"."""
    capital = graph.op("Gather", alphabet.capitals, ids.values)
    small = graph.op("Gather", (alphabet.roles == LETTER) & ~alphabet.capitals, ids.values)
    gap = graph.op("And", capital, drop_last(graph, graph.op("Concat", [False], small, axis=0), 1))

    def in_turns(first: str, second: str) -> str:
        pairs = graph.op("Concat", *(graph.op("Unsqueeze", each, [1]) for each in (first, second)), axis=1)
        return graph.op("Reshape", pairs, [-1])

    spaces, always = (graph.op("Expand", each, graph.op("Shape", ids.values)) for each in (alphabet.space, np.True_))
    return select(graph, RowValues(in_turns(spaces, ids.values), in_turns(ids.rows, ids.rows)), in_turns(gap, always))


def word_hashes(graph: Graph, alphabet: Alphabet, ids: RowValues, longest: int) -> RowValues:
    """Hash every run of up to `longest` words, where punctuation and the two ends of a text count as words."""
    words = _words(graph, alphabet, ids)
    found = []
    for length, hashes in _rolling(graph, words.values, longest):
        rows = drop_last(graph, words.rows, length - 1)
        within_row = graph.op("Equal", rows, drop_first(graph, words.rows, length - 1))
        found.append(select(graph, RowValues(hashes, rows), within_row))
    return concat(graph, found)


def character_hashes(graph: Graph, alphabet: Alphabet, ids: RowValues, lengths: Sequence[int]) -> RowValues:
    """Hash every run of so many characters (at least two) that has a space nowhere but at its ends."""
    solid = graph.op("Gather", alphabet.folded != ord(" "), ids.values)
    units = graph.op("Gather", _scramble(alphabet.folded, HASH_BITS - 1), ids.values)
    found = []
    for length, hashes in _rolling(graph, units, max(lengths)):
        if length == 2:
            usable = graph.op("Or", drop_last(graph, solid, 1), drop_first(graph, solid, 1))
        elif length > 2:
            newly_inside = graph.op("Slice", solid, [length - 2], [-1])
            usable = graph.op("And", drop_last(graph, usable, 1), newly_inside)
        if length in lengths:
            found.append(select(graph, RowValues(hashes, drop_last(graph, ids.rows, length - 1)), usable))
    return concat(graph, found)


def select(graph: Graph, stream: RowValues, wanted: str) -> RowValues:
    return RowValues(*(graph.op("Compress", part, wanted) for part in stream))


def positions(graph: Graph, vector: str) -> str:
    return graph.op("Range", 0, graph.op("Size", vector), 1)


def concat(graph: Graph, streams: Sequence[RowValues]) -> RowValues:
    return RowValues(*(graph.op("Concat", *parts, axis=0) for parts in zip(*streams, strict=True)))


def add_up(graph: Graph, values: str, groups: str, count: str, dtype: type) -> str:
    """Return the sum of the values in each of `count` groups."""
    zeros = graph.op("ConstantOfShape", count, value=np.zeros(1, dtype))
    return graph.op("ScatterElements", zeros, groups, values, reduction="add")


def _words(graph: Graph, alphabet: Alphabet, ids: RowValues) -> RowValues:
    """Hash each word, as the sum over its characters of a code for the character times a code for its position."""
    letter = graph.op("Gather", alphabet.roles == LETTER, ids.values)
    after_letter = graph.op("Concat", [False], letter, axis=0)
    begins = graph.op("Not", graph.op("And", letter, drop_last(graph, after_letter, 1)))
    word = graph.op("Sub", graph.op("CumSum", graph.cast(begins, np.int64), 0), 1)
    index = positions(graph, word)
    starts = graph.op("Compress", index, begins)
    position = graph.op("Min", graph.op("Sub", index, graph.op("GatherElements", starts, word)), _WORD_POSITIONS - 1)
    of_character = graph.op("GatherElements", _scramble(alphabet.folded, 28), ids.values)
    of_position = graph.op("GatherElements", _scramble(np.arange(_WORD_POSITIONS), 20), position)
    terms = graph.op("Mul", of_character, of_position)
    hashes = graph.op("Mod", add_up(graph, terms, word, graph.op("Shape", starts), np.int64), _MODULUS)
    real = graph.op("Gather", alphabet.roles != SPACE, graph.op("GatherElements", ids.values, starts))
    return select(graph, RowValues(hashes, graph.op("GatherElements", ids.rows, starts)), real)


def _rolling(graph: Graph, units: str, longest: int) -> Iterator[tuple[int, str]]:
    """Yield each length, and the hash of the run that starts at each position."""
    hashes = units
    yield 1, hashes
    for length in range(2, longest + 1):
        shifted = graph.op("Mul", drop_last(graph, hashes, 1), _MULTIPLIER)
        hashes = graph.op("Mod", graph.op("Add", shifted, drop_first(graph, units, length - 1)), _MODULUS)
        yield length, hashes


def drop_first(graph: Graph, vector: str, count: int) -> str:
    return graph.op("Slice", vector, [count], [_END])


def drop_last(graph: Graph, vector: str, count: int) -> str:
    return graph.op("Slice", vector, [0], [-count or _END])


def _scramble(codes: np.ndarray, bits: int) -> np.ndarray:
    """Return a fixed random-looking number for each code. Saved vocabularies need it never to change."""
    mixed = codes.astype(np.uint64) + np.uint64(1)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(29)
    return (mixed >> np.uint64(64 - bits)).astype(np.int64)

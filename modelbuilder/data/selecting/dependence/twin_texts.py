"""Finds texts that are nearly the same, such as a message and its forwarded copy.

Texts are compared by their words, of which rare ones count most. Greetings and signatures that many texts have count
for nothing. MinHash finds the similar pairs without trying them all.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.hashes import scrambled
from modelbuilder.data.selecting.dependence.linking import Pairs, distinct_pairs

_MOST_TEXT_COLUMNS = 3
_CHARACTERS = (120, 600)  # Of each text. Within these, as many as make the total.
_TOTAL_CHARACTERS = 8_000_000
_BATCH = 2_000
_BUCKETS = 2**20
_COMMON_SHARE, _COMMON_TEXTS = 0.08, 30
_HASHES, _BAND = 36, 3
_TWINS, _MERELY_SIMILAR = 0.55, 0.4  # Shares of two texts' words, by weight, that both have.
_IS_LETTER = np.array([chr(byte).isalnum() or byte > 127 for byte in range(256)])
_UNSPACED_FROM = 0xE0  # A character of three bytes, as in Chinese or Thai, is taken for a word.
_LARGEST_SET = 60


def find_twin_texts(columns: Sequence[Column], rows: np.ndarray) -> tuple[np.ndarray, Column] | None:
    """For each row, return the position of the first of its twins; and the longest column of text, which has them."""
    texts = [column for column in columns if column.kind == "text"]
    for column in sorted(texts, key=lambda each: -each.raw.texts.nbytes)[:_MOST_TEXT_COLUMNS]:
        owners, words = _words(column, rows)
        worded, signatures = _signatures(owners, words, len(rows))
        if len(worded) < 2:
            continue
        bands = signatures.reshape(-1, _BAND, len(worded)).sum(axis=1, dtype=np.uint32)
        adjoining = []
        for band, order in zip(bands, np.argsort(bands, axis=1), strict=True):
            same = band[order[1:]] == band[order[:-1]]
            adjoining.append([order[:-1][same], order[1:][same]])
        first, second = distinct_pairs(*np.concatenate(adjoining, axis=1))
        shared = np.mean([each[first] == each[second] for each in signatures], axis=0)
        pairs = Pairs(worded[first], worded[second], shared, _LARGEST_SET)
        if pairs.stand_apart(len(rows), _TWINS, _MERELY_SIMILAR, 0.3):
            return pairs.without_large_sets(pairs.sets(len(rows), (_TWINS + _MERELY_SIMILAR) / 2)), column
    return None


def _words(column: Column, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each text's different words as hashes, with the position of the row that each is in."""
    length = int(np.clip(_TOTAL_CHARACTERS // len(rows), *_CHARACTERS))
    found = []
    for start in range(0, len(rows), _BATCH):
        texts = arrow.take(column.raw.texts, column.raw.codes[rows[start : start + _BATCH]])
        offsets, data = arrow.to_bytes(pc.utf8_lower(pc.utf8_slice_codeunits(texts, 0, length)))
        letters = _IS_LETTER[data]
        begins = np.append(True, ~letters[:-1]) | (data >= _UNSPACED_FROM)
        begins[offsets[offsets < len(data)]] = True
        starts = np.flatnonzero(begins[: len(data)] & letters)
        if len(starts):
            # Each letter is hashed with the two before it, so the sum depends on their order.
            pieces = data.astype(np.uint32) * letters
            for _ in range(2):
                pieces[1:] = (pieces[1:] & 255) | (pieces[:-1] * (letters & ~begins)[1:]) << 8
            pieces *= np.uint32(0x9E3779B1)
            sums = np.add.reduceat(pieces ^ (pieces >> 15), starts)
            owners = start + np.searchsorted(offsets, starts, "right") - 1
            both = np.sort(owners * _BUCKETS + (scrambled(sums, 0) % _BUCKETS).astype(np.int64))
            found.append(both[np.diff(both, prepend=-1) > 0])
    return np.divmod(np.concatenate([np.zeros(0, np.int64), *found]), _BUCKETS)


def _signatures(owners: np.ndarray, words: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that have telling words, and [hash, row]. Two rows agree in a hash as often as in their words."""
    texts_with = np.bincount(words)
    telling = texts_with[words] <= max(_COMMON_TEXTS, _COMMON_SHARE * count)
    telling &= np.bincount(owners, telling)[owners] >= 2
    vocabulary = np.flatnonzero(texts_with)
    owners, words = owners[telling], (np.cumsum(texts_with > 0) - 1)[words[telling]]
    # A word that one text alone has, such as a ticket's number, tells no more than any other rare word.
    weights = np.log1p(count / np.maximum(texts_with[vocabulary], 0.01 * count)).astype(np.float32)
    starts, random = np.flatnonzero(np.diff(owners, prepend=-1)), np.random.default_rng(0)
    draws = (random.standard_exponential(len(weights), np.float32) / weights for _ in range(_HASHES))
    return owners[starts], np.array([np.minimum.reduceat(each[words], starts) for each in draws]).view(np.uint32)

"""Finds quickly which texts are worth comparing in full: those that are nearest in spelling, or in meaning."""

from collections.abc import Iterator, Sequence

import numpy as np

from .overlap import plain_words

_WIDTH, _BUCKET_BITS = 1024, 20
_TEXTS_AT_ONCE, _CHARACTERS_READ = 4096, 500
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)


def spellings(texts: Sequence[str]) -> np.ndarray:
    """Return a vector of length 1 for each text, from its runs of three characters, of which rare ones count most.

    Each run is hashed to a place and a sign. A product of such vectors is far quicker than one of sparse counts.
    """
    plain = [f" {' '.join(plain_words(text[:_CHARACTERS_READ])) or text} " for text in texts]
    counts = np.zeros(2**_BUCKET_BITS)
    for _, _, buckets in _runs(plain):
        counts += np.bincount(buckets, minlength=len(counts))
    weights = np.log1p(len(texts) / np.maximum(counts, 1)) * np.where(np.arange(len(counts)) & _WIDTH, 1, -1)
    vectors = np.zeros((len(texts), _WIDTH), np.float16)
    for block, owners, buckets in _runs(plain):
        sums = np.bincount(owners * _WIDTH + buckets % _WIDTH, weights[buckets], vectors[block].size)
        sums = sums.reshape(-1, _WIDTH)
        vectors[block] = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return vectors


def nearest(vectors: np.ndarray, own: np.ndarray, others: np.ndarray, count: int) -> np.ndarray:
    """Return [own, count]: for each of the `own` positions, those among the `others` whose vectors are nearest."""
    asked = vectors[own].astype(np.float32)
    found, closeness = np.zeros((len(own), 0), int), np.zeros((len(own), 0), np.float32)
    for block in np.split(others, range(_TEXTS_AT_ONCE, len(others), _TEXTS_AT_ONCE)):
        products = asked @ vectors[block].astype(np.float32).T
        best = _highest(products, count)
        found = np.hstack([found, block[best]])
        closeness = np.hstack([closeness, np.take_along_axis(products, best, 1)])
    return np.take_along_axis(found, _highest(closeness, count), 1)


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    count = min(count, values.shape[1])
    return np.argpartition(values, -count, axis=1)[:, -count:]


def _runs(texts: Sequence[str]) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Yield a block of the texts, and for each different run in each of them the text's place and the run's bucket."""
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        block = texts[start : start + _TEXTS_AT_ONCE]
        codes = np.frombuffer("".join(block).encode("utf-32-le"), np.uint32).astype(np.uint64)
        owners = np.repeat(np.arange(len(block)), [*map(len, block)])
        mixed = ((codes[:-2] * _MIXERS[0] + codes[1:-1]) * _MIXERS[1] + codes[2:]) * _MIXERS[2]
        keys = owners[2:] << _BUCKET_BITS | (mixed >> np.uint64(64 - _BUCKET_BITS)).astype(np.int64)
        yield slice(start, start + len(block)), *np.divmod(np.unique(keys[owners[2:] == owners[:-2]]), 2**_BUCKET_BITS)

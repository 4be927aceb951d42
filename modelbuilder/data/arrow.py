"""Converts between Arrow and numpy by their buffers, because `pyarrow.array` and `to_numpy` import pandas."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from modelbuilder.data import limits
from modelbuilder.runtime.parsing.cells import PADDING
from modelbuilder.runtime.parsing.numerals import STORED_NUMBER

_TO_FLOATS = pc.CastOptions(pa.float64())
_GLANCE = 4000
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Multiplying by it spreads any bits over the highest ones.


def strings(texts: Sequence[str]) -> pa.StringArray:
    joined = "".join(texts)
    if joined.isascii():
        data, lengths = joined.encode("ascii"), map(len, texts)
    else:
        encoded = [text.encode("utf-8", "replace") for text in texts]
        data, lengths = b"".join(encoded), map(len, encoded)
    limits.COLUMN_BYTES.check(len(data))
    offsets = np.zeros(len(texts) + 1, np.int32)
    np.cumsum(np.fromiter(lengths, np.int32, len(texts)), out=offsets[1:])
    return from_bytes(offsets, np.frombuffer(data, np.uint8))


def from_bytes(offsets: np.ndarray, data: np.ndarray) -> pa.StringArray:
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def to_bytes(texts: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each text starts, counted from 0, and the UTF-8 of them all."""
    if len(texts) == 0:
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int32, len(texts) + 1, texts.offset * 4)
    return starts - starts[0], np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]


def to_numpy(array: pa.Array, dtype: type) -> np.ndarray:
    """Return a read-only view of an array that has no nulls."""
    if len(array) == 0:
        return np.zeros(0, dtype)
    if dtype is bool:
        return to_numpy(array.cast(pa.uint8()), np.uint8).view(bool)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * np.dtype(dtype).itemsize)


def take(array: pa.Array, positions: np.ndarray) -> pa.Array:
    indices = np.ascontiguousarray(positions, np.int64)
    return array.take(pa.Array.from_buffers(pa.int64(), len(indices), [None, pa.py_buffer(indices)]))


def lengths(texts: pa.StringArray) -> np.ndarray:
    """Return each text's length in bytes."""
    return np.diff(to_bytes(texts)[0])


def trimmed(texts: pa.StringArray) -> pa.StringArray:
    return pc.utf8_trim(texts, PADDING)


def as_shown(texts: pa.StringArray) -> list[str]:
    """Return the texts without the invisible mark of a stored number."""
    return pc.replace_substring(texts, STORED_NUMBER, "").to_pylist()


def floats(texts: pa.StringArray) -> np.ndarray:
    """Return the texts as numbers. Raise ArrowInvalid unless every text is a number as programs write it."""
    return to_numpy(pc.call_function("cast", [texts], _TO_FLOATS), np.float64)


def matches(texts: pa.StringArray, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(texts, pattern), bool)


def encode(texts: pa.StringArray | pa.ChunkedArray) -> tuple[np.ndarray, pa.StringArray]:
    """Return a code for each text, and the different texts in order of appearance."""
    if len(texts) == 0:
        return np.zeros(0, np.int32), strings([])
    encoded = texts.dictionary_encode()
    if isinstance(encoded, pa.DictionaryArray):
        return to_numpy(encoded.indices, np.int32), encoded.dictionary
    return np.concatenate([to_numpy(each.indices, np.int32) for each in encoded.chunks]), encoded.chunks[-1].dictionary


def encode_floats(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a code for each number, and the different numbers. Two are the same if their bits are."""
    glance = numbers[:: 1 + len(numbers) // _GLANCE]
    if len(numbers) > 25 * _GLANCE and len(np.unique(glance)) > 0.95 * len(glance) and (done := _by_sorting(numbers)):
        return done
    encoded = _of_floats(numbers).dictionary_encode()
    return to_numpy(encoded.indices, np.int32), to_numpy(encoded.dictionary, np.float64)


def _by_sorting(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Bring equal numbers together, which is faster than a hash table that outgrows the processor's cache.

    Each row's position is packed below a hash of its number, since plain sorting is far faster than argsort.
    Return None in the rare case that two numbers share a hash.
    """
    bits, shift = np.ascontiguousarray(numbers).view(np.uint64), len(numbers).bit_length()
    keys = bits >> 32
    keys ^= bits
    keys *= _MIXER
    keys &= ~np.uint64((1 << shift) - 1)
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    order = (keys & ((1 << shift) - 1)).view(np.int64)
    keys >>= shift
    bits = bits[order]
    is_new = np.append(True, bits[1:] != bits[:-1])
    if (is_new[1:] & (keys[1:] == keys[:-1])).any():
        return None
    codes = np.empty(len(order), np.int32)
    codes[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return codes, bits[is_new].view(np.float64)


def float_texts(numbers: np.ndarray) -> pa.StringArray:
    """Return the shortest text that reads back as each number, and "" for NaN."""
    return changed(_of_floats(numbers).cast(pa.string()), np.isnan(numbers), lambda _: "")


def _of_floats(numbers: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.float64(), len(numbers), [None, pa.py_buffer(np.ascontiguousarray(numbers))])


def changed(texts: pa.StringArray, where: np.ndarray, change: Callable[[str], str]) -> pa.StringArray:
    """Apply a Python function to the few marked texts, for a change that no Arrow kernel makes."""
    positions = np.flatnonzero(where)
    if len(positions) == 0:
        return texts
    return replaced(texts, positions, strings([change(text) for text in take(texts, positions).to_pylist()]))


def replaced(texts: pa.StringArray, positions: np.ndarray, replacements: pa.StringArray) -> pa.StringArray:
    order = np.arange(len(texts))
    order[positions] = len(texts) + np.arange(len(positions))
    return take(pa.concat_arrays([texts, replacements]), order)

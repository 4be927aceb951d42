"""Writes BERT as ONNX with int8 matrices, in steps that give the same bits in any batch and on any processor.

Rounding to int8 turns a difference in a last bit into a visible one. So no step here is left to the runtime's choice of
order or of formula: sums are of whole numbers or in float64, and GELU and the exponential are looked up in tables.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from modelbuilder.trainers.encoder.bert.graph import BertGraph

# An encoder whose weights have this key runs in int8. Its array is [layers, 2, 2, width]: for the inputs of a layer's
# attention and of its expansion, each feature's usual mean and standard deviation.
INT8 = "int8"
_TABLE_SIZE = 2**16  # A table's middle entry is that of 0.
_GELU_STEPS, _EXP_STEPS = 128, 64  # Entries for each unit.
_GELU_LIFT = 0.17  # With this added, GELU is never negative, and so can use all of a uint8.
# Queries and keys are counted in such steps. float32 then holds every sum of their products exactly, up to 1,024.
_KEY_STEPS = 128
_ROUNDER = 1.5 * 2**23  # A float32 of this size has no fraction, so adding it and taking it off again rounds.
_TINY = 1e-12


@dataclass(frozen=True)
class _Bytes:
    """A dense layer's input, which is `(values - zero) * steps * widths + offsets`."""

    values: str  # uint8 [tokens, width]
    zero: int
    steps: str  # One for each token, so that no token's rounding depends on another's.
    widths: np.ndarray  # These two have a number for each feature.
    offsets: np.ndarray


class IntegerBertGraph(BertGraph):
    """Stored models were scored through these very steps, so a change to how they round needs a new key for `INT8`."""

    def _layer(self, name: str, hidden: str) -> str:
        op, (for_attention, for_expanding) = self._graph.op, self._weights[INT8][int(name.removeprefix("layer"))]
        attended = self._attended(name, self._balanced_bytes(hidden, f"{name}.value", *for_attention))
        hidden = self._norm(f"{name}.mix_norm", op("Add", self._product(f"{name}.mix", attended), hidden))
        given = self._balanced_bytes(hidden, f"{name}.expand", *for_expanding)
        lifted = self._look_up(self._gelus, self._product(f"{name}.expand", given, _GELU_STEPS, _TABLE_SIZE / 2))
        steps = op("Mul", op("ReduceMax", lifted, [1], keepdims=0), 1 / 255)
        ones = np.ones_like(self._weights[f"{name}.expand.bias"])
        given = _Bytes(op("QuantizeLinear", lifted, steps, axis=0), 0, steps, ones, -_GELU_LIFT * ones)
        return self._norm(f"{name}.shrink_norm", op("Add", self._product(f"{name}.shrink", given), hidden))

    def _attended(self, name: str, given: _Bytes) -> _Bytes:
        op, cast, width = self._graph.op, self._graph.cast, len(given.widths)
        size = width // self._bert.heads
        query, key = (
            op("Sub", self._product(f"{name}.{part}", given, _KEY_STEPS * size**-0.25, _ROUNDER), _ROUNDER)
            for part in ("query", "key")
        )
        # Attention only takes means of the values, so their scales and biases can wait for the next dense layer.
        value, scales, biases = self._unscaled_product(f"{name}.value", given)
        query, key, value = (self._by_head(each, size) for each in (query, key, cast(value, np.float64)))
        affinity = op("Mul", op("MatMul", query, op("Transpose", key, perm=[0, 1, 3, 2])), _EXP_STEPS / _KEY_STEPS**2)
        shares = self._look_up(self._exponentials, op("Add", affinity, self._bias_in_entries))
        attended = op("Mul", op("MatMul", shares, value), op("Reciprocal", op("ReduceSum", shares, [3])))
        return self._bytes(self._by_token(cast(attended, np.float32), size), scales, biases)

    def _norm(self, name: str, hidden: str) -> str:
        op, cast = self._graph.op, self._graph.cast
        precise = cast(hidden, np.float64)
        mean, mean_square = op("ReduceMean", precise, [1]), op("ReduceMean", op("Mul", precise, precise), [1])
        variance = op("Add", op("Sub", mean_square, op("Mul", mean, mean)), np.float64(self._bert.epsilon))
        factor = cast(op("Reciprocal", op("Sqrt", variance)), np.float32)
        standard = op("Mul", op("Sub", hidden, cast(mean, np.float32)), factor)
        return op("Add", op("Mul", standard, self._weights[f"{name}.scale"]), self._weights[f"{name}.shift"])

    def _balanced_bytes(self, hidden: str, reader: str, centres: np.ndarray, spreads: np.ndarray) -> _Bytes:
        """Round the states for a dense layer. Features that vary little, or that it weighs much, get finer steps."""
        op, matrix = self._graph.op, self._weights[f"{reader}.weight"]
        effects = np.sqrt(np.square(matrix, dtype=np.float32).mean(axis=1, dtype=np.float64))
        emphasis = np.sqrt(_floored(effects) / _floored(spreads)).astype(np.float32)
        return self._bytes(op("Mul", op("Sub", hidden, centres), emphasis), 1 / emphasis, centres)

    def _bytes(self, hidden: str, widths: np.ndarray, offsets: np.ndarray) -> _Bytes:
        op = self._graph.op
        highest, lowest = (op(extreme, hidden, [1], keepdims=0) for extreme in ("ReduceMax", "ReduceMin"))
        steps = op("Mul", op("Max", highest, op("Neg", lowest), _TINY), 1 / 127)
        values = op("QuantizeLinear", hidden, steps, op("Expand", np.uint8(128), op("Shape", steps)), axis=0)
        return _Bytes(values, 128, steps, widths, offsets)

    def _product(self, name: str, given: _Bytes, times: float = 1.0, plus: float = 0.0) -> str:
        product, scales, biases = self._unscaled_product(name, given)
        scaled = self._graph.op("Mul", product, (scales * times).astype(np.float32))
        return self._graph.op("Add", scaled, (biases * times + plus).astype(np.float32))

    def _unscaled_product(self, name: str, given: _Bytes) -> tuple[str, np.ndarray, np.ndarray]:
        """Return a dense layer's output as a tensor that is still to be multiplied by scales, and given biases."""
        op, matrix = self._graph.op, self._weights[f"{name}.weight"].astype(np.float32)
        whole, scales = rounded_matrix(matrix * given.widths[:, None])
        if given.zero:
            added = np.einsum("i,ij->j", given.offsets, matrix, dtype=np.float64)
        else:  # The lift is multiplied by the rounded matrix, so that is what must take it off.
            added = np.einsum("i,ij->j", given.offsets, whole, dtype=np.float64) * scales
        biases = self._weights[f"{name}.bias"] + added
        product = op("MatMulInteger", given.values, whole, np.uint8(given.zero))
        return op("DequantizeLinear", product, given.steps, axis=0), scales, biases.astype(np.float32)

    def _look_up(self, table: str, places: str) -> str:
        op = self._graph.op
        entries = self._graph.cast(op("Clip", op("Reshape", places, [-1]), 0.0, _TABLE_SIZE - 1.0), np.int32)
        return op("Reshape", op("GatherElements", table, entries), op("Shape", places))

    @cached_property
    def _bias_in_entries(self) -> str:
        return self._graph.op("Add", self._graph.op("Mul", self._bias, float(_EXP_STEPS)), _TABLE_SIZE / 2)

    @cached_property
    def _gelus(self) -> str:
        return self._graph.constant(_lifted_gelus())

    @cached_property
    def _exponentials(self) -> str:
        reach = np.float64(_TABLE_SIZE / 2 / _EXP_STEPS)
        return self._graph.op("Exp", self._graph.op("Range", -reach, reach, np.float64(1 / _EXP_STEPS)))


def rounded_matrix(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrix as int8, and a scale for each of its columns.

    Without VNNI, x86 adds the products of two neighbouring rows in 16 bits. Such a pair is kept to a sum of 128, so
    that this cannot overflow.
    """
    pairs = matrix[:-1:2] + matrix[1::2]
    largest = np.max([matrix.max(axis=0), -matrix.min(axis=0), pairs.max(axis=0), -pairs.min(axis=0)], axis=0)
    scales = np.maximum(largest, _TINY) / np.float32(127)
    steps = matrix / scales
    return np.rint(steps, out=steps).astype(np.int8), scales


def _floored(sizes: np.ndarray) -> np.ndarray:
    """Keep a feature that seems dead from getting steps of an extreme size."""
    return np.maximum(sizes, np.median(sizes) / 100 + _TINY)


@cache
def _lifted_gelus() -> np.ndarray:
    middles = (np.arange(_TABLE_SIZE) + 0.5 - _TABLE_SIZE / 2) / _GELU_STEPS
    chances = (1 + np.array([*map(math.erf, (middles / math.sqrt(2)).tolist())])) / 2
    return (middles * chances + _GELU_LIFT).astype(np.float32)

"""Compiles the kernels: numba's options, a cache that cannot fail, and two machine instructions.

The cache and the options `_nrt` and `no_*_wrapper` are private to numba, so pyproject.toml bounds its version.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

LANES = 8
_INT32, _POINTER = ir.IntType(32), ir.IntType(8).as_pointer()
_OPTIONS = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},  # Not "nnan" or "ninf": a divergence must stay visible.
    "error_model": "numpy",
    "_nrt": False,  # Kernels allocate nothing, so they need not count references to their arrays.
}


class _ForgivingCache(FunctionCache):
    """A cache that is damaged or cannot be written costs only a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # numba's own method first imports its whole compiler, which finished machine code does not need.
            return self._load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # numba watches only a kernel's own file (in a bundle, the executable), not those of the helpers inside it.
        helpers = (Path(__file__).with_name(name) for name in ("compiler.py", "losses.py"))
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in helpers if path.exists())).hexdigest()
        return super()._index_key(sig, codegen), digest


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the interpreter's lock."""
    compiled = njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # No folder can be written.
        compiled._cache = _ForgivingCache(function)
    return compiled


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def _address(context: Any, builder: Any, array_type: Any, array: Any, position: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [position])


@intrinsic
def add_lanes(_: Any, target: Any, target_at: Any, source: Any, source_at: Any, factor: Any) -> Any:
    """Do `target.flat[target_at:][:LANES] += factor * source.flat[source_at:][:LANES]` as one vector instruction.

    Left to itself, the compiler spends longer on the ends of a loop over a few dozen classes than on the loop.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(context.get_data_type(target.dtype), LANES)
        into = builder.bitcast(_address(context, builder, target, *values[0:2]), vector.as_pointer())
        out_of = builder.bitcast(_address(context, builder, source, *values[2:4]), vector.as_pointer())
        factors = ir.Constant(vector, ir.Undefined)
        for lane in range(LANES):
            factors = builder.insert_element(factors, values[4], _INT32(lane))
        product = builder.fmul(factors, builder.load(out_of, align=1), flags=["contract"])
        builder.store(builder.fadd(builder.load(into, align=1), product, flags=["contract"]), into, align=1)

    if target.dtype != source.dtype:
        return None
    return types.void(target, types.intp, source, types.intp, target.dtype), generate


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start to load `array.flat[position]`. A position out of range is harmless."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        declared = ir.FunctionType(ir.VoidType(), [_POINTER, *[_INT32] * 3])
        instruction = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=declared)
        address = builder.bitcast(_address(context, builder, array, *values), _POINTER)
        for_reading, keep_close, is_data = (_INT32(flag) for flag in (0, 3, 1))
        builder.call(instruction, [address, for_reading, keep_close, is_data])

    return types.void(array, types.intp), generate

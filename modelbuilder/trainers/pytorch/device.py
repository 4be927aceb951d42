"""Chooses where torch works: on a GPU if there is one, and on smaller batches or the CPU when that fails."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import torch

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.text import GPU_FAILED, GPU_FULL
from modelbuilder.trainers.pytorch.probe import CUDA

Result = TypeVar("Result")
_SMALLEST_SHARE = 1 / 16
_FIRST_WITH_TENSOR_CORES = (7, 0)  # On older NVIDIA cards float16 is seldom quicker, and on some far slower.


@dataclass(frozen=True)
class Device:
    where: torch.device
    title: str  # For the Train page.
    batch_share: float = 1.0

    @property
    def has_fast_bfloat16(self) -> bool:
        """Whether it multiplies bfloat16 in hardware. Elsewhere torch imitates that, more slowly than float32."""
        if self.where.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return self.where.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    @property
    def half_type(self) -> torch.dtype | None:
        """The 16-bit numbers that it multiplies quickly, if any. Training in float16 needs a `LossScale`."""
        if self.has_fast_bfloat16:
            return torch.bfloat16
        has_tensor_cores = self.where.type == "cuda" and torch.cuda.get_device_capability() >= _FIRST_WITH_TENSOR_CORES
        return torch.float16 if has_tensor_cores else None

    def mixed_precision(self, wanted: bool = True) -> AbstractContextManager[object]:
        return torch.autocast(self.where.type, half) if wanted and (half := self.half_type) else nullcontext()

    def batch(self, size: int) -> int:
        """Return the batch size, reduced if the device has filled up before."""
        return max(1, int(size * self.batch_share))

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.where)


CPU = Device(torch.device("cpu"), "CPU")


def best_device() -> Device:
    if torch.cuda.is_available():
        return Device(torch.device("cuda"), CUDA)
    if torch.backends.mps.is_available():
        return Device(torch.device("mps"), "GPU (Apple)")
    return CPU


def run_on_best_device(work: Callable[[Device], Result]) -> tuple[Result, Device, list[Diagnostic]]:
    """Return the work's result, the device that gave it, and a note if that was not the first choice.

    `work` is called afresh after a failure, so it must build on the device whatever it needs there.
    """
    device = best_device()
    notes: list[Diagnostic] = []
    while device != CPU:
        try:
            return work(device), device, notes
        except (RuntimeError, TypeError, AssertionError) as failure:  # Torch's back ends raise all three.
            full = "out of memory" in str(failure).lower()
        if full and device.batch_share > _SMALLEST_SHARE:
            notes = [GPU_FULL(device=device.title)]
            device = replace(device, batch_share=device.batch_share / 4)
        else:
            notes = [GPU_FAILED(device=device.title, what="ran out of memory" if full else "failed")]
            device = CPU
    return work(CPU), CPU, notes

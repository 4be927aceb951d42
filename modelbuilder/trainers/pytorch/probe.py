"""Tries the GPU in a process of its own, since the worker loads no torch and a broken driver can crash its caller."""

import shutil
import threading
from functools import cache
from typing import NoReturn

from modelbuilder.worker import logs
from modelbuilder.worker.parent import ParentConnection
from modelbuilder.worker.process import ChildProcess
from modelbuilder.worker.protocol import Message

CUDA = "GPU (CUDA)"
_SECONDS_BEFORE_A_RUN = 20


def probe_gpu(connection: ParentConnection) -> NoReturn:
    try:
        import torch

        from modelbuilder.trainers.pytorch.device import CPU, best_device

        device = best_device()
        works = (torch.ones(8, 8, device=device.where) @ torch.ones(8, device=device.where)).sum().item() == 64
        free = torch.cuda.mem_get_info()[0] if device.title == CUDA and works else 0
        connection.channel.send({"device": None if device == CPU else device.title, "works": works, "free": free})
    except Exception as error:
        logs.log_exception(error, "trying the GPU")
    connection.end()


def try_gpu(seconds: float) -> Message | None:
    """Return what `probe_gpu` sends, or None if it crashed or took longer than this."""
    child = ChildProcess("probe", "gpu", variables={})
    patience = threading.Timer(seconds, child.kill)
    patience.start()
    answer = next(iter(child.channel), None)
    patience.cancel()
    child.release()
    return answer


@cache
def free_cuda_bytes() -> int:
    """Return the free memory of an NVIDIA GPU that works, or 0. Without the driver's program, no time is spent."""
    answer = try_gpu(_SECONDS_BEFORE_A_RUN) if shutil.which("nvidia-smi") else None
    return answer["free"] if answer else 0

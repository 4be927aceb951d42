"""Runs an encoder's batches side by side. Many of its steps are too small for onnxruntime to share among cores."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

ENCODER_BATCH_TOKENS = 384  # The states of a larger batch no longer stay in the processor's caches.
_MOST_THREADS = 16  # Each holds a batch's states.

Key = TypeVar("Key")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_side_by_side(
    session: Any, batches: Iterable[tuple[Key, Mapping[str, np.ndarray]]], threads: int
) -> Iterator[tuple[Key, list[np.ndarray]]]:
    """Yield each batch's key with its outputs, in order. Batches are asked for only a little ahead of their turn."""
    threads = min(threads, _MOST_THREADS)
    if threads == 1:
        yield from ((key, session.run(None, feed)) for key, feed in batches)
        return
    pool, under_way = ThreadPoolExecutor(threads), deque[tuple[Key, Future[list[np.ndarray]]]]()
    try:
        for key, feed in batches:
            under_way.append((key, pool.submit(session.run, None, feed)))
            if len(under_way) > 2 * threads:
                oldest, outputs = under_way.popleft()
                yield oldest, outputs.result()
        yield from ((key, outputs.result()) for key, outputs in under_way)
    finally:
        pool.shutdown(cancel_futures=True)

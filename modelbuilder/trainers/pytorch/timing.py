"""Measures a speed to plan with."""

import time
from collections.abc import Callable

_MOST_RUNS, _ENOUGH_SECONDS = 4, 0.5


def steady_seconds(work: Callable[[], object]) -> float:
    """Return the seconds of the quickest of a few runs. The first also pays for memory, kernels and a GPU's start.

    On a GPU, `work` must fetch its result, or only the time to queue it is measured.
    """
    seconds: list[float] = []
    while len(seconds) < _MOST_RUNS and sum(seconds[1:]) < _ENOUGH_SECONDS:
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return min(seconds)

"""Makes a process of ours start sooner."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """Keep the garbage collector off what this block imports, where it would spend up to a fifth of the time."""
    gc.collect()  # What is garbage already would otherwise be kept for good.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

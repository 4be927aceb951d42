"""Keeps Python's garbage collector on the window's thread.

Left alone, it runs on whichever thread happens to allocate, such as one that listens to a worker. The garbage of a
chart holds menus and pixmaps, and destroying those on another thread corrupts memory.
"""

import gc

from PySide6.QtCore import QObject, QTimer

_MILLISECONDS = 200


def collect_garbage_on_the_thread_of(owner: QObject) -> None:
    gc.disable()
    timer = QTimer(owner, interval=_MILLISECONDS)
    timer.timeout.connect(_collect_what_is_due)
    timer.start()


def _collect_what_is_due() -> None:
    counts, thresholds = gc.get_count(), gc.get_threshold()
    if counts[0] > thresholds[0]:
        gc.collect(max(generation for generation in range(3) if counts[generation] > thresholds[generation]))

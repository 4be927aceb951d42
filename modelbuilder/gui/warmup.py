"""Loads slow modules and widgets while the user reads the start page, so that none freezes the window later."""

import gc
import pkgutil
import sys
import threading
from collections.abc import Callable, Iterator

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from modelbuilder.gui.pages import PAGES
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets.rows import RowsTable
from modelbuilder.gui.workers import JobQueue
from modelbuilder.jobs.results import RowsResult

_PAUSE_MILLISECONDS = 50


def warm_up(session: WindowSession) -> None:
    """Warm up one slice at a time, with the event loop running in between."""
    timer = QTimer(session)
    slices = _slices(session, timer.stop)
    timer.timeout.connect(lambda: next(slices, None))
    timer.start(_PAUSE_MILLISECONDS)


def _slices(session: WindowSession, when_done: Callable[[], object]) -> Iterator[None]:
    yield
    session.workers.submit(JobQueue.QUICK, "data.warm", lambda reply: None)
    table = RowsTable(session)
    yield
    table.show_all(1, RowsResult(names=["a"], cells=[["1"]], row_numbers=[2]))
    yield
    _paint_and_drop(table)
    sys.setswitchinterval(0.0005)  # Each call from Qt into Python waits this long for a busy thread.
    importer = threading.Thread(target=_import_pages, name="modelbuilder-import", daemon=True)
    importer.start()
    while importer.is_alive():
        yield

    from modelbuilder.gui.charts.chart import Chart
    from modelbuilder.gui.pages.train.results import gap_figure

    chart = Chart(session)
    yield
    chart.show_figure(gap_figure([1.0, 0.1]))
    yield
    _paint_and_drop(chart)
    when_done()


def _paint_and_drop(widget: QWidget) -> None:
    widget.grab()
    widget.deleteLater()


def _import_pages() -> None:
    """Import the pages, and keep their objects from the garbage collector, whose full passes stall the window."""
    for name in (*PAGES.values(), "modelbuilder.gui.pages.train.results"):
        pkgutil.resolve_name(name)
    gc.freeze()

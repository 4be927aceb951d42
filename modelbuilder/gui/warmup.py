"""Pays for first uses while the user reads the start page, so that none of them freezes the window later."""

import gc
import importlib
import sys
import threading
from collections.abc import Iterator

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from modelbuilder.gui.bridge import Lane
from modelbuilder.gui.session import Session
from modelbuilder.gui.widgets.rows import RowsTable

_LATE_PAGES = ("data", "scenario", "check", "train", "train_results", "evaluate", "use", "export")
_PAUSE_MILLISECONDS = 50


def warm_up(session: Session) -> None:
    """One slice at a time, with the event loop running in between."""
    slices, timer = _slices(session), QTimer(session)

    def go_on() -> None:
        try:
            next(slices)
        except StopIteration:
            timer.stop()

    timer.timeout.connect(go_on)
    timer.start(_PAUSE_MILLISECONDS)


def _slices(session: Session) -> Iterator[None]:
    yield
    session.workers.submit(Lane.QUICK, "data.warm", lambda reply: None)
    table = RowsTable(session)
    yield
    table.show_all(1, {"names": ["a"], "cells": [["1"]], "row_numbers": [2]})
    yield
    _paint_and_drop(table)
    sys.setswitchinterval(0.0005)  # Each call from Qt into Python waits this long for a busy thread.
    importer = threading.Thread(target=_import_pages, name="modelbuilder-import", daemon=True)
    importer.start()
    while importer.is_alive():
        yield

    from modelbuilder.gui.charts.chart import Chart
    from modelbuilder.gui.pages.train_results import gap_figure

    chart = Chart()
    yield
    chart.show_figure(gap_figure([1.0, 0.1]))
    yield
    _paint_and_drop(chart)


def _paint_and_drop(widget: QWidget) -> None:
    widget.grab()
    widget.deleteLater()


def _import_pages() -> None:
    """A full collection over every module's objects would stall the window, now and at each later one."""
    gc.disable()
    try:
        for page in _LATE_PAGES:
            importlib.import_module(f"modelbuilder.gui.pages.{page}")
    finally:
        gc.freeze()
        gc.enable()

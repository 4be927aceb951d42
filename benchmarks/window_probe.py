"""The part of `window.py` that runs inside the real app: it clicks, and times what is then painted."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer

from modelbuilder import cli
from modelbuilder.gui import files, startup
from modelbuilder.gui.state import Step
from modelbuilder.gui.window import MainWindow

JOURNEY, FOLDER, LAUNCHED = sys.argv[1], Path(sys.argv[2]), float(sys.argv[3])
TICK_MILLISECONDS = 4
LOOKING_SECONDS = 2  # What a person spends on the start page before choosing a file.


class Probe(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.window, self.session = window, window.session
        self.figures: dict[str, float] = {}
        self.painted_at: float | None = None
        self._tick, self._longest = time.perf_counter(), 0.0
        timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer, interval=TICK_MILLISECONDS)
        timer.timeout.connect(self._ticked)
        timer.start()
        window.start_page.widget().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            watched.removeEventFilter(self)
            QTimer.singleShot(0, lambda: setattr(self, "painted_at", time.time()))
        return False

    def _ticked(self) -> None:
        now = time.perf_counter()
        self._tick, self._longest = now, max(self._longest, now - self._tick)

    def wait(self, condition: Callable[[], Any]) -> None:
        give_up = time.perf_counter() + 90
        while True:
            met, loop = condition(), QEventLoop()
            QTimer.singleShot(TICK_MILLISECONDS, loop.quit)
            loop.exec()  # Once more after the condition holds, so that it is also painted.
            if met:
                return
            assert time.perf_counter() < give_up, "it never happened"

    def settle(self) -> None:
        self.wait(lambda: self.session.workers.idle and not self.window.file.saving)

    def pause(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() > end)

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.figures[name] = time.perf_counter() - began

    @contextmanager
    def watched(self, name: str) -> Iterator[None]:
        self._tick, self._longest = time.perf_counter(), 0.0
        yield
        self.figures[f"longest stall: {name}"] = self._longest

    def visit(self, step: Step) -> Any:
        self.session.go_to(step)
        self.settle()
        return self.window.page

    def load(self, name: str, size: str) -> None:
        window = self.window
        self.pause(LOOKING_SECONDS)
        with self.watched(f"loading {size}"):
            with self.timed(f"first rows of {size} on screen"):
                window.commands.open_path(FOLDER / f"{name}.csv")
                self.wait(lambda: window.page.rows.isVisible() and window.page.rows.rows.count)
            self.settle()
            self.pause(1)

    def appear(self) -> None:
        assert self.painted_at
        self.figures["from launch to the painted window"] = self.painted_at - LAUNCHED
        with self.watched("on the start page, while the rest is imported"):
            self.pause(LOOKING_SECONDS)

    def long(self) -> None:
        self.load("long", "1,000,000 x 15")
        bar = self.window.page.rows.verticalScrollBar()
        with self.watched("dragging through 1,000,000 rows"):
            for step in range(101):
                bar.setValue(bar.maximum() * step // 100)
                self.pause(0.01)
            self.settle()

    def wide(self) -> None:
        self.load("wide", "2,000 x 5,001")
        editor = self.window.page.editor
        with self.watched("changing 1,111 of 5,001 columns"):
            self.window.page.tabs.setCurrentWidget(editor)
            self.settle()
            editor.table.search.setText("number4")
            editor.table.selectAll()
            self.settle()
            editor.role.activated.emit(1)
            self.settle()
        with self.watched("Scenario, Check and Train with 5,001 columns"):
            self.session.edit({"roles": {"label": "label"}}, "Choose what to predict")
            self.session.remember("advanced", True)
            for step in (Step.SCENARIO, Step.CHECK, Step.TRAIN):
                self.visit(step)

    def train(self) -> None:
        self.load("train", "10,000 x 15")
        with self.watched("Scenario, Check and Train, while the trainers warm up"):
            self.session.edit({"roles": {"label": "label"}, "training": {"seconds": 4}}, "Choose what to predict")
            for step in (Step.SCENARIO, Step.CHECK, Step.TRAIN):
                page = self.visit(step)
                self.pause(2)
        with self.watched("training"):
            with self.timed("from pressing Train to the first model on screen"):
                page.primary.click()
                self.wait(page.verdict.isVisible)
            self.wait(lambda: not self.window.training.busy)
        with self.watched("opening Evaluate and Use"):
            self.visit(Step.EVALUATE)
            page = self.visit(Step.USE)
        self.window.file.save_as(FOLDER / "train.mbproj", lambda: None)
        self.settle()
        files.choose_destination = lambda *_: FOLDER / "predictions.csv"
        with self.watched("the first seconds of scoring 1,000,000 rows"):
            page.take_drop(FOLDER / "long.csv")
            page.tab.start.click()
            self.pause(3)

    def open(self) -> None:
        self.pause(1)
        with self.timed("opening a trained project"):
            self.window.commands.open_project(FOLDER / "train.mbproj")
            self.wait(lambda: self.session.state.run)

    def travel(self) -> None:
        try:
            self.wait(lambda: self.painted_at)
            getattr(self, JOURNEY)()
            print(json.dumps(self.figures), flush=True)
        except Exception:
            sys.__excepthook__(*sys.exc_info())
            os._exit(1)
        self.window.file.close()
        self.window.close()


def open_probed(*args: Any, open_window: Callable[..., MainWindow] = startup.open_window) -> MainWindow:
    window = open_window(*args)
    QTimer.singleShot(0, Probe(window).travel)
    return window


if __name__ == "__main__":
    startup.open_window = open_probed
    del sys.argv[1:]
    cli.main()

"""Evaluate and Use: how soon try-it answers, charts with a million rows behind them, and memory while scoring.

    python benchmarks/use.py [try-it] [charts] [scoring] [--keep FOLDER] [--project FILE ...]

Try-it uses the given projects, or else trains one for 30 s on a made-up table. With --keep, a second run reuses the
tables and projects of the first.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import modelbuilder
from PySide6.QtCore import QEventLoop, QPoint, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox

from modelbuilder.gui import theme
from modelbuilder.gui.charts.chart import Chart
from modelbuilder.gui.state import Step
from modelbuilder.gui.window import MainWindow
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.client import Worker

MILLION = 1_000_000
KEYSTROKES = 40


def table(folder: Path, rows: int) -> Path:
    path = folder / f"table-{rows}.csv"
    if not path.exists():
        random = np.random.default_rng(rows)
        numbers = {f"x{index}": random.normal(size=rows).round(3) for index in range(5)}
        shop = random.integers(40, size=rows)
        price = 3 * numbers["x0"] + np.sin(2 * numbers["x1"]) + shop % 5 + random.normal(size=rows)
        labels = {"price": price.round(3), "dear": np.where(price + random.normal(size=rows) > 4, "yes", "no")}
        pd.DataFrame({**numbers, "shop": np.char.add("shop ", shop.astype(str)), **labels}).to_csv(path, index=False)
    return path


def trained(folder: Path, rows: int, label: str, **settings) -> Path:
    path = folder / f"{label}-{rows}.mbproj"
    if not path.exists():
        other = {"price": "dear", "dear": "price"}[label]
        source, columns = {"path": str(table(folder, rows))}, {other: {"role": "ignore"}}
        ProjectStore.create(path, Settings(source=source, roles={"label": label}, columns=columns, **settings)).close()
        with Worker() as worker:
            final = worker.run("training.train", project=path, started_at=time.time())
        if not final["ok"]:
            raise SystemExit(final["diagnostics"])
    return path


def wait(condition) -> float:
    """Runs the event loop until then, and returns its longest stall in ms."""
    loop, timer, beats = QEventLoop(), QTimer(interval=1), [time.perf_counter()]
    timer.timeout.connect(lambda: (beats.append(time.perf_counter()), condition() and loop.quit()))
    timer.start()
    loop.exec()
    return 1000 * np.diff(beats).max()


def timed(action) -> float:
    began = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - began)


def open_at(window: MainWindow, project: Path, step: Step):
    window.commands.open_project(project)
    wait(lambda: window.session.state.project == project and window.session.workers.idle)
    window.session.go_to(step)
    wait(lambda: window.session.workers.idle)
    return window.page


def try_it(window: MainWindow, project: Path) -> None:
    """From a keystroke in the real form until the new answer is painted, and then until its reasons are."""
    tab = open_at(window, project, Step.USE).tab
    wait(lambda: tab.answer.reasons.lines)
    editor = next(box.editor for box in tab.form.boxes.values() if not isinstance(box.editor, QComboBox))
    answers, reasons = [], []
    for stroke in range(KEYSTROKES):
        classes, causes = tab.answer.classes.lines, tab.answer.reasons.lines
        began = time.perf_counter()
        if stroke % 4 == 0:
            editor.selectAll()
        QTest.keyClick(editor, str(stroke % 9 + 1))
        wait(lambda before=classes: tab.answer.classes.lines is not before)
        tab.answer.repaint()
        answers.append(1000 * (time.perf_counter() - began))
        if stroke % 4 == 3:
            wait(lambda before=causes: tab.answer.reasons.lines is not before)
            reasons.append(1000 * (time.perf_counter() - began))
    run = window.session.state.run
    print(
        f"try-it, {project.stem} ({run.model().name}, {len(run.columns)} inputs): answer median "
        f"{np.median(answers):.0f} ms, worst {max(answers):.0f} ms; reasons after {np.median(reasons):.0f} ms"
    )


def sweep(chart: Chart) -> float:
    """The slowest frame, in ms, while the pointer crosses the chart."""

    def frame(share: float) -> None:
        QTest.mouseMove(chart.window().windowHandle(), chart.mapTo(chart.window(), place(share)))
        chart.repaint()

    def place(share: float) -> QPoint:
        return QPoint(round(chart.width() * share), round(chart.height() * (1 - share)))

    return max(timed(lambda share=share: frame(share)) for share in np.linspace(0.2, 0.8, 15))


def charts(window: MainWindow, project: Path) -> None:
    page, shown = open_at(window, project, Step.EVALUATE), lambda: page.tab.view
    for kind in page.kinds[2:]:
        began = time.perf_counter()
        stall = max(timed(lambda kind=kind: page.show_view(kind.name)), wait(shown))
        ready = time.perf_counter() - began
        stall = max(stall, timed(QApplication.processEvents))
        frame = max(map(sweep, page.tab.charts), default=0)
        rows = page.tab.view.note.partition("From ")[2].split()[0]
        print(
            f"{kind.name:17} {rows:>9} rows: ready in {ready:.2f} s, longest stall {stall:.0f} ms, frame {frame:.0f} ms"
        )
    page.show_view("summary")


def scoring(folder: Path, project: Path) -> None:
    for ending, sizes in (("csv", (100_000, 300_000, MILLION)), ("parquet", (100_000, MILLION))):
        for rows in sizes:
            done = modelbuilder("predict", project, table(folder, rows), "--out", folder / f"out.{ending}", "--force")
            print(f"scoring {rows:>9,} rows to {ending}: {done.wall:.1f} s, {done.peak_mb:.0f} MB in all processes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["try-it", "charts", "scoring"])
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--project", type=Path, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        os.environ["MODELBUILDER_HOME"] = str(Path(temporary, "home"))
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        # Two folds hold every row out, so that all of the million are behind the charts.
        every_row = {"method": "cross-validation", "folds": 2}
        large = {"validation": every_row, "training": {"trainers": ["sdca"], "max_trials": 1, "seconds": 600}}
        application = QApplication([])
        theme.apply_theme("light")
        window = MainWindow()
        window.resize(1280, 720)
        window.show()
        if "try-it" in options.parts:
            for project in options.project or [trained(folder, 20_000, "price", training={"seconds": 30})]:
                try_it(window, project.resolve())
        if "charts" in options.parts:
            for label in ("price", "dear"):
                charts(window, trained(folder, MILLION, label, **large))
        window.close()
        wait(lambda: not window.isVisible())
        application.quit()
        if "scoring" in options.parts:
            scoring(folder, trained(folder, MILLION, "price", **large))


if __name__ == "__main__":
    main()

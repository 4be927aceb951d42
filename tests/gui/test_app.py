import os
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from modelbuilder.gui.app import missing_display
from modelbuilder.project.store import ProjectStore
from tests.faults.inject import Fault, Faults, wait_until
from tests.support import found

ROOT = Path(__file__).parents[2]
HEAVY = {"pandas", "pyarrow", "sklearn", "scipy", "numba", "lightgbm", "torch", "transformers", "onnx", "onnxruntime"}
REAL_APP = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from modelbuilder.gui import app, startup
from modelbuilder.gui.state import Step
from tests.gui.driver import Wizard

def visit_every_page(application, wizard):
    try:
        application.sendEvent(application, QFileOpenEvent(sys.argv[2]))  # A double click, on macOS.
        wizard.wait(lambda: wizard.state.run)
        for step in Step:
            wizard.go_to(step)
            wizard.settle()
            print(type(wizard.page).__name__, *(card.code for card in wizard.cards()))
        print(*{name.partition(".")[0] for name in sys.modules})
    finally:
        wizard.window.close()

def train(application, wizard):
    wizard.wait(lambda: wizard.state.run)
    wizard.session.edit({"training": {"max_trials": 2, "cores": 1}}, "Two trials")
    wizard.window.training.start()

def open_window(application, project, real=startup.open_window):
    window = real(application, project)
    QTimer.singleShot(0, lambda: globals()[sys.argv[1]](application, Wizard(window)))
    return window

startup.open_window = open_window
sys.exit(app.main(sys.argv[2] if sys.argv[1] == "train" else None))
"""


def python(*args, **variables):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in unset} | variables
    command = [sys.executable, *args]
    return subprocess.Popen(command, env=environment, stdout=PIPE, stderr=PIPE, encoding="utf-8", cwd=ROOT)


def finish(process):
    try:
        out, errors = process.communicate(timeout=200)
    finally:
        process.kill()
    return process.returncode, out, errors


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("variables", [{}, {"QT_QPA_PLATFORM": "a-plugin-that-cannot-load"}])
def test_without_a_display_it_points_to_the_command_line(variables):
    status, _, errors = finish(python("-m", "modelbuilder", **variables))
    assert status == 1 and "Traceback" not in errors
    assert "no-display" in errors and "modelbuilder --help" in " ".join(errors.split())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_either_kind_of_session_is_a_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert found([missing_display()], "no-display")
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    assert missing_display() is None


def test_the_real_app_shows_every_page_and_loads_nothing_heavy(trained):
    status, out, errors = finish(python("-c", REAL_APP, "visit_every_page", trained, QT_QPA_PLATFORM="offscreen"))
    assert (status, errors) == (0, "")
    *pages, modules = out.splitlines()
    assert len(pages) == 7 and "internal-error" not in out
    assert "pyqtgraph" in modules.split() and HEAVY.isdisjoint(modules.split())


@pytest.mark.skipif(sys.platform == "win32", reason="there one process cannot send Ctrl-C to just one other")
def test_ctrl_c_mid_run_keeps_the_finished_trials_and_leaves_no_process(trained, tmp_path):
    with Faults(tmp_path, Fault("hang", "sdca", after=1)) as faults:
        process = python("-c", REAL_APP, "train", trained, QT_QPA_PLATFORM="offscreen")
        wait_until(lambda: process.poll() is not None or (faults.fired() and faults.finished_trials()))
        process.send_signal(signal.SIGINT)
        assert finish(process) == (130, "", "")
    with ProjectStore.open(trained) as project:
        run = project.run()
        assert (run.id, run.status) == (3, "stopped") and run.trial(1).has_weights and run.model()

import os
import subprocess
import sys

import pytest

from modelbuilder.gui.app import missing_display
from tests.support import found

HEAVY = {"pandas", "pyarrow", "sklearn", "scipy", "numba", "lightgbm", "torch", "transformers", "onnx", "onnxruntime"}
VISIT_EVERY_PAGE = """
import sys
from PySide6.QtCore import QTimer
from modelbuilder.gui import app, startup
from modelbuilder.gui.state import Step
from tests.gui.driver import Wizard

def visit(wizard):
    try:
        wizard.wait(lambda: wizard.state.run)
        for step in Step:
            wizard.go_to(step)
            wizard.settle()
            print(type(wizard.page).__name__, *(card.code for card in wizard.cards()))
        print(*{name.partition(".")[0] for name in sys.modules})
    finally:
        wizard.window.close()

def open_window(*args, real=startup.open_window):
    window = real(*args)
    QTimer.singleShot(0, lambda: visit(Wizard(window)))
    return window

startup.open_window = open_window
sys.exit(app.main(sys.argv[1]))
"""


def python(*args, **variables):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in unset} | variables
    return subprocess.run([sys.executable, *args], env=environment, capture_output=True, encoding="utf-8", timeout=200)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("variables", [{}, {"QT_QPA_PLATFORM": "a-plugin-that-cannot-load"}])
def test_without_a_display_it_points_to_the_command_line(variables):
    ended = python("-m", "modelbuilder", **variables)
    assert ended.returncode == 1 and "Traceback" not in ended.stderr
    assert "no-display" in ended.stderr and "modelbuilder --help" in " ".join(ended.stderr.split())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_either_kind_of_session_is_a_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert found([missing_display()], "no-display")
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    assert missing_display() is None


def test_the_real_app_shows_every_page_and_loads_nothing_heavy(trained, pytestconfig):
    ended = python("-c", VISIT_EVERY_PAGE, trained, QT_QPA_PLATFORM="offscreen", PYTHONPATH=str(pytestconfig.rootpath))
    assert (ended.returncode, ended.stderr) == (0, "")
    *pages, modules = ended.stdout.splitlines()
    assert len(pages) == 7 and "internal-error" not in ended.stdout
    assert "pyqtgraph" in modules.split() and HEAVY.isdisjoint(modules.split())

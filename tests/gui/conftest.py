import shutil
import threading
import time
from pathlib import Path

import psutil
import pytest
import shiboken6
from PySide6.QtWidgets import QApplication

from modelbuilder.gui import files, theme
from modelbuilder.gui.state import Step
from modelbuilder.gui.window import MainWindow
from modelbuilder.locations import resource
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.worker.client import Worker
from tests.analysis.trained import copy_of
from tests.gui.driver import QUICKLY, Wizard, spin


@pytest.fixture
def open_window(qapp, qtbot, tmp_path, monkeypatch):
    """Opens windows that share a profile of their own. The test fails if they leave a widget or a process behind."""
    monkeypatch.setenv("MODELBUILDER_HOME", str(tmp_path / "home"))
    theme.apply_theme("light")
    widgets, processes = set(QApplication.topLevelWidgets()), set(psutil.Process().children(recursive=True))
    threads = set(threading.enumerate())
    opened = []

    def open_one(size=(1280, 720)):
        opened.append(MainWindow())
        if size:
            opened[-1].resize(*size)
        opened[-1].show()
        return Wizard(opened[-1], threads)

    yield open_one
    for window in filter(shiboken6.isValid, opened):
        window.session.workers.close()
        window.file.release()
        window.deleteLater()
    spin()
    for thread in set(threading.enumerate()) - threads:
        thread.join(20)
    assert set(psutil.Process().children(recursive=True)) <= processes
    assert [each for each in QApplication.topLevelWidgets() if each not in widgets and each.isVisible()] == []
    assert [each for each in QApplication.allWidgets() if _ours(each) and each.window() not in widgets] == []


def _ours(widget):
    return type(widget).__module__.startswith("modelbuilder")


@pytest.fixture
def wizard(open_window):
    return open_window()


@pytest.fixture
def pick(monkeypatch):
    """`pick(path)` is the answer to the next file picker, which is the platform's and cannot be clicked."""
    answers = []
    for picker in ("choose_file", "choose_folder", "choose_destination"):
        monkeypatch.setattr(files, picker, lambda *args: answers.pop(0))
    return answers.append


@pytest.fixture
def opened(wizard, tmp_path, tmp_path_factory):
    def open_at_evaluate(name, without_data=False):
        path = copy_of(name, tmp_path, tmp_path_factory)
        if without_data:
            (path.parent / "data.csv").unlink()
        wizard.window.commands.open_project(path)
        wizard.wait(lambda: wizard.state.step is Step.EVALUATE)
        wizard.settle()
        return wizard.page

    return open_at_evaluate


@pytest.fixture
def penguins(tmp_path):
    return Path(shutil.copy(resource("samples", "penguins.csv"), tmp_path))


@pytest.fixture(scope="session")
def trained_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    source = Source(path=shutil.copy(resource("samples", "penguins.csv"), folder))
    project = folder / "birds.mbproj"
    with Worker() as worker:
        for label in ("species", "body_mass_g"):
            settings = Settings(source=source, roles={"label": label}).patched({"training": QUICKLY})
            job, path = ("projects.save", "project") if project.exists() else ("projects.create", "path")
            assert worker.run(job, settings=settings, **{path: project})["ok"]
            assert worker.run("training.train", project=project, started_at=time.time())["ok"]
    return folder


@pytest.fixture
def trained(trained_folder, tmp_path):
    """A project with two runs, beside its data."""
    return shutil.copytree(trained_folder, tmp_path / "trained") / "birds.mbproj"

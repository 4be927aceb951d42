import gc
import json
import os
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from modelbuilder.diagnostics.catalogue import entries
from modelbuilder.worker.loading import loading
from tests.diagnostics.raised import EveryDiagnosticIsRaised

HUB_VARIABLES = ("HF_HUB_CACHE", "HF_ASSETS_CACHE", "HF_HUB_OFFLINE")

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# No test downloads a model, or finds one that is cached, unless it sets up a hub or takes the fixture `real_hub`.
os.environ.setdefault("TESTS_REAL_HUB", json.dumps({name: os.environ.get(name) for name in HUB_VARIABLES}))
_HUB_HOME = tempfile.TemporaryDirectory(prefix="hub-")
os.environ |= dict(zip(HUB_VARIABLES, (f"{_HUB_HOME.name}/hub", f"{_HUB_HOME.name}/assets", "1"), strict=True))
signal.signal(signal.SIGINT, signal.default_int_handler)  # A job started in the background inherits Ctrl-C ignored.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_configure(config):
    config.pluginmanager.register(EveryDiagnosticIsRaised(entries(), Path(__file__).resolve().parent))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with loading():
        return (yield)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from tests.scheduling import ByFileOrFolder

    return ByFileOrFolder(config, log) if config.getoption("dist") == "loadfile" else None


@pytest.fixture(autouse=True)
def garbage_stays_on_the_windows_thread(request):
    """As in the app. Nothing of the test has aged when it ends, so the quickest collection finds all of its garbage."""
    if "qapp" not in request.fixturenames:
        yield
        return
    gc.disable()
    yield
    gc.collect(0)
    gc.enable()


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keeps logs, recent projects and recovery files out of the real profile."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MODELBUILDER_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture
def real_hub(monkeypatch):
    """Gives the processes that a test starts the machine's own hub and cache."""
    for name, value in json.loads(os.environ["TESTS_REAL_HUB"]).items():
        monkeypatch.delenv(name) if value is None else monkeypatch.setenv(name, value)

import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from modelbuilder.diagnostics.catalogue import entries
from tests.diagnostics.raised import EveryDiagnosticIsRaised

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
signal.signal(signal.SIGINT, signal.default_int_handler)  # A job started in the background inherits Ctrl-C ignored.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_configure(config):
    config.pluginmanager.register(EveryDiagnosticIsRaised(entries(), Path(__file__).resolve().parent))


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keeps logs, recent projects and recovery files out of the real profile."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MODELBUILDER_HOME", str(tmp_path_factory.mktemp("home")))
        yield

import pytest

from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace
from tests.analysis.trained import copy_of


@pytest.fixture
def project(tmp_path, tmp_path_factory):
    return lambda name: copy_of(name, tmp_path, tmp_path_factory)


@pytest.fixture
def events():
    return []


@pytest.fixture
def job(tmp_path, events):
    return Job(1, events.append, Workspace(tmp_path / "workspace"))

import shutil
from types import SimpleNamespace

import pytest

from tests.cli import command


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """One regression project, with what its training printed. Not to be changed."""
    folder = tmp_path_factory.mktemp("trained")
    data, project = command.write_table(folder / "homes.csv", command.homes()), folder / "homes.mbproj"
    words = ("train", data, "--label", "price", "--out", project, "--trainers", "sdca", "--max-trials", 2)
    out, err = command.finish(command.start(*words))
    return SimpleNamespace(folder=folder, data=data, project=project, out=out, err=err)


@pytest.fixture
def here(trained, tmp_path, monkeypatch):
    """The current folder, holding copies of homes.csv and homes.mbproj."""
    shutil.copytree(trained.folder, tmp_path / "here")
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"

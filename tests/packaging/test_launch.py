"""The launcher in a throw-away checkout. Scripts that only record their calls stand in for pip and apt-get."""

import importlib.util
import io
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are shell scripts")


class Checkout:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "calls"
        shutil.copytree(ROOT / "packaging", folder / "packaging")
        shutil.copy(ROOT / "pyproject.toml", folder)
        self.stand_in(
            ".venv/bin/python", 'case "$*" in *"pip show"*) exit 1;; *pip*) echo pip;; -P*) echo "$@"; exit 3;; esac'
        )

    def stand_in(self, name, body=""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\necho "{path.name} $*" >> "{self.log}"\n{body}\n', encoding="utf-8")
        path.chmod(0o755)

    def launch(self, *arguments):
        command = [sys.executable, self.folder / "packaging" / "launch.py", *arguments]
        return subprocess.run(command, env={"PATH": str(self.folder / "bin")}, capture_output=True, encoding="utf-8")

    def calls(self, word):
        """Those since the last look that hold the word."""
        lines = self.log.read_text(encoding="utf-8").splitlines() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return [line for line in lines if word in line]


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "a clone")


@pytest.fixture
def launcher(checkout, monkeypatch):
    checkout.stand_in("bin/apt-get")
    checkout.stand_in("bin/sudo", '"$@"')
    monkeypatch.setenv("PATH", str(checkout.folder / "bin"))
    monkeypatch.delenv("CI", raising=False)
    spec = importlib.util.spec_from_file_location("launch", checkout.folder / "packaging" / "launch.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_it_installs_once_and_leaves_output_and_status_to_the_command(checkout):
    done = checkout.launch("show", "a.mbproj", "--json")
    assert (done.stdout, done.returncode) == ("-P -m modelbuilder show a.mbproj --json\n", 3)
    assert len(checkout.calls("pins.txt --editable")) == 1
    checkout.launch()
    assert checkout.calls("python") == ["python -P -m modelbuilder"]


def test_the_tests_add_their_libraries_and_new_pins_install_again(checkout):
    checkout.launch("--setup")
    assert not checkout.calls("pytest-qt")
    assert checkout.launch("--test", "-x").stdout == "-P -m pytest -x\n"
    assert ["--editable" in call for call in checkout.calls("pytest-qt")] == [False]
    (checkout.folder / "packaging" / "pins.txt").write_text("torch==9.9\n", encoding="utf-8")
    checkout.launch("--setup")
    assert checkout.calls("--editable")


def test_torch_comes_without_cuda_unless_there_is_a_card(checkout):
    checkout.launch("--setup")
    assert len(checkout.calls("+cpu")) == 1
    checkout.stand_in("bin/nvidia-smi")
    checkout.launch("--setup", "bundle")
    assert not checkout.calls("+cpu")


def test_a_failed_installation_is_said_plainly_and_tried_again(checkout):
    checkout.stand_in(".venv/bin/python", 'case "$*" in *"pip install"*) exit 1;; esac')
    for _ in range(2):
        done = checkout.launch()
        assert done.returncode == 1
        assert done.stderr.endswith("then run this again.\n")
        assert checkout.calls("--editable")


@pytest.mark.parametrize(
    ("ci", "typed", "installs"), [("true", None, True), ("", "y\n", True), ("", "\n", False), ("", None, False)]
)
def test_missing_libraries_are_named_and_offered(launcher, checkout, monkeypatch, capfd, ci, typed, installs):
    terminal = io.StringIO(typed)
    terminal.isatty = lambda: typed is not None
    monkeypatch.setattr(sys, "stdin", terminal)
    monkeypatch.setenv("CI", ci)
    launcher.offer_system_libraries({"libc.so.6": "libc6", "libabsent.so.0": "libabsent0"})
    assert "missing: libabsent.so.0\n" in capfd.readouterr().err
    assert ("apt-get install -y --no-install-recommends libabsent0" in checkout.calls("apt-get")) == installs


def test_every_library_that_the_launcher_installs_is_pinned():
    def names(requirements):
        return {re.match(r"[\w.-]*", each)[0].lower().replace("_", "-") for each in requirements}

    description = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    groups = [description["dependency-groups"][name] for name in ("test", "lint", "bundle")]
    wanted = names(description["project"]["dependencies"]).union(*map(names, groups))
    assert not wanted - names((ROOT / "packaging" / "pins.txt").read_text(encoding="utf-8").splitlines())

"""The check that every diagnostic is raised, tried on small suites with a catalogue of one code."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CONFTEST = """
from pathlib import Path
from modelbuilder.diagnostics.catalogue import entries
from tests.diagnostics.raised import EveryDiagnosticIsRaised

def pytest_configure(config):
    catalogue = {"project-damaged": entries()["project-damaged"]}
    config.pluginmanager.register(EveryDiagnosticIsRaised(catalogue, Path(__file__).resolve().parent))
"""
HEADER = """
import pytest, modelbuilder
from modelbuilder.diagnostics.catalogue import entries
from tests.cli.command import run
from tests.golden.surface import FORMAT_1
from tests.support import found, refused

def test_other():
    assert "project-damaged" in entries()
"""
IN_THIS_PROCESS = """
def test_foreign(tmp_path):
    (tmp_path / "a").write_text("notes")
    with refused("project-damaged"):
        modelbuilder.load(tmp_path / "a")
"""
IN_ANOTHER_PROCESS = """
def test_cut_short(tmp_path):
    (tmp_path / "a").write_bytes((FORMAT_1 / "regression.mbproj").read_bytes()[:9000])
    found(run("show", tmp_path / "a", status=1)["diagnostics"], "project-damaged")
"""
BY_HAND = """
def test_by_hand():
    for entry in entries()["project-damaged"]:
        found([entry(**entry.example).to_json()], "project-damaged")
        with refused("project-damaged"):
            raise entry.error(**entry.example)
"""


@pytest.fixture
def suite(tmp_path):
    def run(tests, *options):
        folder = tmp_path / "test_suite"  # pytest loads the conftest.py of a folder with such a name at once.
        folder.mkdir()
        (folder / "conftest.py").write_text(CONFTEST, encoding="utf-8")
        (folder / "test_it.py").write_text(HEADER + tests, encoding="utf-8")
        variables = {"PYTHONPATH": str(Path(__file__).resolve().parents[2]), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, "-m", "pytest", *options]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, encoding="utf-8")
        assert " passed" in done.stdout and " failed" not in done.stdout, done.stdout + done.stderr
        return done.returncode, [line for line in done.stdout.splitlines() if line.startswith("project-damaged: ")]

    return run


def test_wordings_are_gathered_from_all_workers(suite):
    assert suite(IN_THIS_PROCESS + IN_ANOTHER_PROCESS, "-p", "xdist.plugin", "-n", "2") == (0, [])


def test_a_wording_that_was_not_raised_fails_the_run(suite):
    status, [gap] = suite(IN_THIS_PROCESS, "-p", "xdist.plugin", "-n", "1")
    assert status == 1 and 'never raised: "{path}" is damaged' in gap


def test_what_a_test_fills_in_by_hand_does_not_count(suite):
    status, gaps = suite(BY_HAND)
    assert status == 1 and len(gaps) == 3


def test_a_code_that_is_raised_must_also_be_asserted(suite):
    status, gaps = suite(IN_THIS_PROCESS.replace('refused("project-damaged")', "pytest.raises(modelbuilder.Error)"))
    assert status == 1 and len(gaps) == 2 and "never matched" in gaps[-1]


@pytest.mark.parametrize("options", [("test_suite/test_it.py",), ("-k", "other")])
def test_a_part_of_the_suite_is_not_judged(suite, options):
    assert suite("", *options) == (0, [])


def test_a_skipped_test_excuses_the_code_that_it_names(suite):
    status, gaps = suite(f'@pytest.mark.skip(reason="not here"){IN_THIS_PROCESS}')
    assert status == 0 and gaps and all("excused" in gap for gap in gaps)

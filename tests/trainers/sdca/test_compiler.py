"""The kernel cache. A small kernel stands in for the real ones, which take seconds to compile."""

import os
import runpy
import subprocess
import sys

import pytest
from numba import config

SCRIPT = """
from modelbuilder.trainers.sdca.compiler import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""


@pytest.fixture
def script(tmp_path, monkeypatch):
    config.reload_config()  # Or else a first compilation could undo what follows.
    cache = {"CACHE_DIR": str(tmp_path / "cache"), "CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    for name, value in cache.items():
        monkeypatch.setattr(config, name, value)
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    return tmp_path / "script.py"


@pytest.fixture
def start(script, capsys):
    def result_and_cache_hits():
        runpy.run_path(str(script), run_name="__main__")
        return capsys.readouterr().out.split()

    return result_and_cache_hits


def test_a_damaged_cache_costs_one_compilation(start, script, tmp_path):
    assert start() == ["42", "0"]
    for pattern in ("*.nbi", "*.nbc"):
        (damaged,) = (tmp_path / "cache").rglob(pattern)
        damaged.write_bytes(damaged.read_bytes()[:40])
        assert start() == ["42", "0"]
    # In a new process, which must load it without numba's compiler.
    variables = os.environ | {"NUMBA_CACHE_DIR": config.CACHE_DIR}
    assert subprocess.check_output([sys.executable, script], env=variables, text=True).split() == ["42", "1"]


def test_kernels_run_with_nowhere_to_cache_them(start, tmp_path):
    (tmp_path / "cache").write_bytes(b"a file, so that not even root can make the folder")
    assert start() == ["42", "0"]
    assert not list(tmp_path.rglob("*.nbi"))

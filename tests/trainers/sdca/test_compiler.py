"""The kernel cache, in new processes. A small kernel stands in for the real ones, which take seconds to compile."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
from modelbuilder.trainers.sdca.compiler import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}

    def result_and_cache_hits():
        output = subprocess.check_output([sys.executable, tmp_path / "script.py"], env=os.environ | cache)
        return tuple(map(int, output.split()))

    return result_and_cache_hits


def test_a_damaged_cache_costs_one_compilation(start, tmp_path):
    assert start() == (42, 0)
    for pattern in ("*.nbi", "*.nbc"):
        (damaged,) = (tmp_path / "cache").rglob(pattern)
        damaged.write_bytes(damaged.read_bytes()[:40])
        assert start() == (42, 0)
    assert start() == (42, 1)


def test_kernels_run_with_nowhere_to_cache_them(start, tmp_path):
    (tmp_path / "cache").write_bytes(b"a file, so that not even root can make the folder")
    assert start() == (42, 0)

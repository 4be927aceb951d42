"""Golden tests: what the documented surface gives, compared with the files in `expected`.

They use only the command line, the public Python names and the files that those write, so they hold however the
code is arranged. After a change that is meant, remake the files and read the difference:

    GOLDEN=remake python -m pytest tests/golden

`-k quick` runs a few that cross most of the product. `GOLDEN=exact` holds fresh training to the tight tolerance too,
which is for the machine that recorded it.
"""

import json
import os
import re
from pathlib import Path

import pytest

from tests.golden.comparison import differences, readable_json

ROOT = Path(__file__).resolve().parents[2]
EXPECTED = Path(__file__).with_name("expected")
MODE = os.environ.get("GOLDEN")
STORED_TOLERANCE = 2e-5  # Numbers from stored weights differ between processors only by float32's rounding.
TRAINED_TOLERANCE = 0.02
# The layout of `settings`, which a fix's `patch` follows, is not documented. The rest differ from run to run.
UNPINNED = {"settings", "patch", "log", "started", "seconds", "bytes", "bytes_before", "largest_difference"}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """Work in an empty folder, with a wide screen and this checkout's code."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "500")
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return tmp_path


@pytest.fixture
def golden(here):
    """Give a function that compares a JSON value, or a text, with a file."""

    def portable(value):
        if isinstance(value, dict):
            return {key: "..." if key in UNPINNED else portable(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [portable(each) for each in value]
        if isinstance(value, str):
            value = value.replace(f"{here}{os.sep}", "./")
            value = re.sub(rf"{re.escape(os.environ['MODELBUILDER_HOME'])}[^\s\"]*", "(in the profile)", value)
            return re.sub(r"(Model Builder|modelbuilder) \d+\.\d+\.\d+", r"\1 (version)", value)
        return float(f"{value:.8g}") if isinstance(value, float) else value

    def compare(name, value, *, freshly_trained=False):
        path, is_json = EXPECTED / name, name.endswith(".json")
        actual = portable(value) if is_json else [line.rstrip() for line in portable(value).strip("\n").splitlines()]
        problems = [f"{name} has not been recorded"]
        if path.exists():
            text = path.read_text(encoding="utf-8")
            tolerance = TRAINED_TOLERANCE if freshly_trained and MODE != "exact" else STORED_TOLERANCE
            problems = list(differences(json.loads(text) if is_json else text.splitlines(), actual, tolerance, name))
        if problems and MODE == "remake":
            path.parent.mkdir(parents=True, exist_ok=True)
            text = readable_json(actual) if is_json else "\n".join(actual)
            path.write_text(f"{text}\n", encoding="utf-8", newline="\n")
        elif problems:
            advice = "If this change is meant, run: GOLDEN=remake python -m pytest tests/golden"
            pytest.fail("\n".join([*problems[:20], advice]), pytrace=False)

    return compare

import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from modelbuilder import __version__
from modelbuilder.cli.commands import COMMANDS
from modelbuilder.cli.parser import build_parser
from modelbuilder.diagnostics.catalogue import entries
from modelbuilder.scenarios.registry import SCENARIOS
from tests.cli import command
from tests.faults.inject import Fault, Faults
from tests.support import found

TRAIN = ("train", "a.csv", "--label", "x", "--out", "p.mbproj")


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (("trian", "a.csv"), "wrong-usage", "train"),
        (("report", "p.mbproj"), "wrong-usage", "--out"),
        (("train", "a.csv"), "wrong-usage", "--label and --out"),
        ((*TRAIN, "--longer"), "wrong-usage", "--longer"),
        ((*TRAIN, "--time", "nan"), "setting-invalid", "the time"),
        ((*TRAIN, "--trainers", "sdca,forest"), "setting-invalid", "forest"),
    ],
)
def test_wrong_usage_gives_one_object_and_status_2(words, code, said):
    assert said in found(command.run(*words, status=2)["diagnostics"], code).message


def test_version_and_help():
    assert command.screen("--version") == f"modelbuilder {__version__}\n"
    assert "--max-trials" in command.screen("train", "--help")


def test_the_parser_the_commands_and_the_api_agree():
    parser, names = build_parser()
    assert set(names) - {"runs"} <= COMMANDS.keys()
    assert vars(parser.parse_args(TRAIN)).keys() >= {
        name for each in SCENARIOS.values() for name in each.setting_options
    }


def test_explain():
    assert [each["code"] for each in command.run("explain")["codes"]] == list(entries())
    assert entries()["trainer-hung"][0].explanation in command.screen("explain", "trainer-hung")
    assert '"label-missing"' in command.screen("explain", "label-mising", status=1)


def test_a_closed_pipe_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    process = command.start("explain", stdout=writing)
    os.close(writing)
    assert command.finish(process)[1] == ""


def test_without_a_display_the_wizard_points_to_the_command_line(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    if sys.platform != "linux":
        pytest.skip("only Linux can be without a display")
    assert "--help" in command.screen("some.mbproj", status=1)


def test_a_terminal_gets_a_progress_bar_and_stdout_stays_json(here, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    process = command.start("train", "homes.mbproj", "--max-trials", 1, "--json", stderr=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    assert command.answer_of(process)["run"] == 2
    assert "━".encode() in shown
    assert b"rmse" in shown


def test_doctor_says_what_is_broken_and_what_works(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no models"))
    broken = [Fault("missing-library", trainer, "import") for trainer in ("network", "encoder")]
    (tmp_path / "a file").touch()
    monkeypatch.setenv("MODELBUILDER_HOME", str(tmp_path / "a file"))
    faults = Faults(tmp_path, *broken)
    with faults:
        answer = command.run("doctor", status=1)
        (stand_in,) = faults.temporary.glob("modelbuilder-state-*")  # It keeps the logs, so it is meant to stay.
        shutil.rmtree(stand_in)
    failed = [each["name"] for each in answer["checks"] if not each["ok"]]
    assert failed == ["Trainer: network", "Trainer: encoder", "Logs and recovery"]
    assert {"Trainer: sdca", "GPU", "Model cache", "Temporary folder"} < {each["name"] for each in answer["checks"]}
    assert "torch" in found(answer["diagnostics"], "trainer-unavailable").help
    assert "MODELBUILDER_HOME" in found(answer["diagnostics"], "check-failed").help


@pytest.mark.parametrize(
    ("statement", "absent"),
    [
        ("import modelbuilder", "pydantic numpy"),
        ("import modelbuilder.cli", "pydantic rich psutil"),
        ("from modelbuilder import train, load, Error; import modelbuilder.cli.views", "numpy pandas PySide6"),
    ],
)
def test_imports_stay_light(statement, absent):
    script = f"{statement}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, encoding="utf-8")
    assert "modelbuilder" in loaded.stdout.split()
    assert not set(absent.split()) & set(loaded.stdout.split())

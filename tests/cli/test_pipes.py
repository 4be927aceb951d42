import os
import subprocess
import sys
import threading

import pytest

from modelbuilder.data.reading.sources import source_type
from modelbuilder.project.source import Source
from modelbuilder.worker.pipes import is_piped, saved_pipe
from modelbuilder.worker.workspace import Workspace
from tests.cli import command
from tests.support import refused

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such paths")


def test_a_project_keeps_piped_data_and_scores_a_pipe(tmp_path):
    command.write_table(tmp_path / "homes.csv", command.homes())
    script = """set -e
    "$@" train /dev/stdin --label price --out p.mbproj --trainers sdca --max-trials 1 --ignore city < homes.csv
    mv homes.csv moved
    "$@" predict p.mbproj <(head -5 moved | gzip)"""
    subprocess.run(["bash", "-c", script, "bash", *command.COMMAND], cwd=tmp_path, check=True, capture_output=True)
    assert len(command.read_table(tmp_path / "predictions.csv")) == 4
    assert not [each for each in command.run("show", tmp_path / "p.mbproj")["diagnostics"] if "data-" in each["code"]]


def test_a_named_pipe_is_saved_first_and_never_opened_by_a_reader(tmp_path):
    os.mkfifo(pipe := tmp_path / "rows.csv")
    with refused("file-unreadable"):
        source_type(Source(path=str(pipe)))
    threading.Thread(target=pipe.write_bytes, args=(b"a,b\n" * 99_999,), daemon=True).start()
    copy = tmp_path / saved_pipe(str(pipe), Workspace(tmp_path / "workspace"))
    assert (is_piped(pipe), is_piped(copy), copy.read_bytes()) == (True, False, b"a,b\n" * 99_999)
    with refused("file-unreadable"):
        saved_pipe("/dev/fd/987", Workspace(tmp_path / "workspace"))


def test_an_empty_pipe_goes_by_the_name_that_was_given(tmp_path):
    with open(os.devnull, "rb") as nothing, refused("file-empty") as caught:  # noqa: PTH123
        saved_pipe(f"/dev/fd/{nothing.fileno()}", Workspace(tmp_path / "workspace"))
    assert "/dev/fd/" in caught[0].message


def test_a_pipe_that_goes_on_and_on_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("modelbuilder.worker.pipes._MOST_BYTES", 1000)
    (tmp_path / "rows").write_text("1,2\n" * 1000)
    with (tmp_path / "rows").open() as file, refused("limit-exceeded"):
        saved_pipe(f"/dev/fd/{file.fileno()}", Workspace(tmp_path / "work"))

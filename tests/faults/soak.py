"""The full matrix of faults, and 100 random kills. It takes too long for CI: run `pytest tests/faults/soak.py`."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time

import psutil
import pytest

from modelbuilder.scenarios.registry import SCENARIOS
from tests.cli import command
from tests.faults.inject import Fault, wait_until
from tests.faults.trial_run import FaultyRun, statuses
from tests.support import found
from tests.tiny_encoder import tiny_encoder

CODES = {
    **dict.fromkeys(("segfault", "abort", "kill"), "trainer-crashed"),
    **dict.fromkeys(("freeze", "hang"), "trainer-hung"),
    "swell": "out-of-memory",
    "nan": "training-diverged",
    "bug": "internal-error",
}
MATRIX = [(kind, at) for kind in ("segfault", "abort", "kill") for at in ("import", "fit", "save")] + [
    ("freeze", "import"),
    *((kind, "fit") for kind in ("freeze", "hang", "swell", "nan", "bug")),
]
BUDGET = 8


def rows_for(trainer):
    return command.messages() if trainer == "encoder" else command.homes()


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return "--encoder", tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.mark.parametrize(("kind", "at"), MATRIX)
@pytest.mark.parametrize("trainer", SCENARIOS["regression"].trainers)
def test_one_fault_costs_one_trial(tmp_path, encoder, trainer, kind, at):
    with FaultyRun(tmp_path, Fault(kind, trainer, at), rows=rows_for(trainer)) as run:
        answer = run.train("--max-trials", 1, "--time", 200, "--memory-limit", 1200, *encoder, trainers=trainer)
        found(answer["diagnostics"], CODES[kind])
        assert statuses(answer, trainer)[-1] == "done"


@pytest.mark.parametrize(("kind", "code"), [("missing-library", "trainer-unavailable"), ("abort", "trainer-crashed")])
@pytest.mark.parametrize("trainer", SCENARIOS["regression"].trainers)
def test_the_run_goes_on_without_a_trainer(tmp_path, encoder, trainer, kind, code):
    other = "boosting" if trainer == "sdca" else "sdca"
    with FaultyRun(tmp_path, Fault(kind, trainer, "import", times=9), rows=rows_for(trainer)) as run:
        answer = run.train("--time", BUDGET, *encoder, trainers=f"{trainer},{other}")
        found(answer["diagnostics"], code)
        assert run.fired() <= 2
        assert "done" in statuses(answer, other)


@pytest.mark.parametrize("kind", ["hang", "spin", "freeze"])
def test_the_deadline_holds_against_a_stuck_trainer(tmp_path, kind):
    with FaultyRun(tmp_path, Fault(kind, "sdca", after=1, times=9)) as run:
        began = time.monotonic()
        answer = run.train("--time", 15)
        assert time.monotonic() - began < 16.5
        found(answer["diagnostics"], "trainer-hung")


@pytest.mark.parametrize("after", range(3))
@pytest.mark.parametrize("at", ["progress", "trial-progress", "run"])
def test_the_disk_fills_up(tmp_path, at, after):
    with FaultyRun(tmp_path, Fault("disk-full", "worker", at, after=after), rows=command.homes(2000)) as run:
        assert str(run.folder) in found(run.train(status=1)["diagnostics"], "write-failed").message


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", disk], capture_output=True).returncode:
        pytest.skip("mounting a small disk takes root, on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize(
    ("holds", "free_kb"),
    [("project", free) for free in (0, 20, 60, 150, 400, 1000)] + [("temporary files", free) for free in (20, 1000)],
)
def test_a_real_disk_fills_up(tmp_path, small_disk, holds, free_kb):
    ballast = small_disk / "ballast"
    ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - free_kb * 1024))
    run = FaultyRun(tmp_path, rows=command.homes(50_000 if holds == "temporary files" else 2000))
    if holds == "project":
        run.project = small_disk / run.project.name
    else:
        run.variables["TMPDIR"] = str(small_disk)
    with run:
        answer = run.train("--max-trials", 40, "--time", 200, trainers="sdca,boosting", status=1)
        assert str(small_disk) in found(answer["diagnostics"], "write-failed").message
        assert set(small_disk.iterdir()) <= {ballast, run.project}
        ballast.unlink()
        if run.finished_trials():
            run.assert_predicts()
            run.assert_goes_on()


def start_and_wait(run, seed):
    """A timed run, at a random moment in its start-up or among its first trials, where most is going on."""
    process = run.start("--time", 60, trainers="sdca,boosting")
    wait_until(run.processes)
    chance = random.Random(seed)
    if chance.random() < 0.7:  # Most moments should have finished trials to lose, however slow the machine.
        wait_until(lambda: run.finished_trials() or process.poll() is not None)
    time.sleep(chance.uniform(0, 2))
    return process, chance


@pytest.mark.parametrize("seed", range(100))
def test_random_kill(tmp_path, seed):
    with FaultyRun(tmp_path, rows=command.homes(2000)) as run:
        process, chance = start_and_wait(run, seed)
        victim = chance.choice(["command", "worker", "sdca", "boosting"])
        targets = [process] if victim == "command" else run.processes(victim) or run.processes() or [process]
        assert process.poll() is None, "the run ended before the kill"
        with contextlib.suppress(psutil.NoSuchProcess):
            chance.choice(targets).kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(1.5)
        process.send_signal(signal.SIGINT)  # A run that has lost a trainer goes on, and has shown that it does.
        out, _ = command.finish(process, (0, 1, 130, -signal.SIGKILL, -signal.SIGINT))
        assert "internal-error" not in out
        run.assert_nothing_left(within=3)
        print(f"killed: {victim}, with {len(run.finished_trials())} finished trials")
        if run.finished_trials():
            run.assert_predicts()
        if run.project.exists() and seed % 10 == 0:
            run.assert_goes_on()


@pytest.mark.parametrize("seed", range(12))
def test_random_ctrl_c(tmp_path, seed):
    with FaultyRun(tmp_path, rows=command.homes(2000)) as run:
        process, _ = start_and_wait(run, seed)
        os.killpg(process.pid, signal.SIGINT)
        began = time.monotonic()
        answer = command.answer_of(process, status=130)
        assert time.monotonic() - began < 3
        found(answer["diagnostics"], "interrupted")
        assert bool(answer.get("model")) == bool(run.saved_trials()) == run.project.exists()

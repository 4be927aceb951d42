"""The full matrix of faults, and 100 random kills. It takes too long for CI: run `pytest tests/faults/soak.py`."""

import contextlib
import os
import random
import signal
import time

import psutil
import pytest

from modelbuilder.trainers.registry import TRAINERS
from tests.cli import command
from tests.faults.inject import Fault, wait_until
from tests.faults.trial_run import FaultyRun, statuses
from tests.support import found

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


@pytest.mark.parametrize(("kind", "at"), MATRIX)
@pytest.mark.parametrize("trainer", TRAINERS)
def test_one_fault_costs_one_trial(tmp_path, trainer, kind, at):
    with FaultyRun(tmp_path, Fault(kind, trainer, at), rows=rows_for(trainer)) as run:
        answer = run.train("--max-trials", 1, "--time", 200, "--memory-limit", 1200, trainers=trainer)
        found(answer["diagnostics"], CODES[kind])
        assert statuses(answer, trainer)[-1] == "done"


@pytest.mark.parametrize(("kind", "code"), [("missing-library", "trainer-unavailable"), ("abort", "trainer-crashed")])
@pytest.mark.parametrize("trainer", TRAINERS)
def test_the_run_goes_on_without_a_trainer(tmp_path, trainer, kind, code):
    other = "boosting" if trainer == "sdca" else "sdca"
    with FaultyRun(tmp_path, Fault(kind, trainer, "import", times=9), rows=rows_for(trainer)) as run:
        answer = run.train("--time", BUDGET, trainers=f"{trainer},{other}")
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


def start_and_wait(run, seed):
    """A timed run, at a random moment between the start of its first child and its end."""
    process = run.start("--time", BUDGET, trainers="sdca,boosting")
    wait_until(run.processes)
    chance = random.Random(seed)
    if chance.random() < 0.7:  # Most moments should have finished trials to lose, however slow the machine.
        wait_until(lambda: run.finished_trials() or process.poll() is not None)
    time.sleep(chance.uniform(0, 2))
    return process, chance


@pytest.mark.parametrize("seed", range(100))
def test_random_kill(tmp_path, seed, record_property):
    with FaultyRun(tmp_path, rows=command.homes(2000)) as run:
        process, chance = start_and_wait(run, seed)
        victim = chance.choice(["command", "worker", "sdca", "boosting"])
        targets = [process] if victim == "command" else run.processes(victim) or run.processes() or [process]
        assert process.poll() is None, "the run ended before the kill"
        with contextlib.suppress(psutil.NoSuchProcess):
            chance.choice(targets).kill()
        out, _ = command.finish(process, (0, 1, -signal.SIGKILL))
        assert "internal-error" not in out
        run.assert_nothing_left(within=3)
        record_property("kill", f"{victim}, with {len(run.finished_trials())} finished trials")
        if run.finished_trials():
            run.assert_predicts()
        if run.project.exists() and seed % 5 == 0:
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

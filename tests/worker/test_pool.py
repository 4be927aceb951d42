import threading
import time

import numpy as np
import pytest

from modelbuilder.engine import pool as pool_module
from modelbuilder.engine.executor import Outcome, Progress, Unavailable
from modelbuilder.engine.pool import TrainerPool
from modelbuilder.project.settings import TrainingSettings
from modelbuilder.trainers.arrays import write_arrays
from modelbuilder.trainers.contract import DataSummary, SearchState, Trial
from modelbuilder.trainers.registry import trainer_spec
from modelbuilder.worker import monitor
from tests.faults.inject import Fault, Faults, wait_until
from tests.support import found

ROWS = 200
SHAPE = DataSummary(rows=ROWS, objective="squared-error", folds=2, numbers=3, cardinalities=[])


@pytest.fixture
def trial(tmp_path):
    numbers = np.random.default_rng(0).normal(size=(ROWS, 3)).astype(np.float32)
    halves = np.arange(ROWS).reshape(2, -1)
    arrays = write_arrays(
        tmp_path / "arrays",
        SHAPE,
        numbers=numbers,
        categories=np.zeros((ROWS, 0), np.int32),
        target=numbers[:, 0].astype(np.float64),
        weights=np.ones(ROWS, np.float32),
        splits=[tuple(halves), tuple(halves[::-1])],
    )
    settings = trainer_spec("sdca").propose(SearchState(SHAPE, TrainingSettings(), [], [], None, None, 1, 0)).settings
    return Trial(
        id=1, trainer="sdca", settings=settings, seed=0, folds=[0, 1], arrays=str(arrays.folder), deadline=float("inf")
    )


@pytest.fixture
def pool():
    pool = TrainerPool()
    yield pool
    pool.close()


def ending(pool):
    return wait_until(lambda: [each for each in pool.poll(0.1) if not isinstance(each, Progress)])[0]


def test_a_warm_process_serves_trial_after_trial(tmp_path, pool, trial):
    with Faults(tmp_path) as faults:
        short_lived = threading.Thread(target=pool.warm, args=["sdca"])
        short_lived.start()
        short_lived.join()
        assert (pool.starting("sdca"), pool.idle("sdca")) == (1, 0)
        files = set((tmp_path / "arrays").iterdir())

        pool.start(trial.model_copy(update={"deadline": 0}))
        assert ending(pool) == Outcome(1, None, 0.0, None)
        pool.start(trial)
        fitted = ending(pool).fitted
        assert np.corrcoef(fitted.scores[0][:, 0], np.load(tmp_path / "arrays/target.npy")[100:])[0, 1] > 0.9
        assert set((tmp_path / "arrays").iterdir()) == files

        np.save(tmp_path / "arrays/weights.npy", np.ones(3, np.float32))
        pool.start(trial)
        found([ending(pool).failure], "arrays-malformed")
        assert (pool.idle("sdca"), len(list(faults.folder.glob("process-*")))) == (1, 1)
        pool.retire("sdca")


@pytest.mark.parametrize(("kind", "limit"), [("hang", "IDLE_SECONDS"), ("spin", "BUSY_SECONDS")])
def test_a_silent_trial_is_ended(tmp_path, pool, trial, monkeypatch, kind, limit):
    with Faults(tmp_path, Fault(kind, "sdca")) as faults:
        pool.start(trial)
        wait_until(lambda: pool.poll(0.1) or faults.fired())
        monkeypatch.setattr(monitor, limit, 0.5)
        found([ending(pool).failure], "trainer-hung")


def test_stop_is_enforced_from_outside(tmp_path, pool, trial):
    with Faults(tmp_path, Fault("spin", "sdca")) as faults:
        pool.start(trial)
        wait_until(lambda: pool.poll(0.1) or faults.fired())
        asked = time.time()
        pool.stop(trial.id)
        outcome = ending(pool)
        assert (outcome.fitted, outcome.failure) == (None, None)
        assert time.time() - asked >= pool_module.GRACE_SECONDS


def test_a_trial_gives_way_before_the_machine_swaps(tmp_path, pool, trial, monkeypatch):
    with Faults(tmp_path, Fault("hang", "sdca")) as faults:
        pool.start(trial)
        wait_until(lambda: pool.poll(0.1) or faults.fired())
        monkeypatch.setattr(pool_module, "free_memory", lambda: -1)
        assert "no more free" in found([ending(pool).failure], "out-of-memory").message


def test_a_broken_library_is_named_with_its_remedy(tmp_path, pool):
    with Faults(tmp_path, Fault("missing-library", "sdca", at="import")):
        pool.warm("sdca")
        update = ending(pool)
    assert isinstance(update, Unavailable)
    problem = found([update.diagnostic], "trainer-unavailable")
    assert "cblas_sgemm" in problem.message
    assert "pip install --force-reinstall numba" in problem.help

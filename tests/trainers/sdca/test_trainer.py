"""What the SDCA trainer does beyond the contract that all trainers keep."""

import contextlib

import numpy as np
import pytest

from modelbuilder.engine.pool import TrainerPool
from modelbuilder.project.runs import TrialRecord
from modelbuilder.trainers.contract import Stopped
from modelbuilder.trainers.sdca import backend, inputs
from tests.trainers.bench import Bench, TrialControl

ROWS = 600


@pytest.fixture(scope="module")
def pool():
    with contextlib.closing(TrainerPool()) as pool:
        yield pool


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def make_bench(pool, tmp_path):
    return lambda columns, scenario="regression": Bench(pool, "sdca", tmp_path, columns, scenario)


def typical_error(bench, fitted):
    errors = [scores[:, 0] - bench.arrays.target[bench.arrays.split(f)[1]] for f, scores in fitted.scores.items()]
    return np.median(np.abs(np.concatenate(errors)))


def ended(proposal, loss=1.0):
    fields = {"id": 1, "trainer": "sdca", "status": "done", "seconds": 1, "finished_at": 1}
    return TrialRecord(name=proposal.name, settings=proposal.settings, loss=loss, **fields)


def tuned(bench):
    return bench.propose([ended(bench.propose())])


def test_a_code_among_numbers_and_a_blank_each_get_their_own_effect(make_bench, random):
    code, blank = random.integers(6, size=ROWS), random.random(ROWS) < 0.2
    amount = np.where(blank, "", random.normal(size=ROWS).round(3).astype(str))
    labels = np.array([0, 9, -4, 7, 1, -8])[code] + 10 * blank + random.normal(0, 0.1, ROWS)
    bench = make_bench({"code": code, "amount": amount, "y": labels})
    assert typical_error(bench, bench.run(tuned(bench)).fitted) < 0.15


def test_a_wild_number_does_not_flatten_its_column(make_bench, random):
    amount = random.normal(size=ROWS).round(3)
    labels = 10 * amount + random.normal(0, 0.1, ROWS)
    amount[7] = 1e12
    bench = make_bench({"amount": amount, "y": labels})
    assert typical_error(bench, bench.run(tuned(bench)).fitted) < 0.5


@pytest.mark.parametrize(("signal", "strong"), [(0.0, True), (50.0, False)])
def test_the_path_ends_at_a_penalty_that_suits_the_data(make_bench, random, signal, strong):
    shop = random.integers(100, size=ROWS)
    bench = make_bench({"shop": [f"s{each}" for each in shop], "y": signal * (shop % 2) + random.normal(size=ROWS)})
    assert (bench.run(tuned(bench)).fitted.info["l2"] >= 10) == strong


def test_a_large_model_keeps_one_fold_of_its_own_in_half_precision(make_bench, random):
    shop = np.arange(10_000) % 2000
    bench = make_bench(
        {"shop": [f"s{each}" for each in shop], "y": [f"c{each % 150}" for each in shop]}, "classification"
    )
    fitted = bench.run().fitted
    assert (list(fitted.scores), fitted.kept_folds) == ([0, 1, 2], [0])
    assert sum(array.nbytes for array in fitted.weights.values()) < 1.1 * 2 * (2000 * 150 * 2)
    bench.check_onnx_agrees(fitted)


def test_only_the_commonest_levels_are_kept_when_all_would_not_fit(make_bench, random, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_LEVEL_WEIGHTS", 2)
    bench = make_bench({"shop": ["a"] * 30 + ["b"] * 5 + ["c"] * 20 + ["d"] * 4, "y": random.normal(size=59)})
    _, _, one_hot = inputs.LinearInputs.fit(bench.arrays, np.arange(59), TrialControl())
    assert one_hot.sum(axis=0).tolist() == [[30, 20]]


def test_the_gap_is_reported_as_it_falls_and_threads_change_nothing(make_bench, random):
    amount = random.normal(size=ROWS).round(3)
    bench = make_bench({"amount": amount, "y": amount + random.normal(size=ROWS)})
    settings = bench.propose().settings | {"tolerance": 1e-4, "passes": 50}

    def fit(threads):
        control = TrialControl(threads)
        return backend.fit(bench.trial(settings=settings), bench.arrays, control), control.reported("gap")

    (alone, gaps), (together, _) = fit(1), fit(2)
    assert gaps[0] == alone.info["gap"][0] > 0.1
    assert gaps[-1] == alone.info["gap"][-1] < 1e-4
    np.testing.assert_equal(together.weights, alone.weights)


def test_a_stop_is_heard_while_the_columns_are_encoded(make_bench, random, monkeypatch):
    bench = make_bench({name: random.normal(size=60) for name in "abcdy"})
    monkeypatch.setattr(backend, "checked_rows", lambda *_: pytest.fail("it encoded them all"))
    for patience in (1, 5, 8):
        control = TrialControl(patience=patience)
        with pytest.raises(Stopped):
            backend.fit(bench.trial(), bench.arrays, control)
        assert control.looks == patience + 1


def test_it_leaves_the_cores_to_others_when_it_is_outclassed_or_has_tried_everything(make_bench, random):
    bench = make_bench({"amount": random.normal(size=ROWS), "y": random.normal(size=ROWS)})
    first = ended(bench.propose())
    assert bench.propose([first], best_loss=0.5) is None
    assert bench.propose([first, ended(bench.propose([first], best_loss=1.0))]) is None

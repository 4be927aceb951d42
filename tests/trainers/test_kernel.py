"""The Gaussian process: what it learns, what it holds, and how it plans."""

import dataclasses

import numpy as np
import pytest

from modelbuilder.features.weights import part_of
from modelbuilder.project.runs import TrialRecord
from modelbuilder.project.settings import TrainingSettings
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.trainers.contract import ALL_ROWS, DataSummary, SearchState
from modelbuilder.trainers.kernel import backend, bases
from modelbuilder.trainers.kernel.bases import Landmarks, Waves
from modelbuilder.trainers.kernel.factors import lower_factor
from modelbuilder.trainers.kernel.learning import LikenessLearner
from modelbuilder.trainers.kernel.likeness import ROUGH, SMOOTH, falloff, squared_distances
from modelbuilder.trainers.kernel.sizes import largest_size
from modelbuilder.trainers.kernel.spec import SPEC
from tests.trainers.bench import Bench, TrialControl

ROWS = 400
BASES = [{"basis": "waves", "sizes": [32, 96]}, {"basis": "waves", "sizes": [256, 768]}]
BASES += [{"basis": "landmarks", "sizes": [33, 33], "mix": 1.0}]


def fit(bench, control=None, folds=None, **settings):
    proposal = bench.propose()
    trial = bench.trial(dataclasses.replace(proposal, settings=proposal.settings | {"steps": 30} | settings))
    trial = trial.model_copy(update={"folds": folds or trial.folds})
    return backend.fit(trial, bench.arrays, control or TrialControl())


def held_out(bench, fitted):
    """Return the rows that were judged, and their scores."""
    rows = np.concatenate([bench.arrays.split(fold)[1] for fold in fitted.scores])
    return rows, np.concatenate(list(fitted.scores.values()))[:, 0]


@pytest.fixture(scope="module")
def smooth(tmp_path_factory):
    """The noise is 0.1, and the label's own spread is about 1. Four columns tell nothing."""
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=ROWS).round(3) for name in ("a", "b", "c", "d", "e", "f")}
    label = np.sin(1.5 * columns["a"]) + 0.7 * columns["b"] + random.normal(0, 0.1, ROWS)
    return Bench(None, "kernel", tmp_path_factory.mktemp("smooth"), columns | {"y": label}, "regression", folds=2)


@pytest.mark.parametrize("basis", BASES, ids=["few-waves", "more-waves-than-rows", "landmarks"])
def test_it_follows_a_smooth_label_among_idle_columns(smooth, basis, monkeypatch):
    monkeypatch.setattr(bases, "_LANDMARKS_AT_ONCE", 20)
    fitted = fit(smooth, **basis)
    rows, scores = held_out(smooth, fitted)
    assert np.std(scores - smooth.arrays.target[rows]) < 0.17
    smooth.check_onnx_agrees(fitted)
    scales = part_of(fitted.weights, 0)["likeness/scales"][SMOOTH]
    assert scales[0] > 3 * scales[2:].max()


@pytest.mark.parametrize("basis", BASES[1:], ids=["waves", "landmarks"])
def test_held_out_labels_play_no_part_in_their_own_scores(smooth, basis, monkeypatch):
    honest, changed = fit(smooth, folds=[0], **basis), smooth.arrays.target.copy()
    changed[smooth.arrays.split(0)[1]] += 5
    monkeypatch.setitem(vars(smooth.arrays), "target", changed)
    misled = fit(smooth, folds=[0], **basis)
    np.testing.assert_array_equal(misled.scores[0], honest.scores[0])
    rows = smooth.arrays.split(0)[1]
    assert (smooth.scorer(misled.weights)(rows) - smooth.scorer(honest.weights)(rows)).mean() > 2


def test_stopped_after_a_fold_it_ships_a_model_of_all_rows(smooth):
    whole = TrialControl()
    fit(smooth, whole)
    smooth.check_ships_all_rows(fit(smooth, TrialControl(patience=0.75 * whole.looks)))


def test_by_time_only_the_model_of_all_rows_ships(smooth, monkeypatch):
    monkeypatch.setitem(vars(smooth.arrays), "summary", smooth.summary.model_copy(update={"by_time": True}))
    assert fit(smooth, folds=[0, ALL_ROWS, 1]).weights["shipped"].tolist() == [ALL_ROWS]


def test_a_skewed_label_gets_its_mean_or_its_median_as_the_metric_asks(tmp_path):
    random, middles = np.random.default_rng(0), {}
    size = random.normal(size=ROWS)
    columns = {"size": size.round(3), "y": np.exp(0.3 * size + random.normal(size=ROWS)).round(3)}
    for metric in ("rmse", "mae"):
        (tmp_path / metric).mkdir()
        bench = Bench(None, "kernel", tmp_path / metric, columns, "regression", folds=2, metric=metric)
        middles[metric] = held_out(bench, fit(bench))[1].mean()
    assert middles["rmse"] == pytest.approx(columns["y"].mean(), rel=0.1)
    assert middles["mae"] == pytest.approx(np.median(columns["y"]), rel=0.2)


def test_its_gradients_are_those_of_the_likelihood():
    random = np.random.default_rng(0)
    points = np.hstack([random.normal(size=(30, 2)), np.eye(3)[random.integers(3, size=30)]]).astype(np.float32)
    labels, weights = random.normal(size=(30, 2)).astype(np.float32), random.uniform(0.5, 2, 30).astype(np.float32)
    settings = {"detail": 2, "freedom": 1, "stretch": 1, "mix": 1, "least_noise": 0}
    learner = LikenessLearner(np.array([0, 1, 2, 2, 2]), 2, settings)
    for values in learner._values.values():
        values += random.normal(0, 0.3, values.shape)

    def loss():
        likeness, covariance = learner.likeness, np.diag(learner.noise / weights.astype(float))
        for part in (SMOOTH, ROUGH):
            placed = likeness.placed(likeness.stretched(points), part).astype(float)
            covariance += likeness.variances[part] * falloff(part, squared_distances(placed, placed))
        return (np.linalg.slogdet(covariance)[1] + np.vdot(labels, np.linalg.solve(covariance, labels)) / 2) / 2

    for name, gradient in learner.gradients(points, labels, weights).items():
        step = 0.003 * random.normal(size=gradient.shape)
        step[..., :2] *= name != "level"  # Numbers have no levels.
        learner._values[name] += step
        above = loss()
        learner._values[name] -= 2 * step
        assert (above - loss()) / 2 == pytest.approx(np.vdot(gradient, step), rel=0.02, abs=1e-5), name
        learner._values[name] += step


@pytest.mark.parametrize("part", [SMOOTH, ROUGH])
def test_waves_give_the_likeness_that_was_learnt(part):
    random = np.random.default_rng(0)
    points = random.normal(0, 0.6, (20, 3)).astype(np.float32)
    waves = Waves.made_for(part, points, 8000, random, TrialControl())
    values = waves.values(points, np.float64)
    apart = ~np.eye(20, dtype=bool)
    expected = falloff(part, squared_distances(points, points))
    np.testing.assert_allclose(((values / waves.precision()) @ values.T)[apart], expected[apart], atol=0.05)


def test_no_landmark_is_a_row_however_often_rows_repeat():
    random = np.random.default_rng(0)
    rows = random.normal(size=(720, 8)).astype(np.float32)
    landmarks = Landmarks.made_for(ROUGH, rows.repeat(10, axis=0), 500, random, TrialControl())
    assert landmarks.size == 120
    assert squared_distances(rows, landmarks.matrix).min() > 0.05


def test_rows_that_are_all_the_same_can_be_factored():
    products = np.ones((300, 300), np.float32)
    factor = lower_factor(products.copy())
    np.testing.assert_allclose(factor @ factor.T, products, atol=2e-3)


def test_few_different_rows_get_waves_and_a_heavy_row_its_whole_weight(tmp_path, monkeypatch):
    shop = np.arange(ROWS) % 8
    columns = {"shop": np.char.add("s", shop.astype(str)), "y": (np.sin(3 * shop) + np.arange(ROWS) / 1e4).round(4)}
    bench = Bench(None, "kernel", tmp_path, columns, "regression", folds=2)
    fitted = fit(bench, basis="landmarks", sizes=[50, 150])
    rows, scores = held_out(bench, fitted)
    assert np.std(scores - bench.arrays.target[rows]) < 0.05
    bench.check_onnx_agrees(fitted)
    target, weights = bench.arrays.target.copy(), np.ones(ROWS, np.float32)
    target[0], weights[0] = target[0] + 1, 450  # The other rows of its shop weigh 49 together.
    for name, changed in {"target": target, "weights": weights}.items():
        monkeypatch.setitem(vars(bench.arrays), name, changed)
    assert bench.scorer(fit(bench).weights)(np.array([0])).item() == pytest.approx(target[0] - 0.1, abs=0.03)


def test_no_number_of_rows_leaves_it_without_functions():
    assert largest_size(100_000_000) == largest_size(120_000) == 700


def next_trial(seconds_left, share, trials=1):
    """Return what follows trials that took three seconds on 20,000 rows."""
    summary = DataSummary(rows=20_000, folds=5, objective="squared-error", numbers=8)
    search = SearchState(summary, TrainingSettings(), [], [], None, seconds_left, 2, 0, share=share)
    first = SPEC.propose(search)
    info = {"learning_seconds": 0.2, "fitting_seconds": 0.4}
    about = {
        "name": first.name,
        "settings": first.settings,
        "status": "done",
        "rows": 16_000,
        "loss": 1.0,
        "info": info,
    }
    search.trials.extend(
        TrialRecord(id=at, trainer="kernel", seconds=3, finished_at=3, **about) for at in range(trials)
    )
    return SPEC.propose(search)


def test_it_grows_with_the_time_only_while_it_helps():
    sizes = [sum(next_trial(seconds, share=0.2).settings["sizes"]) for seconds in (20, 40, 600)]
    assert 700 < sizes[0] < sizes[1] < sizes[2] <= 16_000 / 4
    assert next_trial(3, share=0.2) is None
    assert next_trial(20, share=0) is None
    assert next_trial(600, share=0).name == "Surface, detailed"
    assert next_trial(600, share=0, trials=2) is None
    assert next_trial(600, share=0.2, trials=2).name == "Surface, tuned"


def test_it_is_offered_only_where_a_row_has_one_label():
    assert "kernel" in SCENARIOS["classification"].trainers and "kernel" not in SCENARIOS["multi-label"].trainers

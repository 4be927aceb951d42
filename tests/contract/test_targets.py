"""The laws that every target keeps, for each of its metrics, on a trained run's held-out rows."""

from dataclasses import replace

import numpy as np
import pytest

from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.stored_run import open_run
from modelbuilder.project.store import ProjectStore


@pytest.fixture
def run(trained):
    with ProjectStore.open(trained.project) as store:
        yield open_run(store)


@pytest.fixture
def predicted(run):
    return run.held_out().predicted


@pytest.fixture
def truth(run):
    return run.held.truth(run.held_out().positions)


def width(score):
    return score.interval[1] - score.interval[0]


def test_a_perfect_prediction_beats_the_model_which_beats_the_guess(scenario, trained, run, predicted, truth):
    for metric in scenario.metrics:
        answers = trained.sample.perfect(truth.labels, predicted), predicted, run.target.guess(truth)
        perfect, model, guess = (run.target.evaluate(each, truth, metric.name) for each in answers)
        sign = 1 if metric.higher_is_better else -1
        assert sign * perfect.value > sign * model.value > sign * guess.value, metric.name
        if trained.sample.fits_each_label:  # The baseline's own thresholds suit it better than the model's do.
            assert sign * model.value > sign * model.baseline >= sign * guess.value, metric.name
        else:
            assert guess.value == pytest.approx(model.baseline)
        for score in (perfect, model, guess):
            assert metric.limits[0] <= score.interval[0] <= score.value <= score.interval[1] <= metric.limits[1]


def test_a_row_of_weight_two_counts_as_two_rows(scenario, run, predicted, truth):
    weights = np.random.default_rng(0).integers(1, 4, len(predicted))
    rows = np.repeat(np.arange(len(weights)), weights)
    for name in scenario.metric_names:
        weighted = run.target.evaluate(predicted, Truth(truth.labels, weights.astype(float)), name).value
        repeated = run.target.evaluate(predicted[rows], Truth(truth.labels[rows]), name).value
        assert weighted == pytest.approx(repeated, rel=5e-3), name
        assert weighted != run.target.evaluate(predicted, Truth(truth.labels), name).value, name


def test_copies_within_a_unit_are_no_more_evidence(scenario, run, predicted, truth):
    rows = np.repeat(np.arange(len(predicted)), 4)
    copies = Truth(truth.labels[rows], units=rows)
    for name in scenario.metric_names:
        once = width(run.target.evaluate(predicted, Truth(truth.labels), name))
        assert width(run.target.evaluate(predicted[rows], copies, name)) == pytest.approx(once, rel=0.1), name
        assert width(run.target.evaluate(predicted[rows], replace(copies, units=None), name)) < 0.7 * once, name


def test_the_interval_agrees_with_resampling_the_units(scenario, run, predicted, truth):
    rng, units = np.random.default_rng(0), np.arange(len(predicted)) if truth.units is None else truth.units
    members = [np.flatnonzero(units == unit) for unit in np.unique(units)]
    draws = [np.concatenate([members[at] for at in rng.integers(len(members), size=len(members))]) for _ in range(60)]
    for name in scenario.metric_names:
        values = [run.target.evaluate(predicted[rows], Truth(truth.labels[rows]), name).value for rows in draws]
        assert 0.6 < width(run.target.evaluate(predicted, truth, name)) / (2 * 1.96 * np.std(values)) < 1.6, name


def test_a_model_of_one_member_scores_as_that_member_does(trained, run):
    for trial in run.record.trials:
        positions, scores = run.held.positions(trial.folds), run.held.gather(run.scores(trial.id), trial.folds)
        combined = run.target.combine([(scores, [1.0])], positions)
        if trained.sample.fits_each_label:
            scores = run.target.combine([(scores, [run.target.calibration(scores, positions)])], positions)
            assert run.target.loss(scores, positions) == pytest.approx(trial.loss)
            assert run.target.loss(combined, positions) == pytest.approx(trial.loss, rel=0.02)
            continue
        assert run.target.loss(combined, positions) == pytest.approx(run.target.loss(scores, positions))
        assert run.target.loss(scores, positions) > 0
        plain = run.target.evaluate(run.target.predictions(scores), run.held.truth(positions))
        assert plain.value == pytest.approx(trial.score), "calibrating must not change the default metric"


def test_a_blend_weighs_every_member_and_is_no_worse_than_the_best(run):
    positions = run.held.positions(folds := range(run.held.fold_count))
    trials = sorted((trial for trial in run.record.trials if trial.folds == list(folds)), key=lambda trial: trial.loss)
    scores = [run.held.gather(run.scores(trial.id), folds) for trial in trials]
    factors = np.array([run.target.calibration(each, positions) for each in scores])
    members = [run.target.combine([(each, [factor])], positions) for each, factor in zip(scores, factors, strict=True)]
    if (blend := run.target.fit_blend(members, positions)) is None:
        assert all(len(model.members) == 1 for model in run.record.models)
    else:
        assert blend.weights.shape == blend.crossfit.shape[1:] == (len(members),) and blend.weights.min() >= 0
        blended = run.target.combine(zip(scores, (factors * blend.weights)[:, None], strict=True), positions)
        assert run.target.loss(blended, positions) <= 1.01 * trials[0].loss

import numpy as np
import pytest
from sklearn import metrics

from modelbuilder.engine.scores import difference_interval, interval, score
from modelbuilder.scenarios.metrics import METRICS

REFERENCE = {
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
    "log-loss": metrics.log_loss,
    "accuracy": lambda y, p, **options: metrics.accuracy_score(y, p.argmax(1), **options),
    "macro-f1": lambda y, p, **options: metrics.f1_score(y, p.argmax(1), average="macro", **options),
    "auc": lambda y, p, **options: metrics.roc_auc_score(y, p, multi_class="ovr", **options),
}


def sample(metric, rows, seed, skill=1.5):
    random = np.random.default_rng(seed)
    if metric in ("rmse", "mae", "r2"):
        target = random.normal(size=rows)
        return target, target + random.normal(size=rows) / skill
    target = random.choice(3, rows, p=[0.6, 0.3, 0.1])
    odds = np.exp((random.normal(size=(rows, 3)) + skill * np.eye(3)[target]).round())
    return target, odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("weighted", [False, True])
def test_scores_equal_scikit_learns(metric, weighted):
    target, predicted = sample(metric, 300, 0)
    weights = np.random.default_rng(1).uniform(0.1, 3, 300) if weighted else None
    expected = REFERENCE[metric](target, predicted, sample_weight=weights)
    assert score(metric, target, predicted, weights) == pytest.approx(expected)


@pytest.mark.parametrize("metric", METRICS)
def test_intervals_hold_the_true_score_about_95_times_in_100(metric):
    truth = score(metric, *sample(metric, 200_000, 0))
    intervals = [interval(metric, *sample(metric, 500, seed)) for seed in range(1, 301)]
    assert 0.91 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.985


def test_a_perfect_score_on_few_rows_is_not_certain():
    target = np.arange(20) % 2
    low, high = interval("accuracy", target, np.eye(2)[target])
    assert 0.8 < low < 0.9
    assert high == 1


def test_a_difference_is_told_from_chance():
    target, weak = sample("rmse", 400, 0)
    as_weak, strong = (target + np.random.default_rng(5).normal(size=400) / skill for skill in (1.5, 2))
    low, high = difference_interval("rmse", target, weak, as_weak)
    assert low < 0 < high
    assert difference_interval("rmse", target, weak, strong)[0] > 0

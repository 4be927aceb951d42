from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from modelbuilder.engine.held_out import HeldOutRows, Truth
from modelbuilder.project.runs import RunRecord
from modelbuilder.targets.classes.target import ClassesTarget
from modelbuilder.targets.number.target import NumberTarget
from modelbuilder.tasks.table.scenarios import CLASSIFICATION, REGRESSION

METRICS = [*REGRESSION.metric_names, *CLASSIFICATION.metric_names]
REFERENCE = {
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
    "log-loss": metrics.log_loss,
    "accuracy": lambda y, p, **options: metrics.accuracy_score(y, p.argmax(1), **options),
    "macro-f1": lambda y, p, **options: metrics.f1_score(y, p.argmax(1), average="macro", **options),
    "f1": lambda y, p, **options: metrics.f1_score(y == 0, p.argmax(1) == 0, **options),
    "auc": lambda y, p, **options: metrics.roc_auc_score(y, p, multi_class="ovr", **options),
}


def target_for(metric, predicted, **decision):
    classes = list("abc"[: predicted.shape[1]]) if predicted.ndim > 1 else None
    size = len(classes or [None])
    held = HeldOutRows(*[None] * 6, constants={"guess": np.full(size, 1 / size)})
    scenario = CLASSIFICATION if classes else REGRESSION
    record = RunRecord.model_construct(scenario=scenario.name, metric=metric, classes=classes, **decision)
    return (ClassesTarget if classes else NumberTarget)(record, held)


def score(metric, target, predicted, weights=None, decision=None):
    return target_for(metric, predicted, **decision or {}).evaluate(predicted, Truth(target, weights)).value


def interval(metric, target, predicted, units=None):
    return target_for(metric, predicted).evaluate(predicted, Truth(target, units=units)).interval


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
    low, high = target_for("rmse", weak).difference(weak, as_weak, Truth(target))
    assert low < 0 < high
    assert target_for("rmse", weak).difference(weak, strong, Truth(target))[0] > 0


@pytest.mark.parametrize("metric", METRICS)
def test_copies_of_a_row_do_not_narrow_the_interval(metric):
    target, predicted = sample(metric, 200, 0)
    thrice = np.arange(600) % 200
    assert interval(metric, target[thrice], predicted[thrice], thrice) == pytest.approx(
        interval(metric, target, predicted)
    )


@pytest.mark.parametrize(
    ("decision", "decided"),
    [({"threshold": 0.2}, [0, 1, 1, 1]), ({"threshold": 0.3, "positive": "a", "positive_named": True}, [0, 0, 0, 1])],
)
def test_a_threshold_changes_the_classes_that_count_and_not_the_probabilities(decision, decided):
    target, second = np.array([0, 0, 1, 1]), np.array([0.1, 0.3, 0.6, 0.9])
    predicted, weights = np.column_stack([1 - second, second]), np.array([1.0, 2, 3, 4])
    for metric, reference in (
        ("accuracy", metrics.accuracy_score),
        ("macro-f1", partial(metrics.f1_score, average="macro")),
    ):
        assert score(metric, target, predicted, weights, decision) == pytest.approx(
            reference(target, decided, sample_weight=weights)
        )
    assert score("log-loss", target, predicted, decision=decision) == score("log-loss", target, predicted)
    assert target_for("accuracy", predicted, **decision).confusion(predicted, Truth(target, weights)) == pytest.approx(
        metrics.confusion_matrix(target, decided, sample_weight=weights / weights.mean())
    )


def test_a_class_that_the_model_cannot_name_counts_as_wrong():
    target, predicted = np.array([0, 1, 2, 3]), np.array([[0.9, 0.1], [0.1, 0.9], [0.9, 0.1], [0.1, 0.9]])
    assert score("accuracy", target, predicted) == score("auc", target, predicted) == 0.5
    assert score("macro-f1", target, predicted) == pytest.approx(
        metrics.f1_score(target, [0, 1, 0, 1], average="macro")
    )
    assert score("log-loss", target, predicted) > 15
    assert score("auc", target[2:], predicted[2:]) == 0


@pytest.mark.parametrize(("step", "widest"), [(0, 1.15), (0.5, 5)])
def test_by_time_the_interval_holds_for_the_next_period(step, widest):
    """The label's level wanders by `step` a row, and each period is predicted from the level at its start."""
    random, held, widths = np.random.default_rng(0), [], []
    for _ in range(100):
        errors = random.normal(0, step, (4, 300)).cumsum(axis=1) + random.normal(size=(4, 300))
        truth, nothing = Truth(errors[:3].ravel(), units=np.arange(900) // 75), np.zeros(900)
        promised = target_for("rmse", nothing, by_time=True).evaluate(nothing, truth)
        held.append((np.sqrt(np.mean(errors[3] ** 2)) if step else 1) <= promised.interval[1])
        widths.append(promised.interval[1] / promised.value)
    assert np.mean(held) >= 0.9 and np.median(widths) < widest

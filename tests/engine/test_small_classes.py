"""The metric, the threshold, the headline and the findings for a class that few rows have."""

import numpy as np
import pytest

from modelbuilder.engine.held_out import HeldOutRows, Truth
from modelbuilder.engine.selector import Z_BEATS_GUESSING
from modelbuilder.project.runs import ModelRecord, RunRecord
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.targets.classes.target import ClassesTarget
from modelbuilder.targets.classes.verdicts import finding_score, in_so_many
from tests.support import found, refused

NAMES = ["ok", "fraud", "error"]


def draw(shares, rows, skill, seed=0):
    """Return labels, and the true probabilities of a model whose evidence has this strength."""
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), rows, p=shares)
    evidence = random.normal(size=(rows, len(shares))) + skill * np.eye(len(shares))[labels]
    odds = np.array(shares) * np.exp(max(skill, 0.5) * evidence)
    return Truth(labels), odds / odds.sum(axis=1, keepdims=True)


def all_possible_rows(shares, skill):
    """Return what `draw` gives for two classes as a weighted grid, on which a score has no error of its own."""
    lead, labels = np.tile(np.linspace(-10, 10, 1000), 2), np.repeat([0, 1], 1000)
    weights = np.array(shares)[labels] * np.exp(-((lead - skill * (2 * labels - 1)) ** 2) / 4)
    odds = np.array(shares) * np.exp(skill * np.outer(lead, [0, 1]))
    return Truth(labels, weights), odds / odds.sum(axis=1, keepdims=True)


def new_run(shares, rows=5000, positive=None, **training):
    record = RunRecord.model_construct(
        scenario="classification",
        metric=training.get("metric", "accuracy"),
        classes=NAMES[: len(shares)],
        positive=positive or ("fraud" if len(shares) == 2 else None),
        rows_used=rows,
        settings=Settings(training=TrainingSettings(**training)),
    )
    target = ClassesTarget(record, HeldOutRows(*[None] * 6, constants={"guess": np.array(shares)}))
    target.suit_the_labels()
    return target


def trained(target, truth, predicted):
    rule = target.fit_rule(predicted, truth) if target.record.decides_automatically else {}
    target.record.models, target.record.winner = [ModelRecord.model_construct(id="m", automatic_rule=rule)], "m"
    return target


@pytest.mark.parametrize(
    ("shares", "options", "metric", "automatic"),
    [
        ([0.99, 0.01], {}, "f1", True),
        ([0.89, 0.11], {}, "f1", True),
        ([0.76, 0.24], {}, "accuracy", False),
        ([0.99, 0.01], {"metric": "accuracy"}, "accuracy", False),
        ([0.99, 0.01], {"metric": "auc"}, "auc", False),
        ([0.99, 0.01], {"balance_classes": True}, "f1", False),
        ([0.99, 0.01], {"positive": "ok"}, "accuracy", False),
        ([0.99, 0.01], {"rows": 200}, "accuracy", False),
        ([0.7, 0.3], {"metric": "f1"}, "f1", True),
        ([0.95, 0.02, 0.03], {}, "macro-f1", True),
        ([0.5, 0.01, 0.49], {}, "accuracy", True),
        ([0.5, 0.01, 0.49], {"positive": "fraud"}, "f1", True),
    ],
)
def test_the_default_suits_the_classes_unless_the_user_named_something(shares, options, metric, automatic):
    record = new_run(shares, **options).record
    assert (record.metric, record.decides_automatically) == (metric, automatic)


@pytest.mark.parametrize(("rows", "skill"), [(2000, 1.2), (2500, 2.5), (8000, 0.9)])
def test_the_promise_is_not_flattered_and_its_intervals_hold(rows, skill):
    shares, gaps, held = [0.99, 0.01], [], []
    fresh, fresh_predicted = all_possible_rows(shares, skill)
    for seed in range(250):
        truth, predicted = draw(shares, rows, skill, seed)
        target = trained(new_run(shares), truth, predicted)
        promised, got = target.evaluate(predicted, truth), target.evaluate(fresh_predicted, fresh)
        gaps.append(promised.value - got.value)
        pairs = [(promised, got), *zip(promised.parts.values(), got.parts.values(), strict=True)]
        held.append([before.interval[0] <= after.value <= before.interval[1] for before, after in pairs])
        assert got.parts["recall"].value > 0.1
    assert np.mean(gaps) < 0.02
    assert np.mean(held, axis=0).min() >= 0.9


def test_the_threshold_suits_probabilities_that_are_too_high():
    truth, predicted = draw([0.99, 0.01], 20_000, 1.5)
    inflated = predicted * [1, 20] / (predicted @ [1, 20])[:, None]
    targets = trained(new_run([0.99, 0.01]), truth, predicted), new_run([0.99, 0.01], metric="f1", balance_classes=True)
    score = trained(targets[1], truth, inflated).evaluate(inflated, truth)
    assert score.value == pytest.approx(targets[0].evaluate(predicted, truth).value, abs=0.02)


@pytest.mark.parametrize("options", [{}, {"metric": "accuracy"}, {"metric": "macro-f1"}])
@pytest.mark.parametrize("shares", [[0.99, 0.01], [0.95, 0.02, 0.03]])
def test_a_good_ranking_is_no_guessing_and_noise_is(shares, options):
    def beats(skill, seed):
        truth, predicted = draw(shares, 3000, skill, seed)
        return new_run(shares, **options).beats_guessing(predicted, truth, Z_BEATS_GUESSING)

    assert all(beats(0.9, seed) for seed in range(5))
    assert sum(beats(0, seed) for seed in range(40)) <= 1


def test_noise_raises_no_alarms():
    truth, predicted = draw([0.99, 0.01], 5000, 0)
    target = trained(new_run([0.99, 0.01]), truth, predicted)
    assert target.evaluate(predicted, truth).headline == 'Finds none of the "fraud" rows.'
    assert target.findings(predicted, truth) == []


def test_the_headline_counts_in_plain_odds():
    labels, said = np.zeros((2, 1000), int)
    labels[:10], said[4:34] = 1, 1
    headline = new_run([0.99, 0.01]).evaluate(np.eye(2)[said], Truth(labels)).headline
    assert headline == 'Finds 6 in 10 "fraud" rows; 1 in 5 alarms is real. By guessing, 1 in 100 would be.'
    coded = finding_score("1", labels == 1, said == 1, Truth(labels), 0).headline
    assert coded.startswith('Finds 6 in 10 of the rows marked "1";')
    shares = [0.0012, 0.26, 0.3, 0.34, 0.5, 0.9, 0.97, 0.999]
    words = ["1 in 830", "1 in 4", "3 in 10", "1 in 3", "1 in 2", "9 in 10", "97 in 100", "99 in 100"]
    assert list(map(in_so_many, shares)) == words


def test_a_small_class_among_several_is_named_at_little_cost_in_accuracy():
    shares = [0.5, 0.01, 0.49]
    truth, predicted = draw(shares, 20_000, 1.0)
    automatic, plain = (trained(new_run(shares, **each), truth, predicted) for each in ({}, {"metric": "accuracy"}))
    assert list(automatic.record.thresholds()) == ["fraud"] and automatic.findings(predicted, truth) == []
    assert automatic.evaluate(predicted, truth).value > plain.evaluate(predicted, truth).value - 0.01
    assert '"fraud"' in found(plain.findings(predicted, truth), "class-overlooked").message


def test_a_named_metric_keeps_the_likeliest_class_and_says_what_is_missed():
    truth, predicted = draw([0.99, 0.01], 8000, 0.8)
    target = trained(new_run([0.99, 0.01], metric="accuracy"), truth, predicted)
    assert target.decision is None
    assert "--auto-threshold" in found(target.findings(predicted, truth), "class-overlooked").help


def test_classes_with_few_independent_rows_are_named():
    labels = np.repeat([0, 1, 2], [200, 8, 40])
    truth = Truth(labels, units=np.where(labels == 2, 1000 + np.arange(248) % 4, np.arange(248)))
    finding = found(new_run([0.8, 0.03, 0.17]).findings(np.eye(3)[labels], truth), "class-not-judged")
    assert finding.message.startswith('"fraud", "error" were')


def test_the_users_threshold_is_kept_even_at_a_half_and_the_automatic_one_is_not():
    truth, predicted = draw([0.99, 0.01], 5000, 1.5)
    earlier, later = trained(new_run([0.99, 0.01]), truth, predicted).record, new_run([0.99, 0.01]).record
    earlier.label_rule = later.label_rule = {"name": "kind", "kind": "category"}
    automatic = earlier.thresholds()
    ClassesTarget.inherit_choices(later, earlier)
    assert later.threshold is None
    assert ClassesTarget.choose(earlier, {"threshold": 0.5})
    ClassesTarget.inherit_choices(later, earlier)
    assert earlier.thresholds() == later.thresholds() == {"fraud": 0.5} != automatic
    with refused("setting-invalid"):
        ClassesTarget.choose(earlier, {"threshold": 0.2, "auto_threshold": True})
    assert ClassesTarget.choose(earlier, {"auto_threshold": True}) and earlier.thresholds() == automatic

import numpy as np
import pytest

from modelbuilder.targets.blending import MAX_MEMBERS
from modelbuilder.targets.classes.target import SoftmaxBlender
from modelbuilder.targets.number.target import AbsoluteErrorBlender, SquaredErrorBlender
from modelbuilder.trainers.objectives import Softmax, log_softmax

ROWS = 4000


def blender(target, kind=SoftmaxBlender):
    return kind(target, np.ones(len(target), np.float32))


def true_logits_and_classes(random):
    logits = (2 * random.normal(size=(ROWS, 4))).astype(np.float32)
    return logits, (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


@pytest.mark.parametrize("kind", [SquaredErrorBlender, AbsoluteErrorBlender])
def test_numbers_are_blended_by_their_precision(kind):
    random = np.random.default_rng(0)
    target = random.normal(size=ROWS)
    members = [(target + noise * random.normal(size=ROWS))[:, None].astype(np.float32) for noise in (1, 2**0.5, 30)]
    assert blender(target, kind).blend(members).weights == pytest.approx([2 / 3, 1 / 3, 0], abs=0.06)


def test_the_cross_fit_keeps_units_whole():
    """The second member is perfect for one unit, so only weights that were chosen on that unit's rows favour it."""
    random = np.random.default_rng(0)
    target, units = random.normal(size=ROWS), random.integers(5, size=ROWS)
    noises = np.where(units == 0, 10, 1), np.where(units == 0, 0, 3)
    members = [(target + noise * random.normal(size=ROWS))[:, None].astype(np.float32) for noise in noises]
    crossfit = blender(target, SquaredErrorBlender).blend(members, units).crossfit
    assert crossfit[0, 1] < 0.2 and crossfit[1:, 1].min() > 0.6


@pytest.mark.parametrize("distortion", [0.1, 1, 6])
def test_calibration_undoes_over_and_under_confidence(distortion):
    logits, target = true_logits_and_classes(np.random.default_rng(0))
    assert blender(target).calibration(logits * distortion) * distortion == pytest.approx(1, abs=0.07)


def test_calibration_never_makes_a_few_right_answers_certain():
    target = np.arange(30) % 2
    logits = np.eye(2, dtype=np.float32)[target]
    assert 0.9 < np.exp(log_softmax(logits * blender(target).calibration(logits))).max() < 0.995


def test_a_blend_of_classifiers_beats_each_and_stays_small():
    random = np.random.default_rng(0)
    logits, target = true_logits_and_classes(random)
    noisy = [logits + 2 * random.standard_normal(logits.shape, np.float32) for _ in range(12)]
    members = [each * blender(target).calibration(each) for each in noisy]
    weights = blender(target).blend(members).weights
    blended, ones = np.tensordot(weights, members, 1).astype(np.float32), np.ones(ROWS)
    mean_loss = Softmax().mean_loss
    assert mean_loss(blended, target, ones) < 0.85 * min(mean_loss(each, target, ones) for each in members)
    assert np.count_nonzero(weights) == MAX_MEMBERS
    assert blender(target).calibration(blended) == pytest.approx(1, abs=0.05)


def test_crossfit_weights_ignore_the_rows_that_they_are_for():
    random = np.random.default_rng(0)
    target = random.normal(size=ROWS)
    members = [(target + random.normal(size=ROWS))[:, None].astype(np.float32) for _ in range(2)]
    members[1][::5] += 100
    blend = blender(target, SquaredErrorBlender).blend(members)
    assert blend.weights[1] == 0
    assert blend.crossfit[0, 1] > 0.4


def test_luck_on_a_few_wild_rows_does_not_choose_the_weights():
    random = np.random.default_rng(0)
    target = random.normal(size=ROWS)
    members = [(target + random.normal(size=ROWS))[:, None].astype(np.float32) for _ in range(2)]
    members[0][:3] += 80
    members[1][:3] += 100
    assert blender(target, SquaredErrorBlender).blend(members).weights == pytest.approx([0.5, 0.5], abs=0.1)


def test_a_member_that_alone_errs_wildly_is_still_left_out():
    random = np.random.default_rng(0)
    target = random.normal(size=ROWS)
    members = [(target + random.normal(size=ROWS))[:, None].astype(np.float32) for _ in range(2)]
    members[1][:3] += 300
    assert blender(target, SquaredErrorBlender).blend(members).weights[1] == 0

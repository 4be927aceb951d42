"""A second encoder in a blend would make it slower than the pretrained model itself."""

import numpy as np
import pytest

from modelbuilder.engine.held_out import HeldOutRows
from modelbuilder.engine.selector import ModelSelector
from modelbuilder.project.runs import RunRecord, TrialRecord
from modelbuilder.targets.number.target import NumberTarget

ROWS = 2000


def members_of_the_winner(trials):
    """Each trial is a trainer, the size of its errors, and the folds that it covers. All would help a blend."""
    random, rows, ones = np.random.default_rng(0), np.arange(ROWS), np.ones(ROWS, np.float32)
    target = random.normal(size=ROWS)
    held = HeldOutRows(
        rows, rows, rows % 2, target, ones, ones, constants={"guess": np.zeros(1), "offset": np.zeros(1)}
    )
    record, scores = RunRecord.model_construct(scenario="regression", metric="rmse", classes=None), {}
    selector = ModelSelector(NumberTarget(record, held), scores.get)
    for number, (trainer, noise, folds) in enumerate(trials):
        guessed = (target + random.normal(0, noise, ROWS))[:, None].astype(np.float32)
        scores[number] = {fold: guessed[fold::2] for fold in folds}
        about = {"name": "", "settings": {}, "status": "done", "seconds": 1, "finished_at": 1, "has_weights": True}
        record.trials.append(TrialRecord(id=number, trainer=trainer, folds=folds, **about))
        selector.enter(record.trials[-1])
    selector.blend()
    assert all(set(mix) <= set(record.model().members) for mix in record.model().crossfit)
    return set(record.model().members)


@pytest.mark.parametrize("folds", [[0, 1], [0]], ids=["every fold", "one fold"])
@pytest.mark.parametrize(("noise", "expected"), [(0.7, {0, 2}), (1.3, {0, 1})], ids=["better", "worse"])
def test_a_blend_takes_only_the_encoder_that_helps_most(folds, noise, expected):
    assert members_of_the_winner([("sdca", 1, [0, 1]), ("encoder", 1, [0, 1]), ("encoder", noise, folds)]) == expected


def test_other_trainers_may_have_several_members():
    assert members_of_the_winner([("sdca", 1, [0, 1]), ("sdca", 1, [0, 1]), ("encoder", 1, [0, 1])]) == {0, 1, 2}

"""The loop that every tuned encoder shares, and the speeds that plans go by."""

import math
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from modelbuilder.trainers.contract import Trial
from modelbuilder.trainers.encoder import tuning
from modelbuilder.trainers.encoder.bert import module
from modelbuilder.trainers.encoder.folder import EncoderFolder
from modelbuilder.trainers.pytorch import timing
from modelbuilder.trainers.pytorch.adamw import AdamGroup
from modelbuilder.trainers.pytorch.device import CPU, Device
from tests.support import refused
from tests.trainers.bench import TrialControl


def batches_of(paced=True, scale=1.0, **plan):
    trial = Trial(id=1, trainer="any", settings={}, seed=0, folds=[0], arrays="", deadline=0, paced=paced)
    weight, batches = torch.ones(1, requires_grad=True), []

    def loss_of(batch):
        batches.append(batch)
        return scale * weight.sum()

    tuner = tuning.Tuner(trial, TrialControl(), CPU, np.full(80, 10))
    tuner.tune([AdamGroup([weight], 0.1)], loss_of, np.arange(80), **{"epochs": 10, "end": math.inf} | plan)
    return batches


def test_the_clock_ends_only_a_paced_trial_and_leaves_time_to_validate(monkeypatch):
    def steps(**plan):
        monkeypatch.setattr(tuning, "time", SimpleNamespace(time=count().__next__))  # Each step takes a second.
        return len(batches_of(end=50, **plan))

    assert (steps(), steps(paced=False)) == (50, 100)
    assert 30 <= steps(to_validate=20 * 80) <= 40


def test_items_take_turns_by_their_chances():
    counts = np.bincount(np.concatenate(batches_of(chances=np.repeat([1, 0.25], 40))), minlength=80)
    assert set(counts[:40]) == {10} and 2 < counts[40:].mean() < 3


def test_a_loss_that_is_no_number_ends_the_trial():
    with refused("training-diverged"):
        batches_of(scale=math.nan)


def test_only_training_is_done_in_bfloat16(tiny_encoder, monkeypatch):
    encoder, ids = EncoderFolder.require(str(tiny_encoder)).load(["text"]), np.array([[5, 6, 7], [8, 9, 0]])
    model, mask = module.BertModule(encoder.bert, encoder.weights, 0), torch.from_numpy(ids > 0).float()
    exact = model.states(ids, mask)
    monkeypatch.setattr(module, "_BFLOAT16_WIDTH", 0)
    monkeypatch.setattr(Device, "has_fast_bfloat16", True)
    rough = model.states(ids, mask)
    assert rough.dtype == torch.float32 and 0 < (rough - exact).abs().max() < 0.02
    assert torch.equal(model.eval().states(ids, mask), exact)


def test_the_cost_of_a_first_use_is_no_part_of_a_speed(monkeypatch):
    clock = iter([0, 9, 9, 9.25, 9.25, 9.5])
    monkeypatch.setattr(timing, "time", SimpleNamespace(perf_counter=clock.__next__))
    assert timing.steady_seconds(lambda: None) == pytest.approx(0.25)


def test_dropout_takes_its_share_keeps_the_mean_and_ends_with_training(tiny_encoder):
    encoder, ones = EncoderFolder.require(str(tiny_encoder)).load(["text"]), torch.ones(7, 301, 48)
    model = module.BertModule(encoder.bert, encoder.weights, 0, dropout=0.25)
    torch.manual_seed(0)
    dropped = model._dropped(ones)
    assert [(dropped == 0).float().mean(), dropped.mean()] == pytest.approx([0.25, 1], abs=0.01)
    assert torch.equal(model.eval()._dropped(ones), ones)

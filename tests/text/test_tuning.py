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
from modelbuilder.trainers.pytorch.adamw import AdamGroup, LossScale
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


@pytest.mark.parametrize("half_type", [torch.bfloat16, torch.float16])
def test_only_training_and_rough_reading_take_16_bits(tiny_encoder, monkeypatch, half_type):
    encoder, ids = EncoderFolder.require(str(tiny_encoder)).load(["text"]), np.array([[5, 6, 7], [8, 9, 0], [0, 0, 0]])
    model, mask = module.BertModule(encoder.bert, encoder.weights, 0), torch.from_numpy(ids > 0).float()
    exact = model.states(ids, mask)
    monkeypatch.setattr(module, "_HALVED_WIDTH", 0)
    monkeypatch.setattr(Device, "half_type", half_type)
    for rough in (model.states(ids, mask), model.eval().layers(model.embeddings(ids), mask, 0, 2, roughly=True)):
        assert rough.dtype == torch.float32 and rough.isfinite().all() and 0 < (rough - exact)[:2].abs().max() < 0.02
    assert torch.equal(model.states(ids, mask), exact)


@pytest.mark.parametrize(("card", "half_type"), [((8, 6), torch.bfloat16), ((7, 5), torch.float16), ((6, 1), None)])
def test_each_card_gets_the_16_bits_that_it_is_quick_in(monkeypatch, card, half_type):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: card)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: card >= (8, 0))
    assert Device(torch.device("cuda"), "").half_type == half_type


@pytest.mark.parametrize(("slope", "scaled", "moves"), [(1e-8, False, 0), (1e-8, True, 5), (100.0, True, 3)])
def test_a_scaled_loss_keeps_small_gradients_and_skips_those_that_overflow(slope, scaled, moves):
    group, scale = (
        AdamGroup([weight := torch.zeros(1, requires_grad=True)], 0.1),
        LossScale(torch.float16 if scaled else None),
    )
    places = {0.0}
    for _ in range(5):
        scale.step([group], slope * weight.half().float().sum(), 1.0)
        places.add(weight.item())
    assert len(places) == 1 + moves and weight.isfinite()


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

"""The third public report: a loss that never touches the model's output must be named, not trained on."""

import pytest
import torch
from torch import nn

from modelbuilder.trainers.network.text.model import BagNetwork
from modelbuilder.trainers.pytorch.rehearsal import rehearse
from tests.support import refused
from tests.text.local_bench import LocalBench

INPUTS, LABELS = torch.linspace(-1, 1, 24).reshape(8, 3), torch.linspace(0, 1, 8)[:, None]


@pytest.fixture
def model():
    torch.manual_seed(0)
    return nn.ModuleDict({"body": nn.Linear(3, 4), "head": nn.Linear(4, 1)})


def test_a_loss_built_from_the_inputs_alone_names_every_parameter(model):
    with refused("loss-disconnected") as caught:
        rehearse(model, lambda: (INPUTS[:, :1] - LABELS).square().mean())
    assert '"body.weight", "body.bias", "head.weight", "head.bias"' in caught[0].message


@pytest.mark.parametrize("cut", [torch.Tensor.detach, lambda hidden: hidden * 0 + 1], ids=["detached", "zeroed"])
def test_a_loss_that_reaches_some_parameters_names_the_others(model, cut):
    with refused("loss-disconnected") as caught:
        rehearse(model, lambda: (model.head(cut(model.body(INPUTS))) - LABELS).square().mean())
    assert '"body.weight", "body.bias".' in caught[0].message


def test_a_head_that_starts_at_zero_is_no_fault_and_the_model_is_untouched(model):
    nn.init.zeros_(model.head.weight)
    before = {name: each.clone() for name, each in model.state_dict().items()}
    rehearse(model, lambda: (model.head(model.body(INPUTS)) - LABELS).square().mean())
    assert all(torch.equal(each, before[name]) and each.grad is None for name, each in model.named_parameters())


def test_the_text_network_is_rehearsed_before_it_trains(tmp_path, monkeypatch):
    monkeypatch.setattr(BagNetwork, "forward", lambda self, ngrams, side: self.output_bias.expand(len(side), -1))
    with refused("loss-disconnected") as caught:
        LocalBench("network", tmp_path).fit()
    assert '"embeddings", "hidden_bias", "output"' in caught[0].message

"""An encoder with a head that scores each token's tags, as a torch module."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from modelbuilder.features.weights import Weights
from modelbuilder.runtime.windows import IDS, Window, window_batch
from modelbuilder.tasks.entities.predictor.tokens import SLOTS
from modelbuilder.tasks.entities.trainers.lessons import Lesson
from modelbuilder.trainers.encoder.bert.module import BertModule
from modelbuilder.trainers.encoder.model import Encoder

_DROPOUT, _HEAD_SPREAD = 0.1, 0.002


class TokenTagger(nn.Module):
    def __init__(self, pretrained: Encoder, tags: int) -> None:
        super().__init__()
        assert pretrained.bert is not None
        self._pretrained, self.encoder = pretrained, BertModule(pretrained.bert, pretrained.weights, 0, _DROPOUT)
        # Each slot adds to the one before, so that one which is seldom used does as the token's first.
        self.head = nn.Parameter(_HEAD_SPREAD * torch.randn(pretrained.weights["words"].shape[1], SLOTS, tags))
        self.bias = nn.Parameter(torch.zeros(SLOTS, tags))
        self.bias.data[0, 0] = math.log(10 * tags)  # Most pieces are outside any entity.

    def forward(self, windows: Sequence[Window]) -> Tensor:
        """Return the logits as [windows, ids, slots, tags]."""
        ids = window_batch(windows, self._pretrained.pad_id)[IDS]
        states = self.encoder.states(ids, torch.from_numpy(ids != self._pretrained.pad_id).to(self.head))
        states = functional.dropout(states, _DROPOUT, self.training)
        return torch.tensordot(states, self.head.cumsum(1), 1) + self.bias.cumsum(0)

    def loss(self, lessons: Sequence[Lesson]) -> Tensor:
        parts = [(np.full(len(each.tags), at), each.places, each.slots, each.tags) for at, each in enumerate(lessons)]
        windows, places, slots, tags = torch.from_numpy(np.concatenate(parts, axis=1)).to(self.head.device)
        logits = self([each.window for each in lessons])[windows, places, slots]
        return functional.cross_entropy(logits, tags, reduction="sum") / max(1, len(tags))

    def stored(self) -> Weights:
        """Return the whole model as it is stored. The module keeps that rounding."""
        head, bias = self.head.detach().cumsum(1).flatten(1), self.bias.detach().cumsum(0).flatten()
        tuned = self._pretrained.with_weights(self.encoder.tuned_weights())
        return tuned.to_weights() | {"head": head.cpu().numpy(), "bias": bias.cpu().numpy()}

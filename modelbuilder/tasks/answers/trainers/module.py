"""A reader as a torch module: an encoder, and a head that scores each token as an answer's start and as its end."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from modelbuilder.features.weights import Weights, under
from modelbuilder.runtime.windows import IDS, SEGMENTS, Window, window_batch
from modelbuilder.tasks.answers.predictor.pieces import covering
from modelbuilder.tasks.answers.trainers.examples import Example
from modelbuilder.trainers.encoder.bert.module import BertModule
from modelbuilder.trainers.encoder.model import Encoder
from modelbuilder.trainers.pytorch.device import Device

_RULED_OUT = -1e4


class ReaderModule(nn.Module):
    def __init__(self, encoder: Encoder, head: np.ndarray, first_tuned: int, device: Device) -> None:
        super().__init__()
        assert encoder.bert is not None
        self.encoder = BertModule(encoder.bert, encoder.weights, first_tuned)
        self.head = nn.Parameter(torch.tensor(head))  # It needs no bias, as scores count against the first id's.
        self._pad_id, self._device = encoder.pad_id, device
        self.to(device.where)

    def forward(self, batch: Mapping[str, np.ndarray]) -> Tensor:
        mask = self._device.tensor(batch[IDS] != self._pad_id).float()
        return self.encoder.states(batch[IDS], mask, batch[SEGMENTS]) @ self.head

    def loss(self, windows: Sequence[Window], targets: np.ndarray) -> Tensor:
        """Return the cross-entropy of the right start and end, among the passage's tokens and "not here"."""
        logits = self.train()(window_batch(windows, self._pad_id))
        penalties = np.full(logits.shape[:2], _RULED_OUT, np.float32)
        for row, window in zip(penalties, windows, strict=True):
            row[0] = row[window.first : window.first + len(window.offsets)] = 0
        logits = logits + self._device.tensor(penalties)[..., None]
        return functional.cross_entropy(logits, self._device.tensor(targets))

    def run(self, outputs: None, batch: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        """Do what a session of its graph does."""
        with torch.no_grad():
            return [self.eval()(batch).cpu().numpy()]

    def tuned_weights(self) -> Weights:
        return under("body", self.encoder.tuned_weights()) | {"head": self.head.detach().cpu().numpy().copy()}


def window_targets(window: Window, example: Example) -> list[int]:
    """Return the places among a window's ids where the answer starts and ends, or 0 for one that lies outside it."""
    (low, _), (_, high), (_, _, start, end) = window.offsets[0], window.offsets[-1], example
    first, last = covering(window.offsets, start, end)
    is_inside = (low <= start < high, low < end <= high) if end > start else (False, False)
    return [int(window.first + token) * bool(inside) for token, inside in zip((first, last), is_inside, strict=True)]

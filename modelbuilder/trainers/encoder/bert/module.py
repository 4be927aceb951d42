"""BERT as a torch module, for fine-tuning and for GPUs."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from modelbuilder.features.weights import Weights
from modelbuilder.trainers.encoder.bert.checkpoint import FARTHEST, OFFSETS, SECOND_SEGMENT, BertConfig
from modelbuilder.trainers.pytorch.device import Device

_HALVED_WIDTH = 256  # In a narrower model, converting the numbers to 16 bits takes longer than it saves.
_HIDDEN_FROM_ATTENTION = -1e4  # It must be finite in float16.


class BertModule(nn.Module):
    """Only the layers from `first_tuned` up can learn. Token embeddings never do."""

    def __init__(self, bert: BertConfig, weights: Weights, first_tuned: int, dropout: float = 0.0) -> None:
        super().__init__()
        self._bert, self._dropout = bert, dropout
        self._words = weights["words"]  # Most of a multilingual model. It stays in main memory, at half precision.
        tuned = tuple(f"layer{index}." for index in range(first_tuned, bert.layers))
        self.weights = nn.ParameterDict()
        for name in sorted(weights.keys() - {"words", "tokenizer"}):
            tensor = torch.from_numpy(weights[name].astype(np.float32))
            self.weights[name.replace(".", "/")] = nn.Parameter(tensor, requires_grad=name.startswith(tuned))

    def states(self, ids: np.ndarray, mask: Tensor, segments: np.ndarray | None = None) -> Tensor:
        """Return the last layer's states as float32 [rows, tokens, width]. The mask is 0 for padding."""
        return self.layers(self.embeddings(ids, segments), mask, 0, self._bert.layers)

    def embeddings(self, ids: np.ndarray, segments: np.ndarray | None = None) -> Tensor:
        positions = self.weights["positions"]
        summed = torch.from_numpy(self._words[ids]).to(positions) + positions[: ids.shape[1]]
        if segments is not None and SECOND_SEGMENT in self.weights:
            summed = summed + torch.from_numpy(segments).to(positions)[..., None] * self.weights[SECOND_SEGMENT]
        return self._norm("words_norm", summed)

    def layers(self, states: Tensor, mask: Tensor, first: int, end: int, roughly: bool = False) -> Tensor:
        """Run these layers. Training may use 16 bits. Scoring does so only `roughly`, as a model ships without."""
        may_halve = roughly or (self.training and torch.is_grad_enabled())
        bias = (1 - mask)[:, None, None, :] * _HIDDEN_FROM_ATTENTION
        if OFFSETS in self.weights:
            places = torch.arange(mask.shape[1], device=mask.device)
            bias = bias + self.weights[OFFSETS][:, (places - places[:, None]).clamp(-FARTHEST, FARTHEST) + FARTHEST]
        with Device(states.device, "").mixed_precision(may_halve and states.shape[-1] >= _HALVED_WIDTH):
            for index in range(first, end):
                states = self._layer(f"layer{index}", states, bias)
        return states

    def tuned_weights(self) -> Weights:
        """Return the tuned weights as they are stored. The module keeps that rounding, so it scores as it ships."""
        tuned = {name.replace("/", "."): weight for name, weight in self.weights.items() if weight.requires_grad}
        stored = {name: (each.data.half() if each.ndim > 1 else each.data.clone()) for name, each in tuned.items()}
        for name, weight in tuned.items():
            weight.data.copy_(stored[name])
        return {name: each.cpu().numpy() for name, each in stored.items()}

    def _layer(self, name: str, states: Tensor, bias: Tensor) -> Tensor:
        query, key, value = (
            self._dense(f"{name}/{part}", states).unflatten(2, (self._bert.heads, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = _attention(query, key, value, bias).transpose(1, 2).flatten(2)
        states = self._norm(f"{name}/mix_norm", states + self._dropped(self._dense(f"{name}/mix", attended)))
        expanded = functional.gelu(self._dense(f"{name}/expand", states))
        return self._norm(f"{name}/shrink_norm", states + self._dropped(self._dense(f"{name}/shrink", expanded)))

    def _dropped(self, states: Tensor) -> Tensor:
        """Apply dropout, with a random byte for each number. On a CPU, torch's own costs a twentieth of a step."""
        if not (self._dropout and self.training):
            return states
        random = states.new_empty(states.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = random.view(torch.uint8)[: states.numel()].view(states.shape) >= round(256 * self._dropout)
        return states * (kept.to(states.dtype) / (1 - self._dropout))

    def _dense(self, name: str, states: Tensor) -> Tensor:
        return functional.linear(states, self.weights[f"{name}/weight"].T, self.weights[f"{name}/bias"])

    def _norm(self, name: str, states: Tensor) -> Tensor:
        scale, shift = self.weights[f"{name}/scale"], self.weights[f"{name}/shift"]
        return functional.layer_norm(states, scale.shape, scale, shift, self._bert.epsilon)


def _attention(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    if query.is_cpu and query.dtype == torch.bfloat16:  # There, torch's own takes up to four times as long to train.
        return ((query @ key.transpose(2, 3)) * query.shape[-1] ** -0.5 + bias).softmax(-1) @ value
    return functional.scaled_dot_product_attention(query, key, value, bias)


def masked_mean(states: Tensor, mask: Tensor, first_tokens: int | None = None) -> Tensor:
    states, mask = states[:, :first_tokens], mask[:, :first_tokens, None]
    return (states * mask).sum(1) / mask.sum(1).clamp(min=1)

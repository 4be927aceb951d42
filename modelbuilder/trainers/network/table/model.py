"""The table network holds one model for each fold, stacked along the first axis, and trains them all at once."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from modelbuilder.trainers.contract import DataSummary
from modelbuilder.trainers.network.table.inputs import TableInputs

CATEGORY_WIDTH = 8


def _uniform(*size: int, fan_in: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(size).uniform_(-1, 1) / math.sqrt(fan_in))


class _BlasProduct(torch.autograd.Function):
    """A batched matrix product through numpy's BLAS, which on AMD processors is nearly twice as fast as torch's."""

    @staticmethod
    def forward(context: Any, left: Tensor, right: Tensor) -> Tensor:
        context.save_for_backward(left, right)
        return _matmul(left, right)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor]:
        left, right = context.saved_tensors
        return _matmul(gradient, right.mT) if context.needs_input_grad[0] else None, _matmul(left.mT, gradient)


def _matmul(left: Tensor, right: Tensor) -> Tensor:
    return torch.from_numpy(left.detach().numpy() @ right.detach().numpy())


def _product(left: Tensor, right: Tensor) -> Tensor:
    return _BlasProduct.apply(left, right) if left.is_cpu and torch.get_num_threads() == 1 else left @ right


class TableNetwork(nn.Module):
    def __init__(self, folds: int, summary: DataSummary, inputs: TableInputs, settings: dict[str, Any]) -> None:
        super().__init__()
        self.dropout, self.relu, self.depth = settings["dropout"], settings["relu"], settings["depth"]
        waves, wave_width = settings["waves"], settings["wave_width"]
        embedded = len(inputs.embedded)
        slot_starts = np.cumsum([0, *summary.cardinalities])
        slots = np.full(slot_starts[-1], len(inputs.hot))
        slots[slot_starts[inputs.hot[:, 0]] + inputs.hot[:, 1]] = np.arange(len(inputs.hot))
        indices = {"embedded": inputs.embedded, "hot": inputs.hot, "large": inputs.large.T}
        indices |= {"slots": slots, "slot_starts": slot_starts[:-1]}
        for name, values in indices.items():
            self.register_buffer(name, torch.tensor(values), persistent=False)
        width = summary.numbers + len(inputs.flagged) + len(inputs.hot)
        self.weights = nn.ParameterDict()
        if embedded:
            # Each number passes through learnt waves, so that the network can make sharp turns in it.
            frequency = 2 * math.pi * settings["frequency"] * torch.randn(folds, embedded, waves, 1)
            self.weights["frequency"] = nn.Parameter(frequency)
            self.weights["phase"] = nn.Parameter(torch.empty(folds, embedded, waves, 1).uniform_(-math.pi, math.pi))
            self.weights["mix"] = _uniform(folds, embedded, wave_width, waves, fan_in=waves)
            width += embedded * wave_width
        if len(inputs.large):
            levels = sum(summary.cardinalities[column] for column in inputs.large[:, 0])
            self.weights["table"] = nn.Parameter(0.05 * torch.randn(folds, levels, CATEGORY_WIDTH))
            width += len(inputs.large) * CATEGORY_WIDTH
        self.weights["gate"] = nn.Parameter(torch.ones(folds, width, 1))
        sizes = [width, *[settings["width"]] * self.depth, summary.outputs]
        for layer, (fan_in, fan_out) in enumerate(pairwise(sizes)):
            self.weights[f"matrix{layer}"] = _uniform(folds, fan_in, fan_out, fan_in=fan_in)
            self.weights[f"bias{layer}"] = _uniform(folds, 1, fan_out, fan_in=fan_in)

    def forward(self, numbers: Tensor, categories: Tensor) -> Tensor:
        """Turn inputs [folds, rows, columns] into outputs [folds, rows, outputs]."""
        weights, (folds, rows, _) = self.weights, numbers.shape
        fixed = torch.cat([numbers, self._one_hot(categories)], dim=2) if len(self.hot) else numbers
        learnt = []
        if "mix" in weights:
            # Rows go last here: elementwise work on a short last axis does not vectorise.
            values = numbers.transpose(1, 2)[:, self.embedded, None, :]
            waves = torch.cos(torch.addcmul(weights["phase"], weights["frequency"], values))
            learnt.append(_product(weights["mix"], waves).view(folds, -1, rows).transpose(1, 2))
        if "table" in weights:
            table = weights["table"]
            offsets = torch.arange(folds, device=table.device)[:, None, None] * table.shape[1]
            codes = categories[:, :, self.large[0]] + self.large[1] + offsets
            learnt.append(functional.embedding(codes, table.flatten(0, 1)).flatten(2))
        hidden, parts = weights["bias0"], [fixed, *learnt]
        blocks = (weights["matrix0"] * weights["gate"]).split([part.shape[2] for part in parts], dim=1)
        for part, block in zip(parts, blocks, strict=True):
            hidden = _product(part, block).add_(hidden)
        for layer in range(1, self.depth + 1):
            hidden = functional.relu(hidden, inplace=True) if self.relu else functional.silu(hidden)
            if self.training and self.dropout:
                hidden = hidden * self._dropout_mask(hidden)
            hidden = _product(hidden, weights[f"matrix{layer}"]).add_(weights[f"bias{layer}"])
        return hidden

    def _one_hot(self, categories: Tensor) -> Tensor:
        """Look up each code's column in `slots`. The codes that have none share a spare column, which is dropped."""
        columns = self.slots[categories + self.slot_starts]
        hot = torch.zeros(*categories.shape[:2], len(self.hot) + 1, device=categories.device)
        return hot.scatter_(2, columns, 1.0)[:, :, :-1]

    def _dropout_mask(self, hidden: Tensor) -> Tensor:
        """Return one dropout mask for all folds, since drawing random numbers costs as much as a layer."""
        return (torch.rand(hidden.shape[1:], device=hidden.device) >= self.dropout) / (1 - self.dropout)

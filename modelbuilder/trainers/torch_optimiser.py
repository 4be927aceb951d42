"""AdamW, with a running average of the weights. torch.optim would spend two seconds importing the compiler."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

_AVERAGE_EVERY = 4
_AVERAGED_SHARE = 0.1  # Of the steps so far, roughly.


@dataclass
class Group:
    parameters: list[Tensor]
    rate: float
    decay: float = 0.0


class AdamW:
    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups = [group for group in groups if group.parameters]
        self._parameters = [parameter for group in self._groups for parameter in group.parameters]
        self._moments = [[[torch.zeros_like(p) for p in group.parameters] for _ in range(2)] for group in self._groups]
        self._averages = [parameter.detach().clone() for parameter in self._parameters]
        self._steps = 0

    def step(self, loss: Tensor, ramp: float) -> None:
        """One step down the loss, at `ramp` times each group's rate."""
        gradients = iter(torch.autograd.grad(loss, self._parameters))
        self._steps += 1
        steps = torch.tensor(float(self._steps), device=loss.device)
        with torch.no_grad():
            for group, moments in zip(self._groups, self._moments, strict=True):
                own = [next(gradients).contiguous() for _ in group.parameters]
                options = {"beta1": 0.9, "beta2": 0.95, "eps": 1e-8, "amsgrad": False, "maximize": False}
                options |= {"lr": group.rate * ramp, "weight_decay": group.decay}
                torch._fused_adamw_(group.parameters, own, *moments, [], [steps] * len(own), **options)
            if self._steps % _AVERAGE_EVERY == 1:
                pull = min(1.0, _AVERAGE_EVERY / (_AVERAGED_SHARE * self._steps))
                torch._foreach_lerp_(self._averages, self._parameters, pull)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """The model has its averaged weights inside, which are free of the noise of the latest steps."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        for position, parameter in enumerate(self._parameters):
            parameter.data, self._averages[position] = self._averages[position], parameter.data

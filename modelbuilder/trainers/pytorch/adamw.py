"""AdamW by torch.optim's function. Its classes first import torch's compiler, which takes as long as torch itself."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw

_OPTIONS = {"beta1": 0.9, "beta2": 0.95, "eps": 1e-8, "amsgrad": False, "maximize": False, "fused": True}
_FIRST_SCALE, _STEPS_BEFORE_DOUBLING = 2.0**12, 200


class AdamGroup:
    """Parameters that share a learning rate and a weight decay, with AdamW's state for them."""

    def __init__(self, parameters: list[Tensor], rate: float, decay: float = 0.0) -> None:
        self.parameters, self.rate, self.decay = parameters, rate, decay
        self.moments = [[torch.zeros_like(each) for each in parameters] for _ in range(2)]
        self.steps = [each.new_zeros(()) for each in parameters]


def adamw_step(groups: Sequence[AdamGroup], loss: Tensor, ramp: float) -> None:
    """Take one step down the loss, at `ramp` times each group's rate."""
    adamw_along(groups, torch.autograd.grad(loss, [each for group in groups for each in group.parameters]), ramp)


def adamw_along(groups: Sequence[AdamGroup], all_gradients: Sequence[Tensor], ramp: float) -> None:
    """Take that step, given the gradients of the groups' parameters in order."""
    gradients = iter(all_gradients)
    with torch.no_grad():
        for group in groups:
            own = [next(gradients).contiguous() for _ in group.parameters]
            rates = {"lr": group.rate * ramp, "weight_decay": group.decay}
            adamw(group.parameters, own, *group.moments, [], group.steps, **rates, **_OPTIONS)


class LossScale:
    """Multiplies the loss, so that small gradients survive float16. torch's GradScaler needs its optimiser classes."""

    def __init__(self, half_type: torch.dtype | None) -> None:
        self._is_needed, self._scale, self._good_steps = half_type == torch.float16, _FIRST_SCALE, 0

    def step(self, groups: Sequence[AdamGroup], loss: Tensor, ramp: float) -> None:
        """Do as `adamw_step`, but skip a step whose gradients overflow, and go on with a smaller scale."""
        if not self._is_needed:
            adamw_step(groups, loss, ramp)
            return
        scaled = torch.autograd.grad(loss * self._scale, [each for group in groups for each in group.parameters])
        gradients = [each / self._scale for each in scaled]
        if not torch.nn.utils.get_total_norm(gradients).isfinite():
            self._scale, self._good_steps = self._scale / 4, 0
            return
        adamw_along(groups, gradients, ramp)
        self._good_steps += 1
        self._scale *= 1 if self._good_steps % _STEPS_BEFORE_DOUBLING else 2

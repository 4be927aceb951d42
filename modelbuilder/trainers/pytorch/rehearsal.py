"""Runs one batch before training, to prove that the loss reaches every trainable parameter."""

from collections.abc import Callable

import torch

from modelbuilder.diagnostics.catalogue.training import LOSS_DISCONNECTED

_NUDGE = 0.05


def rehearse(model: torch.nn.Module, loss_of_one_batch: Callable[[], torch.Tensor]) -> None:
    """Raise loss-disconnected, naming the parameters that the loss misses. The model is left as it was."""
    trainable = {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}
    missed = _without_gradient(trainable, loss_of_one_batch)
    if missed:
        # A layer that starts at zero hides those before it, and only for a step: look again from a nearby point.
        originals = {name: parameter.data for name, parameter in trainable.items()}
        generator = torch.Generator().manual_seed(0)
        try:
            for parameter in trainable.values():
                noise = torch.randn(parameter.shape, generator=generator).to(parameter)
                parameter.data = parameter.data + _NUDGE * noise
            missed = _without_gradient({name: trainable[name] for name in missed}, loss_of_one_batch)
        finally:
            for name, parameter in trainable.items():
                parameter.data = originals[name]
    if missed:
        raise LOSS_DISCONNECTED.error(parameters=missed)


def _without_gradient(parameters: dict[str, torch.Tensor], loss_of_one_batch: Callable[[], torch.Tensor]) -> list[str]:
    sized = {name: parameter for name, parameter in parameters.items() if parameter.numel()}
    loss = loss_of_one_batch()
    if not (sized and loss.requires_grad):
        return list(sized)
    gradients = torch.autograd.grad(loss, list(sized.values()), allow_unused=True)
    return [name for name, gradient in zip(sized, gradients, strict=True) if _is_nothing(gradient)]


def _is_nothing(gradient: torch.Tensor | None) -> bool:
    return gradient is None or not (gradient.coalesce().values() if gradient.is_sparse else gradient).any()

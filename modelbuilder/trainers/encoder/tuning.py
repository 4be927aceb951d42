"""The loop that tunes an encoder under any head, and ends when its epochs or its time are used up."""

import math
import os
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from modelbuilder.diagnostics.catalogue.training import TRAINING_DIVERGED
from modelbuilder.trainers.contract import Trial, TrialControl, check_stop
from modelbuilder.trainers.encoder.bert.module import BertModule
from modelbuilder.trainers.encoder.inference import batches_by_length
from modelbuilder.trainers.pytorch.adamw import AdamGroup, LossScale
from modelbuilder.trainers.pytorch.device import Device

MIN_STEPS = 20
WARM_UP_SHARE = 0.06
BATCH_TOKENS = 1024  # Longer batches are split, to keep memory flat and Stop quick.
_COLD_STEPS = 2  # These pay for memory and kernels that later steps reuse, so they say nothing of the speed.
_STEPS_BETWEEN_CHECKS = 10  # Reading the loss makes a GPU wait.
# What scoring a token costs beside training on it, with a margin. Scoring is never sped up by bfloat16.
_SCORING_COST, _SCORING_COST_BESIDE_BFLOAT16 = 0.55, 0.8


def set_up_torch() -> None:
    """Prepare a trainer's process for tuning. This must come before torch's first calculation."""
    torch.set_flush_denormal(True)
    # oneDNN keeps kernels for 1,024 shapes of bfloat16. Each batch has new ones, so that would take gigabytes.
    os.environ.update(LRU_CACHE_CAPACITY="32", ONEDNN_PRIMITIVE_CACHE_CAPACITY="32")


def encoder_group(module: BertModule, rate: float) -> AdamGroup:
    """Return the encoder's tuned weights as one group for `Tuner.tune`."""
    return AdamGroup([weight for weight in module.parameters() if weight.requires_grad], rate, decay=0.01)


class Tuner:
    """Batches items, such as rows, pairs or windows, by their `lengths` in tokens."""

    def __init__(self, trial: Trial, control: TrialControl, device: Device, lengths: np.ndarray) -> None:
        self._trial, self._control, self._device, self._lengths = trial, control, device, lengths
        self.random = np.random.default_rng(trial.seed)

    def tune(
        self,
        groups: Sequence[AdamGroup],
        loss_of: Callable[[np.ndarray], Tensor],
        items: np.ndarray,
        *,
        epochs: float,
        end: float,
        to_validate: int = 0,
        chances: np.ndarray | None = None,
        most_items: int = 32,
        most_tokens: int = BATCH_TOKENS,
        shown: tuple[float, float] = (0.0, 1.0),
    ) -> float:
        """Return the epochs that there was time for, or 0 if stopped.

        The rate warms up and then falls to nothing, by the steps or by the clock, whichever is further on. A paced
        trial ends early enough to score `to_validate` tokens by `end`. Each item is in an epoch with its chance.
        The Train page's progress moves through the range `shown`.
        """
        chances = np.ones(len(items)) if chances is None else chances
        mean_length, count = np.average(self._lengths[items], weights=chances), round(chances.sum())
        at_once = self._device.batch(int(min(max(most_tokens / (1 + mean_length), 4), most_items)))
        steps_an_epoch = max(1, math.ceil(count / min(at_once, max(8, count // 30))))
        steps = max(epochs * steps_an_epoch, MIN_STEPS)
        scoring_cost = _SCORING_COST_BESIDE_BFLOAT16 if self._device.half_type else _SCORING_COST
        began = warm_since = time.time()
        progress, warm_tokens, loss_scale = 0.0, 1, LossScale(self._device.half_type)
        for step, batch in enumerate(self._batches(items, chances, steps_an_epoch), 1):
            if self._control.should_stop():
                return 0.0
            if torch.get_num_threads() != (threads := self._control.threads()):  # Setting it slows the next step.
                torch.set_num_threads(threads)
            loss = loss_of(batch)
            loss_scale.step(groups, loss, min((progress + 0.005) / WARM_UP_SHARE, 1 - progress))
            if not step % _STEPS_BETWEEN_CHECKS and not loss.isfinite():
                raise TRAINING_DIVERGED.error(trainer=self._trial.trainer)
            now = time.time()
            warm_since = now if step <= _COLD_STEPS else warm_since
            warm_tokens += self._lengths[batch].sum() if step > _COLD_STEPS else 0
            validating = scoring_cost * (now - warm_since) * to_validate / warm_tokens
            by_clock = (now - began) / max(end - validating - began, 1e-3) if self._trial.paced else 0.0
            progress = max(progress, step / steps, by_clock)
            self._control.report(fraction=shown[0] + (shown[1] - shown[0]) * min(progress, 1.0))
            if progress >= 1:
                break
        return step / steps_an_epoch

    def scoring_batches(self, items: np.ndarray) -> Iterator[np.ndarray]:
        """Yield positions among the items, in batches of like length. Raise `Stopped` when told to stop."""
        for batch in batches_by_length(self._lengths[items], self._device.batch(BATCH_TOKENS)):
            check_stop(self._control)
            yield batch

    def _batches(self, items: np.ndarray, chances: np.ndarray, steps_an_epoch: int) -> Iterator[np.ndarray]:
        """Yield batches of like length, so that little is padding. Noise mixes them anew for each epoch."""
        while True:
            drawn = items if chances.min() >= 1 else items[self.random.random(len(items)) < chances]
            order = np.argsort(np.log1p(self._lengths[drawn]) + self.random.uniform(0, 0.15, len(drawn)))
            batches = np.array_split(drawn[order], steps_an_epoch)
            yield from (batches[at] for at in self.random.permutation(steps_an_epoch) if len(batches[at]))

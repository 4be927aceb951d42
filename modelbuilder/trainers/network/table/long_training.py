"""Trains the table network on a long table, where a second network for all rows would halve the steps of both."""

import math
import time

import numpy as np
import torch

from modelbuilder.features.weights import part_of, under
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ALL_ROWS, Trial, TrialControl, TrialResult
from modelbuilder.trainers.network.table.training import TableTraining
from modelbuilder.trainers.pytorch.adamw import adamw_step
from modelbuilder.trainers.pytorch.device import Device

LAST_PART = 0.05  # The share of the time, and of the steps, in which it learns from all rows.
LAST_RATE = 0.04  # Of the peak. It is about where the rate stood when as many steps were left.
_WARM_UP_STEPS = 20
_USUAL_EPOCHS = 2.5  # Of a trial that the clock ends. They tell what share of its time a large holdout will take.
_SECONDS_AFTER_STOP = 0.4


class LongTableTraining(TableTraining):
    """After a random holdout has scored the network, it goes on with all rows, and then ships."""

    def __init__(self, trial: Trial, arrays: TrainingArrays, control: TrialControl, device: Device) -> None:
        self._goes_on, self._deadline = ALL_ROWS in trial.folds and not arrays.summary.by_time, trial.deadline
        if self._goes_on:
            for_held_out = len(arrays.validation(0)) / (_USUAL_EPOCHS * len(arrays.shuffled(0)))
            earlier = trial.deadline - min(0.5, max(LAST_PART, for_held_out)) * max(0.0, trial.deadline - time.time())
            trial = trial.model_copy(update={"folds": trial.folds[:1], "deadline": earlier})
        super().__init__(trial, arrays, control, device)

    def run(self) -> TrialResult:
        fitted = super().run()
        if fitted.info["best_epoch"] < 1:
            fitted.info["rows"] = round(fitted.info["best_epoch"] * len(self.training[0]))
        if self._goes_on:
            scored = part_of(fitted.weights, "net")
            for name, parameter in self.model.weights.items():
                parameter.data.copy_(torch.from_numpy(scored[name]))
            if unseen := self._learn_from_all_rows(fitted.info["best_epoch"], fitted.info["epoch_seconds"]):
                # To count short of the training rows is what makes the run say that it missed some.
                seen = fitted.info.get("rows", len(self.training[0]))
                fitted.info["rows"] = max(seen // 2, seen - unseen)
            shipped = {name: each.detach().cpu().numpy() for name, each in self.model.weights.items()}
            fitted.weights |= under("net", {name: np.concatenate([scored[name], shipped[name]]) for name in scored})
            fitted.weights["folds"] = np.append(fitted.weights["folds"], ALL_ROWS)
            fitted.weights["links"] = np.repeat(fitted.weights["links"], 2, axis=0)
            fitted.fitted_all_rows = True
        return fitted

    def _learn_from_all_rows(self, epochs: float, epoch_seconds: float) -> int:
        """Pass over the held-out rows, mixed with as many of the others as the time allows.

        Stop drops the others, and leaves a moment for the held-out rows. Return how many of those it never got to.
        """
        training, held_out = self.training[0], self.validation[0]
        share = min(1.0, LAST_PART * epochs)
        if self.trial.paced:
            share = min(share, 0.8 * (self._deadline - time.time()) / epoch_seconds - len(held_out) / len(training))
        rows = np.concatenate([held_out, self.random.choice(training, int(max(share, 0) * len(training)))])
        order, groups = self.random.permutation(len(rows)), self._parameter_groups()
        total, step, last_call = len(order), 0, math.inf
        while len(order) and time.time() < last_call:
            batch, order, step = order[: self.batch], order[self.batch :], step + 1
            ramp = LAST_RATE * min(step / _WARM_UP_STEPS, (len(order) + len(batch)) / total)
            adamw_step(groups, self._loss(self._stacked([rows[batch]], len(batch))), ramp)
            if last_call == math.inf and self.control.should_stop():
                order, last_call = order[order < len(held_out)], time.time() + _SECONDS_AFTER_STOP
        return len(order)
